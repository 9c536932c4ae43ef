"""The manual, held against the product."""

import re

from remits_cli import RemitsError
from support.lines import index_of, require_parses
from support.manual import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
        return {"", *(re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings)}

    for page in PAGES:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {name}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {name}#{anchor}"
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


def test_every_command_line_in_the_manual_parses(cli):
    plugins, wrong = index_of(cli), []
    for page in PAGES:
        blocks = "".join(re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.M | re.S)).replace("\\\n", " ")
        for line in re.findall(
            r"(?:^|&& |\| )(?:\w+=\S+ )*(remits-cli (?!hello|COMMAND).*?)(?:$| &$| && | \| | [<>] )", blocks, re.M
        ):
            try:
                require_parses(plugins, re.sub(r"\bID\b|\bN\b", "1", line))
            except RemitsError as error:
                wrong.append(f"{page.name}: {line}: {error.message}")
    assert wrong == []


def test_the_page_for_each_job_opens_with_an_example_that_passes(account):
    cases = 0
    for name in ("webhooks", "pages", "apis", "models"):
        text = (ROOT / f"docs/{name}.md").read_text()
        assert "@case" in text.partition("\n## ")[0]
        for path, body in re.findall(r"^`(components/\S+)`\n\n```\w+\n(.*?)^```", text, re.M | re.S):
            account.write(path, body)
            cases += body.count("@case")
    assert account.ok("test", "run")["passed"] == cases


def test_every_error_code_and_every_option_is_named_in_some_test():
    tests = "".join(file.read_text() for file in ROOT.glob("tests/**/*.py"))
    codes = re.findall(r"^\| `([A-Z_]+)`", (ROOT / "docs/errors.md").read_text(), re.M)
    options = re.findall(r"--[a-z][a-z0-9-]+", (ROOT / "docs/commands.md").read_text())
    assert {*codes, *options} - set(re.findall(r"[\w-]+", tests)) == set()
