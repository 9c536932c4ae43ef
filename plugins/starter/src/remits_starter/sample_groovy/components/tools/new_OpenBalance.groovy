[balance: documents('invoices').find(customer: input.customer, status: 'posted').sum(0) { it.balance }]
