"""One set of cases, in both languages."""

import socket

import pytest

from support.sources import SUITE, outcomes, suite

ACTIONS = {
    "actions/new_PythonEcho.py": "def run(ctx):\n    return ctx.input",
    "actions/new_GroovyEcho.groovy": "input",
    "actions/new_GroovyThrows.groovy": "def n = 1\nthrow new IllegalStateException('no ' + n)",
    "html-templates/new_Hi.html": "<b>{{ order.items }}</b>",
    "tools/new_Twice.py": "def run(ctx):\n    return ctx.input['n'] * 2",
}
VALUE = '{"text": "é😀\\"\\\\\\n", "n": [1, 2.5, 12345678901234567890], "no": None, "yes": True}'
GROOVY_VALUE = "[text: 'é😀\"\\\\\\n', n: [1, 2.5, 12345678901234567890], no: null, yes: true]"
CASES = {
    "values": (
        f'[ctx.action(name, {VALUE}) for name in ("Python Echo", "Groovy Echo")]',
        f"['Python Echo', 'Groovy Echo'].collect {{ action(it, {GROOVY_VALUE}) }}",
        [{"text": 'é😀"\\\n', "n": [1, 2.5, 12345678901234567890], "no": None, "yes": True}] * 2,
    ),
    "documents": (
        '[(d := ctx.documents("n")).set("a", {"n": 1})["id"], d.update("a", {"n": 2})["n"], d.add({"n": 3})["n"],'
        ' [e["n"] for e in d.find([("n", ">", 1)], 5, "-n")], d.count({"n": 2}), d.delete("a"), d.get("a")]',
        "documents('n').with { d -> [d.set('a', [n: 1]).id, d.update('a', [n: 2]).n, d.add(n: 3).n,"
        " d.find([['n', '>', 1]], 5, '-n')*.n, d.count(n: 2), d.delete('a'), d.get('a')] }",
        ["a", 2, 3, [3, 2], 1, True, None],
    ),
    "render": ('ctx.render("Hi", {"order": {"items": "<"}})', "render('Hi', [order: [items: '<']])", "<b>&lt;</b>"),
    "tool": ('ctx.tool("Twice", {"n": 2})', "tool('Twice', [n: 2])", 4),
    "rest": (
        'ctx.rest_mock("https://a.example/*", {"a": 1}, status_code=201)'
        ' or ctx.rest("https://a.example/x", "post")["statusCode"]',
        "restMock('https://a.example/*', [a: 1], statusCode: 201)"
        " ?: rest(url: 'https://a.example/x', method: 'post').statusCode",
        201,
    ),
    "requests": (
        'ctx.rest_mock("https://b.example", b"a") or [ctx.rest("https://b.example", "PUT", body=b"b")["body"],'
        ' ctx.rest_requests("https://b.example")[0]["body"][0]]',
        "restMock('https://b.example', 'a'.bytes) ?: [rest('https://b.example', method: 'PUT', body: 'b'.bytes).body,"
        " restRequests('https://b.example')[0].body[0]]",
        ["a", 98],
    ),
    "schema": (
        'ctx.ai_mock("a", "5") or ctx.ai("?", files=[ctx.files.add("a.png", "")], schema={"type": "integer"})["data"]',
        "aiMock('a', '5') ?: ai('?', files: [files.add('a.png', '')], schema: [type: 'integer']).data",
        5,
    ),
    "ai": (
        'ctx.aiMock("yes")'
        ' or ctx.ai_request_response(ctx.ai("well?", system="s")["sessionId"], last=True)["request"]["messages"]',
        "aiMock('yes')"
        " ?: ai_request_response(sessionId: ai('well?', system: 's').sessionId, last: true).request.messages",
        [{"role": "system", "content": "s"}, {"role": "user", "content": "well?"}],
    ),
    "event": (
        '[ctx.event("Groovy Echo", {"a": 1}, delay_seconds=9)["status"], ctx.run_events()'
        ', ctx.records("event")[0]["status"]]',
        "[event('Python Echo', [a: 1], delaySeconds: 9).status, runEvents(), records('event')[0].status]",
        ["CAPTURED", [{"a": 1}], "COMPLETED"],
    ),
    "alert": (
        'ctx.alert("m", "info", password="hunter22")'
        ' and [ctx.records("alert")[0]["content"]["body"], ctx.contextForSaving()["source_bcd"]]',
        "alert('m', 'info', password: 'hunter22') && alert('n', 'error')"
        " ? [records('alert')[0].content.body, contextForSaving().source_bcd] : null",
        [{"password": "[REDACTED]"}, "[Test:new] Checks"],
    ),
}


