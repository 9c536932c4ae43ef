description: Shows the latest invoices, and posts one from a form.
