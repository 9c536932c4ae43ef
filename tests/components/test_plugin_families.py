"""A third party's family and language, and what happens when the client or the platform lacks them."""

import re
from pathlib import Path

import pytest

from remits_components.api import ComponentFamily, Language
from remits_components.declarations import FAMILIES, LANGUAGES
from remits_components.layout import Layout
from support.halves import ask, install, with_site

DECLARED = """
from remits_components.api import ComponentFamily, Language

@hookimpl
def remits_component_families():
    yield ComponentFamily("query", "queries", {".sql": "sql", ".json": "parameters"}, "select 1\\n")
"""
CLIENT = f"""from remits_cli import hookimpl
{DECLARED}
@hookimpl
def remits_languages():
    yield Language("Lua", ".lua", "return 1\\n")
"""
SERVER = f"""from remits_platform.server.hooks import hookimpl
from remits_runtime.server.api import Runner
{DECLARED}
@hookimpl
def remits_runners():
    yield Runner("Lua", ".lua", (), (), missing="there is no Lua here")
"""
GROUPS = {"client": "remits_cli", "server": "remits_cli.server"}
QUERY, ACTION, PAGE = (
    f"components/{each}" for each in ("queries/1_Sales.sql", "actions/1_Add.lua", "embeddables/1_Home")
)
REFUSED = "UNDECLARED_COMPONENT"


def keep(user, *halves):
    """Leave these halves of the plugin installed."""
    ask(user, "platform", "stop")
    record = Path(user.env["PYTHONPATH"], "extra-1.0.dist-info")
    user.write(f"{record}/METADATA", "Name: extra\nVersion: 1.0\n")
    user.write(f"{record}/entry_points.txt", "".join(f"[{GROUPS[each]}]\nextra = extra_{each}\n" for each in halves))
    record.touch()


def code(user, *argv):
    return ask(user, *argv).get("error", {}).get("code")


def run_action(user, name):
    user.write(
        "components/tests/new_Calls.py", f"from remits import case\n@case('c')\ndef c(ctx): ctx.action({name!r})\n"
    )
    return str(ask(user, "test", "run"))


@pytest.fixture
def repo(cli):
    """Trunk has a query, a Lua Action, and a page with Lua source."""
    user = with_site(cli)
    user.write("site/extra_client.py", CLIENT)
    user.write("site/extra_server.py", SERVER)
    keep(user, "client", "server")
    assert ask(user, "init", "acme", "--empty")["ok"]
    repo = user.at("acme")
    assert ask(repo, "components", "new", "Queries", "Sales")["ok"]
    assert ask(repo, "components", "new", "action", "Add", "--language", "lua")["ok"]
    repo.write("components/queries/new_Sales.json", '["no JSON Schema"]')
    repo.write("components/embeddables/new_Home.html", "<p>")
    repo.write("components/embeddables/new_Home.lua", "return {}")
    assert len(ask(repo, "components", "commit", "--yes")["result"]["sync"]["added"]) == 3
    return repo


@pytest.mark.slow
def test_a_plugins_components_are_staged_and_read_and_a_half_that_is_missing_is_a_refusal(repo):
    repo.write(QUERY, "select 2")
    assert ask(repo, "components", "stage", "--workset")["result"]["updated"][0]["componentType"] == "query"
    assert "+select 2" in ask(repo, "components", "diff", "--component-type", "Queries")["result"]["diff"]
    assert code(repo, "components", "clear", "--component-type", "querry") == "USAGE"
    view = '{"componentType": "Query", "componentId": "1", "field": "sql"}'
    assert "select 1" in str(ask(repo, "tool", "--name", "mcp_component_view", "--input", view)["result"])
    assert "there is no Lua here" in run_action(repo, "Add")
    for half, said in (("client", "The platform has no plugin"), ("server", "this remits-cli has no plugin")):
        keep(repo, half)
        for command in (["test", "run"], ["components", "stage"], ["components", "commit", "--yes"]):
            error = ask(repo, *command)["error"]
            assert (error["code"], said in error["message"], QUERY in error["message"]) == (REFUSED, True, True)
    repo.git("checkout", ".")
    repo.write(f"{PAGE}.html", "<p>Its source must not be left behind.")
    assert code(repo, "components", "stage", "--workset") == REFUSED


