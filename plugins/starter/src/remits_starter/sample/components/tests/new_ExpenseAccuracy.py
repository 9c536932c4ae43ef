from remits import case


@case("categorizes", corpus="expenses", better={"rivals": "lower"})
def categorizes(ctx, example):
    answer = ctx.action("Categorize Expense", example["input"])
    ctx.measure(rivals=answer["rivals"])
    assert answer["category"] == example["expected"]
