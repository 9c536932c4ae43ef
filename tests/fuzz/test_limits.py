"""Each limit of docs/limits.md is reached, and then passed, with the CLI and the platform under a cap on memory."""

import json
import resource
import sqlite3
from contextlib import closing
from functools import partial

import pytest

from support.sources import SUITE, suite
from support.tickets import open_ticket
from support.tools import post, refusal_in, url_of
from support.wheels import REQUIREMENTS
from support.workloads import planned, stage

pytestmark = pytest.mark.fuzz

MIB, MEMORY_CAP, SECONDS_CAP = 1 << 20, 1536 << 20, 240
JSON = {"Content-Type": "application/json"}


@pytest.fixture
def repo(cli):
    """Its platform was started by a capped command, and so has the cap too."""
    assert capped(cli, "init", "acme", "--empty")["ok"]
    pid = cli.ok("platform", "status")["pid"]
    yield cli.at("acme")
    assert cli.ok("platform", "status")["pid"] == pid
    assert "MemoryError" not in "".join(cli.ok("platform", "logs", "--lines", 10_000)["lines"])


def capped(cli, *argv, stdin=""):
    cap = partial(resource.setrlimit, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    with cli.spawn(*argv, "--json", preexec_fn=cap, stdin=-1) as process:
        try:
            return json.loads(process.communicate(stdin, timeout=SECONDS_CAP)[0])
        finally:
            process.kill()


def code(cli, *argv, **options):
    return capped(cli, *argv, **options).get("error", {}).get("code")


def nested(depth):
    return 1 if depth == 0 else {"a": nested(depth - 1)}


def test_component_files(repo):
    for size, expected in ((MIB, None), (MIB + 1, "SOURCE_INVALID")):
        repo.write("components/prompts/new_Long.md", "a" * size)
        assert code(repo, "components", "stage") == expected
    for number in range(63):
        repo.write(f"components/prompts/new_Long{number or ''}.md", f"{number:02}" * (MIB // 2))
    assert code(repo, "components", "stage") is None
    for number in range(65):
        repo.write(f"components/prompts/new_Long{number or ''}.md", f"{number:02}" * (MIB // 2 - 1))
    assert code(repo, "components", "stage") == "USAGE"


def test_the_number_of_component_files(repo):
    for number in range(50_000):
        repo.write(f"components/prompts/new_P{number}.md", str(number))
    assert code(repo, "components", "stage") is None
    repo.write("components/prompts/new_OneMore.md", "a")
    assert code(repo, "components", "stage") == "USAGE"


DEEP = "deep = 1\nfor _ in range({}): deep = {{'a': deep}}\nctx.documents('d').add(deep)"
WITHIN_AND_PAST = {
    "document size": ("ctx.documents('d').add({{'a': 'x' * {}}})", MIB - 500, MIB, "DOCUMENT_TOO_LARGE"),
    "document depth": (DEEP, 20, 21, "DOCUMENT_TOO_LARGE"),
    "filters": ("ctx.documents('d').find([('a', '>', n) for n in range({})])", 30, 31, "BAD_CALL"),
    "filter values": ("ctx.documents('d').find([('a', 'IN', list(range({})))])", 500, 501, "BAD_CALL"),
    "memory": ("bytearray({})", 700 * MIB, 1025 * MIB, "MemoryError"),
    "scratch": (
        "open('/tmp/x', 'wb').write(bytes({})); import os; os.remove('/tmp/x')",
        250 * MIB,
        257 * MIB,
        "OSError",
    ),
    "printing": ("print('x' * {})", MIB - 10, MIB + 10, "OUTPUT_LIMIT"),
    "passing": ("ctx.action('Echo', {{'a': 'x' * {}}})", 16 * MIB - 500, 17 * MIB, "OUTPUT_LIMIT"),
    "nesting": ("ctx.action('Dive', {{'n': {}}})", 31, 32, "TOO_DEEP"),
    "events": ("for _ in range({}): ctx.event('Echo')", 10_000, 10_001, "TOO_DEEP"),
    "step result": ("ctx.action('Step', {{'size': {}}})", MIB - 10, MIB + 1, "BAD_STEP_RESULT"),
    "metrics": ("ctx.measure(**{{f'm{{n}}': n for n in range({})}})", 50, 51, "BAD_CALL"),
    "found": (
        "many = ctx.documents('many')\nfor _ in range({} - many.count()): many.add({{}})\nmany.find()",
        10_000,
        10_001,
        "OUTPUT_LIMIT",
    ),
}


def test_what_a_component_may_do(repo):
    repo.write("components/actions/new_Echo.py", "def run(ctx): return ctx.input")
    repo.write("components/actions/new_Step.py", "def run(ctx): ctx.step('one', lambda: 'x' * ctx.input['size'])")
    dive = "def run(ctx): return ctx.input['n'] > 1 and ctx.action('Dive', {'n': ctx.input['n'] - 1})"
    repo.write("components/actions/new_Dive.py", dive)
    cases, expected = {}, {}
    for name, (body, within, past, error) in WITHIN_AND_PAST.items():
        cases |= {f"{name} within": body.format(within), f"{name} past": body.format(past)}
        expected |= {f"{name} within": "", f"{name} past": error}
    repo.write(SUITE, suite(**cases))
    repo.write(SUITE.replace(".py", ".meta.yml"), "timeoutSeconds: 120")
    found = capped(repo, "test", "run")["result"]["cases"]
    assert {each["name"]: (each["error"] or "").partition(":")[0] for each in found} == expected


def test_what_a_run_keeps(repo):
    body = "for n in range(12_000): ctx.log('x' * 3000); ctx.report(**{f'r{n % 60}': 'y' * 3000})"
    repo.write(SUITE, suite(chatty=body))
    repo.write(SUITE.replace(".py", ".meta.yml"), "timeoutSeconds: 200")
    [case] = capped(repo, "test", "run")["result"]["cases"]
    assert (case["status"], len(case["logs"]), len(case["report"])) == ("passed", 100, 50)
    assert max(map(len, case["report"].values())) < 2100
    with closing(sqlite3.connect(repo.state / "platform/platform.sqlite")) as store:
        assert 10_000 <= store.execute("SELECT count(*) FROM system_logs").fetchone()[0] < 10_010


def test_requests_to_a_reader(repo):
    repo.write("components/readers/new_Size.py", "def run(ctx): return {'size': len(ctx.input['body'] or '')}")
    url, text = url_of(repo, "reader/Size"), {"Content-Type": "text/plain"}
    assert post(url, content="x" * 10 * MIB, headers=text).json() == {"size": 10 * MIB}
    as_json = ({"content": '"' + "x" * (size - 2) + '"', "headers": JSON} for size in (10 * MIB, 10 * MIB + 1))
    assert [post(url, **each).status_code for each in as_json] == [200, 413]
    forms = ([("f", (f"{n}.txt", b"x")) for n in range(count)] for count in (1000, 1001))
    assert [post(url, files=each).status_code for each in forms] == [200, 400]
    assert post(url, content=bytes(256 * MIB)).status_code == 200
    assert refusal_in(post(url, content=iter([bytes(256 * MIB), b"1"]))) == (413, "BODY_TOO_LARGE")
    deep = post(url, content="[" * 1_000_000, headers=JSON)
    assert deep.status_code < 500


def test_tickets(repo):
    ticket = "--ticket", open_ticket(repo)
    assert [repo("ticket", "note", *ticket, "--message", "x" * size).code for size in (200_000, 200_001)] == [
        None,
        "USAGE",
    ]
    for size, expected in ((20 * MIB, None), (20 * MIB + 10, "USAGE")):
        file = repo.write("../scan", bytes(size))
        assert code(repo, "ticket", "artifact", *ticket, "--type", "log", "--label", "Scan", "--file", file) == expected
    for first in range(0, 200, 50):
        repo.ok("ticket", "tag", *ticket, "--tags", ",".join(f"t{first + n}" for n in range(50)))
    assert code(repo, "ticket", "tag", *ticket, "--tags", "one-more") == "USAGE"


def test_corpora(repo):
    def imported(*cases):
        manifest = repo.write(
            "../cases.json", json.dumps([{"caseKey": str(n), **each} for n, each in enumerate(cases)])
        )
        return code(repo, "corpus", "import", "--corpus", "big", "--manifest", manifest)

    assert [imported({"input": nested(depth)}) for depth in (20, 21)] == [None, "BAD_MANIFEST"]
    assert [imported({"input": "x" * size}) for size in (MIB - 2, MIB + 1)] == [None, "BAD_MANIFEST"]
    assert imported(*[{"input": "x" * (MIB - 2)}] * 65) == "BAD_MANIFEST"
    assert [imported(*[{"input": "x" * 400}] * count) for count in (100_000, 100_001)] == [None, "BAD_MANIFEST"]
    assert imported({"caseKey": "one more"}) == "CORPUS_TOO_LARGE"
    with repo.write("../huge", b"").open("r+b") as file:
        file.truncate((4 << 30) + 1)
    assert imported({"artifacts": ["huge"]}) == "BAD_MANIFEST"


def test_verifications(repo):
    def started(**manifest):
        return code(
            repo, "verify", "start", "--summary", "Many", "--manifest", repo.write("../m.json", json.dumps(manifest))
        )

    claims = [{"id": f"c{n}", "text": "x"} for n in range(501)]
    assert [started(claims=claims), started(userJourneys=["x" * 1000] * 1100)] == ["BAD_MANIFEST"] * 2
    assert started(claims=claims[:500]) is None
    for number in range(5000):
        repo.ok("verify", "attach", "--note", "Seen", "--claim", f"c{number % 500}")
    assert code(repo, "verify", "attach", "--note", "One more") == "VERIFICATION_FULL"
    assert capped(repo, "verify", "report")["result"]["verdict"] == "verified"


def test_imports(repo):
    def imported(name, text):
        return code(repo, "data", "import", "rows", repo.write(f"../{name}", text))

    sheets = (",".join(f"c{n}" for n in range(count)) + "\n" + ",".join("1" * count) for count in (1000, 1001))
    assert [imported("rows.csv", each) for each in sheets] == [None, "BAD_IMPORT"]
    assert [imported("rows.jsonl", "{" + " " * (size - 3) + "}\n") for size in (8 * MIB, 8 * MIB + 1)] == [
        None,
        "BAD_IMPORT",
    ]
    assert imported("rows.jsonl", "[" * 100_000) == "BAD_IMPORT"
    assert imported("rows.jsonl", "{}\n" * 200_001) == "TRANSACTION_TOO_LARGE"
    assert imported("rows.jsonl", b"\n" * (256 * MIB + 1)) == "USAGE"


def test_packages(repo):
    for count, expected in ((200, None), (201, "BAD_REQUIREMENTS")):
        repo.write(REQUIREMENTS, "".join(f"p{n}; python_version < '3'\n" for n in range(count)))
        assert code(repo, "components", "lock") == expected


def test_changes(repo):
    submit = "ticket", "submit", "--ticket", open_ticket(repo)
    for number in range(10_000):
        repo.write(f"notes/{number}.txt", "a")
    assert code(repo, *submit) is None
    repo.write("notes/one-more.txt", "a")
    assert code(repo, *submit) == "CHANGE_TOO_LARGE"
    repo.git("clean", "--quiet", "-fd")
    for size, expected in ((16 * MIB - 1000, None), (16 * MIB, "CHANGE_TOO_LARGE")):
        repo.write("dump.txt", "a" * size)
        assert code(repo, *submit) == expected


def test_reservations_and_mail(repo):
    def reserved(*paths):
        return code(repo, "mail", "reserve", "--paths", ",".join(paths))

    assert [reserved("a" * (size - 3) + ".py") for size in (200, 201)] == [None, "USAGE"]
    assert reserved(*(f"many/{n}.py" for n in range(201))) == "USAGE"
    for first, count in ((0, 200), (200, 200), (400, 99)):
        assert reserved(*(f"*a*b*{first + n}*/**/*c*.py" for n in range(count))) is None
    assert reserved("one-more.py") == "USAGE"
    to = "--to", f"ticket:{open_ticket(repo)}"
    assert [repo("mail", "send", *to, "--body", "x" * size).code for size in (200_000, 200_001)] == [None, "USAGE"]


def test_workloads(repo):
    def checked(*stages):
        return code(repo, "workload", "plan", "--stages-from", planned(repo, *stages))

    dense = [stage(f"s{n}", after=[f"s{before}" for before in range(n)]) for n in range(101)]
    assert [checked(*dense[:100]), checked(*dense)] == [None, "BAD_PLAN"]
    assert code(repo, "workload", "run", planned(repo, *dense[:100])) is None
    assert [checked(stage("a", task="x" * size)) for size in (20_000, 20_001)] == [None, "BAD_PLAN"]
    criteria = [f"Does {n}" for n in range(51)]
    assert [checked(stage("a", acceptance=criteria[:count])) for count in (50, 51)] == [None, "BAD_PLAN"]
    assert [checked(*(stage(f"s{n}", task="x" * 20_000) for n in range(count))) for count in (52, 53)] == [
        None,
        "BAD_PLAN",
    ]


def test_recall(repo):
    assert [code(repo, "knowledge", "note", "--summary", "x" * size) for size in (20_000, 20_001)] == [None, "USAGE"]
    words = " ".join(f"w{n}" for n in range(700_000))
    for size, expected in ((5_000_001, "DOC_UNREADABLE"), (5_000_000, None)):
        assert code(repo, "docs", "add", repo.write("../long.txt", words[: size - 1] + "x")) == expected
    assert code(repo, "recall", words[:100_000]) is None
    assert code(repo, "docs", "add", repo.write("../huge.html", b" " * (64 * MIB) + b"x")) == "DOC_UNREADABLE"
    for name, deep in {"deep.md": "> " * 100_000 + "x", "deep.html": "<div>" * 100_000 + "x"}.items():
        assert code(repo, "docs", "add", repo.write(f"../{name}", deep)) in (None, "DOC_UNREADABLE")


def test_secrets(repo):
    lengths = {5: "USAGE", 6: None, 65_536: None, 65_537: "USAGE"}
    assert {size: code(repo, "secrets", "set", "S0", stdin="k" * size) for size in lengths} == lengths


def test_input_that_is_nested_without_end_is_refused(repo):
    deep = "[" * 100_000
    repo.write("components/schemas/new_Deep.json", deep)
    assert code(repo, "components", "stage") == "SOURCE_INVALID"
    repo.file("schemas/*").unlink()
    repo.write("components/prompts/new_Deep.md", "a")
    repo.write("components/prompts/new_Deep.meta.yml", f"a: {deep}")
    assert code(repo, "components", "stage") == "SOURCE_INVALID"
    file = repo.write("../deep.json", deep)
    assert code(repo, "corpus", "import", "--corpus", "deep", "--manifest", file) == "BAD_MANIFEST"
    assert code(repo, "verify", "start", "--summary", "Deep", "--manifest", file) == "BAD_MANIFEST"
    assert code(repo, "tool", "--name", "mcp_cache", "--input", f"@{file}") == "USAGE"
    logs = "tool", "--name", "mcp_system_logs", "--input", json.dumps({"filter": "(" * 9000 + "a" + ")" * 9000})
    assert code(repo, *logs) in (None, "BAD_QUERY")
