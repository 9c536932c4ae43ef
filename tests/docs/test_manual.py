"""The manual, held against the product."""

import json
import re
import shlex
from pathlib import Path

from remits_cli import RemitsError
from support.backstage import shell
from support.fleet import ACCEPT, COMPLETE, equipped
from support.lines import index_of, require_parses

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MARK = "\x1e"
FIXING = [
    ACCEPT,
    "run=$(remits-cli ticket read --ticket $T | grep -o 'task_[0-9a-f]*' | head -1); remits-cli test capture $run",
    r"""sed -i 's/ctx.input\["kilos"\]/str(&).replace(",", ".")/' components/actions/1_*""",
    "remits-cli test run --data-mode test",
    COMPLETE,
]
"""What the stand-in for the reader's coding agent does."""


def test_the_tutorial_runs_and_prints_what_it_shows(cli, program):
    program("curl")
    cli.ok("init", "acme")  # As a reader of the README has.
    cli.write("turns/2/script.json", json.dumps([FIXING]))
    stop = "REMITS_HOME=$(echo $TMPDIR/tmp.*/state) remits-cli platform stop"
    script, expected = ["exec 2>&1", f"export TMPDIR={cli.cwd}", f"trap '{stop}' EXIT"], []
    blocks = re.findall(r"(?:^`(\S+)`\n\n)?^```\w+\n(.*?)^```", (ROOT / "docs/tutorial.md").read_text(), re.M | re.S)
    for path, body in blocks:
        if path:
            script.append(f"mkdir -p {Path(path).parent}; printf %s {shlex.quote(body)} > {path}")
        for step in re.split(r"^\$ ", body, flags=re.M)[1:]:
            line, *shown = step.splitlines()
            script.append(f'{line}\necho "{MARK}$?{MARK}"')
            expected.append((line, shown))
    with equipped(cli) as reader:
        *said, _ = shell(reader, "\n".join(script)).stdout.split(MARK)

    assert len(expected) > 15
    for (line, shown), output, status in zip(expected, said[::2], said[1::2], strict=True):
        for each in shown:
            assert re.search(f"^{re.escape(each).replace('…', '.*')}$", output, re.M), f"{line}\n{output}"
        assert (status != "0") == any(each.startswith("Error") for each in shown), f"{line}\n{output}"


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
