if (input.body) action('Post Invoice', [customer: input.body.customer, amount: input.body.amount as BigDecimal])
[invoices: documents('invoices').find([:], 20, '-_lastModifiedAt')]