@pytest.mark.slow
def test_what_has_landed_outlives_its_plugin(repo):
    keep(repo)
    assert "NO_RUNNER" in run_action(repo, "Add")
    repo.write(QUERY, "select 3")
    landed = ask(repo, "components", "commit", "--yes", "--allow-failing-tests")["result"]["sync"]
    assert (landed["removed"], landed["updated"], landed["errors"], len(landed["skipped"])) == ([], [], [], 3)
    repo.write(f"{PAGE}.html", "<p>Edited")
    assert code(repo, "components", "stage", "--workset") == REFUSED
    repo.git("checkout", ".")
    repo.git("rm", "--quiet", ACTION, "components/actions/1_Add.meta.yml")
    assert code(repo, "components", "commit", "--yes") == "GATE_REFUSED"
    assert ask(repo, "components", "commit", "--yes", "--expected-removed", "action:1")["ok"]
    assert code(repo, "components", "rollback", "--yes") == REFUSED

    keep(repo, "client", "server")
    assert "+select 3" in ask(repo, "components", "diff", "--from", "trunk", "--to", "working")["result"]["diff"]
    assert [each["path"] for each in ask(repo, "components", "sync")["result"]["updated"]] == [QUERY]


def test_a_runner_cannot_take_over_an_extension(cli):
    user, head = with_site(cli), "from remits_runtime.server.api import Runner"
    install(
        user,
        "one",
        "def remits_runners(): return [Runner('Python', each, ['false'], []) for each in ('.py', '.a', '.b')]",
        head,
    )
    install(user, "two", "def remits_runners(): yield Runner('B', '.b', ['false'], [])", head)
    assert ask(user, "init", "acme", "--empty")["ok"]
    repo = user.at("acme")
    for number, extension in enumerate(("py", "a", "b"), 1):
        repo.write(f"components/actions/{number}_In{extension}.{extension}", "def run(ctx): return 1")
    repo.push()
    assert len(ask(repo, "components", "sync")["result"]["added"]) == 3
    assert "'passed': 1" in run_action(repo, "Inpy")
    assert "WORKER_DIED" in run_action(repo, "Ina")
    assert "one and two both run .b files" in run_action(repo, "Inb")


def test_a_built_in_family_wins_a_clash_and_two_plugins_both_lose():
    rivals = [
        ComponentFamily(name, folder, {".x": "x"}) for name, folder in (("job", "actions"), ("a", "xs"), ("b", "xs"))
    ]
    layout = Layout([*rivals, *FAMILIES], [Language("JavaScript", ".js"), *LANGUAGES])
    assert (list(layout.families), len(layout.problems)) == (list(Layout().families), 3)
    fields = [layout.place_of(f"components/{folder}/1_A.js").field for folder in ("actions", "embeddables")]
    assert fields == ["source", "javascript"]


@pytest.mark.parametrize(
    "given",
    [
        ("Query", "qs", {".q": "q"}),
        ("q", "../q", {".q": "q"}),
        ("q", "qs", {"q": "q"}),
        ("q", "qs", {}),
        ("q", "qs", {".q": "meta"}),
    ],
)
def test_a_malformed_family_is_refused_where_it_is_declared(given):
    with pytest.raises(ValueError, match="is not"):
        ComponentFamily(*given)


def test_new_writes_the_language_that_is_asked_for(account):
    assert account.ok("components", "new", "test", "A", "--language", "Groovy")["files"][0].endswith(".groovy")
    for words in (["action", "B", "--language", "cobol"], ["schema", "B", "--language", "python"], ["actoin", "B"]):
        assert account("components", "new", *words).outcome == (2, "USAGE")


def test_the_family_in_the_docs_reaches_a_run(cli):
    user, page = with_site(cli), (Path(__file__).parents[2] / "docs/plugins.md").read_text()
    for file, source in re.findall(r"```python\n# (queries\w*\.py).*?\n(.*?)```", page, re.S):
        user.write(f"site/{file}", source)
    user.write("site/queries-1.0.dist-info/METADATA", "Name: queries\nVersion: 1.0\n")
    points = "[remits_cli]\nqueries = queries\n[remits_cli.server]\nqueries = queries_server\n"
    user.write("site/queries-1.0.dist-info/entry_points.txt", points)
    assert ask(user, "init", "acme", "--empty")["ok"]
    repo = user.at("acme")
    assert ask(repo, "components", "new", "query", "Sales")["ok"]
    repo.write("components/actions/new_Read.py", 'def run(ctx): assert "select 1" in ctx.call("query", name="Sales")')
    assert "'passed': 1" in run_action(repo, "Read")
