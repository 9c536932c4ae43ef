TAX_RATE = 0.2


def run(ctx):
    amount = ctx.input["amount"]
    total = round(amount * (1 + TAX_RATE), 2)
    ctx.log("posting", amount=amount, total=total)
    return ctx.documents("invoices").add(
        {
            "customer": ctx.input.get("customer", "walk-in"),
            "amount": amount,
            "total": total,
            "balance": total,
            "status": "posted",
        }
    )
