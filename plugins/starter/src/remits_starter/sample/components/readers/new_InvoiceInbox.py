from remits import ComponentError


def run(ctx):
    invoice = ctx.input["body"]
    if not isinstance(invoice, dict):
        return {"statusCode": 400, "body": {"problem": "send one invoice, as a JSON object"}}
    try:
        return {"invoice": ctx.action("Post Invoice", invoice)["id"]}
    except ComponentError as error:
        ctx.log("rejected", level="warning", problem=str(error))
        kept = ctx.documents("invoices").add({"amount": 0, "status": "rejected", "problem": str(error)})
        return {"statusCode": 422, "body": {"invoice": kept["id"], "problem": kept["problem"]}}
