def run(ctx):
    unpaid = ctx.documents("invoices").find({"customer": ctx.input["customer"], "status": "posted"})
    return {"balance": round(sum(invoice["balance"] for invoice in unpaid), 2)}
