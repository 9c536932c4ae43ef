description: Adds tax, and stores the invoice as posted.
