description: Raises an alert for a rejected or a large invoice.
collection: invoices
on: create
