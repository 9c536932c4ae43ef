import re
from pathlib import Path

import pytest

from support.console import browser_of, path_of

PLUGIN = """
from remits_cli import Panel, hookimpl

@hookimpl
def remits_panels():
    yield Panel("Landed", ("components", "history"), "revisions", {"Who": "user"})
    yield Panel("Writes", ("ticket", "create"), "rows", {})
"""


@pytest.mark.slow
def test_a_plugin_brings_pages_parts_and_panels_and_a_broken_one_costs_only_its_own(repo):
    manual = (Path(__file__).parents[2] / "docs/console.md").read_text()
    for name, source in re.findall(r"(?s)```\w+\n(?:# |\{# )(remits_hello/\S+).*?\n(.*?)```", manual):
        repo.write(f"../site/{name}", source)
    broken = """
@hookimpl(optionalhook=True)
def remits_page_parts():
    from remits_console.api import PagePart
    yield PagePart("overview", "remits_hello.pages:absent")
"""
    plugin = repo.cwd / "../site/remits_hello/plugin.py"
    plugin.write_text(plugin.read_text() + PLUGIN + broken)
    repo.write("../site/remits_hello/__init__.py", "")
    repo.write("../site/hello-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: hello\nVersion: 1\n")
    repo.write("../site/hello-1.dist-info/entry_points.txt", "[remits_cli]\nhello = remits_hello.plugin\n")
    repo.ok("ticket", "create", "--subject", "On fire", "--type", "incident")
    with browser_of(repo.with_env(PYTHONPATH=(repo.cwd / "../site").resolve())) as client:
        overview = client.get(f"{path_of(repo)}/").text
        assert "On fire" in client.get(f"{path_of(repo)}/incidents").text
    shown = ">Incidents</a>", "<h2>Landed</h2>", "<h2>Writes</h2>", "A page of plugin hello failed"
    assert [each in overview for each in shown] == [True, True, False, True]

    repo.ok("console", "stop")
    repo.ok("plugins", "disable", "console")
    assert [each["name"] for each in repo.ok("plugins", "list")["plugins"] if each["problems"]] == []
