REVIEW_ABOVE = 10_000


def run(ctx):
    invoice = ctx.input["document"]
    if invoice["status"] == "rejected":
        ctx.alert(f"An invoice was rejected: {invoice['problem']}", "ERROR", invoice=invoice["id"])
    elif invoice["amount"] > REVIEW_ABOVE:
        ctx.alert("A large invoice needs review", invoice=invoice["id"])