@pytest.fixture
def groovy(account, program):
    program("groovy")
    return account


def run_groovy(repo, **cases):
    repo.write(
        SUITE.replace(".py", ".groovy"), "".join(f"test('{name}') {{ {body} }}\n" for name, body in cases.items())
    )
    return {case["name"]: case for case in repo("test", "run").result["cases"]}


def test_both_languages_have_the_same_calls_and_call_each_other(groovy):
    for path, source in ACTIONS.items():
        groovy.write(f"components/{path}", source)
    in_python = outcomes(
        groovy,
        **{name: f"ctx.report(got={each[0]})" for name, each in CASES.items()},
        throws='ctx.action("Groovy Throws")',
    )
    (groovy.cwd / SUITE).unlink()
    in_groovy = run_groovy(
        groovy, **{name: f"report(got: {each[1]})" for name, each in CASES.items()}, throws="action('Groovy Throws')"
    )
    for results in (in_python, in_groovy):
        thrown = results.pop("throws")
        assert (thrown["error"], thrown["line"], len(thrown["trace"])) == ("IllegalStateException: no 1", 2, 2)
        assert {name: case["error"] or case["report"]["got"] for name, case in results.items()} == {
            name: each[2] for name, each in CASES.items()
        }


def test_groovy_failures_are_drawn_and_placed_and_it_is_confined(groovy, program):
    program("bwrap")
    groovy.write("components/actions/new_Broken.groovy", "def a = 1\ndef = (")
    groovy.write(SUITE.replace(".py", ".meta.yml"), "timeoutSeconds: 4")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        results = run_groovy(
            groovy,
            drawn="def total = 5; assert total + 1 == 7",
            broken="action('Broken')",
            files=f"new File('{groovy.state / 'platform/owner-key'}').text",
            sockets=f"new Socket('127.0.0.1', {listener.getsockname()[1]})",
            environment="System.getenv('HOME').size()",
            exits="System.exit(0)",
            fine="raises('COMPONENT_NOT_FOUND') { action('None') }",
        )
    assert [name for name, case in results.items() if case["status"] == "passed"] == ["fine"]
    assert "5     6" in results["drawn"]["error"]
    assert (results["broken"]["file"], results["broken"]["line"]) == ("components/actions/new_Broken.groovy", 2)
    assert results["exits"]["error"].startswith("WORKER_DIED")


@pytest.mark.slow
def test_a_warm_jvm_carries_nothing_from_run_to_run(groovy):
    groovy.write("components/actions/new_Count.groovy", "class Counter { static int n }\n++Counter.n")
    started = "report(at: java.lang.management.ManagementFactory.runtimeMXBean.startTime, n: action('Count'))"
    first, second = (run_groovy(groovy, only=started)["only"]["report"] for _ in range(2))
    assert first == second == {"at": first["at"], "n": 1}
    for leave, look in {
        "String.metaClass.left = { 1 }": "''.respondsTo('left')",
        "System.setProperty('left', '1')": "System.getProperty('left')",
        "new File('left').text = '1'": "new File('left').exists()",
    }.items():
        assert run_groovy(groovy, only=leave)["only"]["error"] is None
        assert run_groovy(groovy, only=f"assert !{look}")["only"]["error"] is None


@pytest.mark.slow
def test_the_sample_passes_in_groovy(platform, program):
    program("groovy")
    made = platform.ok("init", "acme", "--language", "groovy")
    for flags in ((), ("--test", "Workflow Tests", "--as-account", made["clientAccountIds"][0])):
        suites = platform.at("acme").ok("test", "run", *flags)["suites"]
        assert any(each["path"].endswith("WorkflowTests.groovy") for each in suites)


def test_without_a_jvm_only_a_groovy_call_fails_and_says_what_to_install(cli, program):
    (cli.cwd / "bin").mkdir()
    (cli.cwd / "bin/git").symlink_to(program("git"))
    owner = cli.with_env(PATH=cli.cwd / "bin")
    owner.ok("init", "acme", "--empty")
    repo = owner.at("acme")
    repo.write("components/actions/new_Old.groovy", "1")
    repo.write(SUITE, suite(groovy='ctx.action("Old")', python="pass"))
    failed, passed = repo("test", "run").result["cases"]
    assert (failed["error"].startswith("NO_RUNNER"), "openjdk=21" in failed["error"], passed["error"]) == (
        True,
        True,
        None,
    )
