import pytest

from support.sources import SUITE

MARKUP = "<img src=x onerror=alert(1)>"
MEASURING = """
from remits import case

@case("scores", corpus="c", better={{"score": "higher"}})
def _(ctx, example):
    ctx.measure(score=example["input"] * {0})
    assert example["input"] * {0} > 1
"""


@pytest.mark.parametrize(
    "command", [("test", "compare"), ("corpus", "compare", "--corpus", "c")], ids=lambda each: each[0]
)
def test_a_page_stands_alone_has_charts_and_keeps_text_as_text(account, page, command):
    account.write("c.csv", f"caseKey,input\n{MARKUP},2\n" + "".join(f"k{n},{n}\n" for n in range(3, 12)))
    account.ok("corpus", "import", "--manifest", "c.csv", "--corpus", "c")
    tasks = []
    for flag, factor in (("--base", 1), ("--head", 0.5)):
        account.write(SUITE, MEASURING.format(factor))
        tasks += [flag, account("test", "run").result["taskId"]]
    account.ok(*command, *tasks, "--html", "out/page.html")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(url := (account.cwd / "out/page.html").as_uri())
    assert (requests, page.inner_text(".verdict strong"), page.locator("img").count()) == ([url], "Worse", 0)
    assert MARKUP in page.inner_text("main")
    assert page.locator("figure circle").count() == 10
