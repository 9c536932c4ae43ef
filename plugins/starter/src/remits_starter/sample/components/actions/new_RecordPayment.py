def run(ctx):
    invoices = ctx.documents("invoices")
    invoice = invoices.get(ctx.input["invoice"])
    if invoice is None:
        raise ValueError(f"no invoice {ctx.input['invoice']}")
    balance = round(invoice["balance"] - ctx.input["amount"], 2)
    return invoices.update(invoice["id"], {"balance": balance, "status": "posted" if balance else "paid"})
