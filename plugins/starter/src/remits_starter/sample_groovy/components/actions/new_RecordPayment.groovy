def invoices = documents('invoices')
def invoice = invoices.get(input.invoice)
if (invoice == null) throw new IllegalArgumentException("no invoice ${input.invoice}")
def balance = invoice.balance - input.amount
invoices.update(invoice.id, [balance: balance, status: balance ? 'posted' : 'paid'])
