import shlex

from support.backstage import guest, mint
from support.landing import client_of
from support.proofs import edit, start, with_suite
from support.sources import returning


def inspect(repo, *flags):
    return repo.ok("activity", "inspect", *flags)


def sizes(found):
    return {name: len(section["items"]) for name, section in found["sections"].items() if section["items"]}


def clears(repo, code, mend=lambda: None):
    """The smell is there, and gone after its own command."""
    [smell] = (each for each in inspect(repo)["smells"] if each["code"] == code)
    mend()
    repo.ok(*shlex.split(smell["command"])[1:])
    assert code not in [each["code"] for each in inspect(repo)["smells"]]


def test_each_smell_of_a_lane_is_cleared_by_its_command(account):
    assert inspect(with_suite(account))["smells"] == []
    for actor, title in {"ada": "Answer", "bob": "Other"}.items():
        edit(account, title, 2)
        account.with_env(REMITS_ACTOR=actor).ok("components", "stage", "--workset", "--workspace", "both")
    clears(account, "shared_lane")

    account.ok("components", "stage", "--workset")
    edit(account, "Other", 1)
    account.ok("components", "stage", "--changed-only")
    clears(account, "retained_entries")

    for number in range(25):
        account.write(f"components/actions/new_Many{number}.py", returning(number))
    account.ok("components", "stage")
    clears(account, "broad_overlay")


def test_each_smell_of_runs_and_verifications_is_cleared_by_its_command(account):
    with_suite(account).ok("test", "run")
    clears(account, "tests_outside_verification")
    account.ok("test", "run", "--no-verify-envelope")
    clears(account, "tests_outside_verification")

    start(account)
    start(account)
    clears(account, "duplicate_verifications")
    edit(account, "Answer", 10)
    for smell in ("repeated_test_failures", "evidence_failure"):
        edit(account, "Answer", 10)
        for _ in range(3):
            account("test", "run")
        clears(account, smell, lambda: edit(account, "Answer", 1))
    account.ok("verify", "claim", "more", "--text", "And more")
    assert "unfinished_verification: " in account("activity", "inspect").stdout
    clears(account, "unfinished_verification")

    for name in ("fees-r7", "fees-r8"):
        account.ok("test", "run", "--workspace", name)
    clears(account, "numbered_workspaces")


def test_a_failing_corpus_smells_until_it_is_measured_again(account):
    source = """
    from remits import case

    @case("answers", corpus="Answers")
    def _(ctx, example):
        assert ctx.action("Answer") == example["expected"]
    """
    with_suite(account).write("components/tests/new_Measure.py", source)
    cases = account.write("../cases.jsonl", '{"caseKey": "one", "input": {}, "expected": 2}')
    account.ok("corpus", "import", "--corpus", "Answers", "--manifest", cases)
    account("test", "run", "--test", "Measure")
    assert "Answers: 0 of 1 passed" in account("activity", "inspect").stdout
    clears(account, "corpus_failures", lambda: edit(account, "Answer", 2))


def test_scopes_and_filters_choose_the_accounts_and_the_work(account):
    busy, idle = client_of(with_suite(account), "Busy"), client_of(account, "Idle")
    edit(account, "Answer", 2)
    stream = f"fees{busy}"
    working = account.with_env(REMITS_WORKSTREAM_ID=stream)
    start(working, "--workspace", "spike")
    working.ok("test", "run", "--workspace", "spike")
    working.ok("test", "run", "--account-id", busy)
    account.ok("test", "run", "--account-id", idle, "--branch", "old")
    account.ok("test", "run", "--data-mode", "prod")
    email = account.ok("whoami")["email"]
    everything = {"envelopes": 1, "lanes": 1, "testRuns": 3}
    expected = {
        (): everything | {"testRuns": 1},
        ("--data-mode", "prod"): {"lanes": 1, "testRuns": 1},
        ("--scope", "children"): everything,
        ("--scope", "children", "--workspace", "spike"): everything | {"testRuns": 1},
        ("--scope", "children", "--workstream", stream): everything | {"testRuns": 2},
        ("--scope", "children", "--branch", "old"): {"testRuns": 1},
        ("--scope", "children", "--user-email", email.upper()): everything,
        ("--scope", "children", "--user-email", "nobody@example.com"): {},
        ("--scope", "children", "--user-id", 999): {},
        ("--scope", "children", "--limit", 1): everything | {"testRuns": 1},
    }
    assert {flags: sizes(inspect(account, *flags)) for flags in expected} == expected

    def members(repo, *flags):
        return {each["accountId"]: each["role"] for each in inspect(repo, "--scope", "related", *flags)["accounts"]}

    assert members(account) == {account.account_id: "selected", busy: "descendant", idle: "descendant"}
    assert members(account, "--workstream", stream) == {account.account_id: "selected", busy: "descendant"}
    from_aside = ("--account-id", idle, "--workstream", stream)
    assert members(guest(account, name="parent"), *from_aside) == {
        idle: "selected",
        account.account_id: "owner",
        busy: "evidence",
    }
    narrowed = inspect(account, "--scope", "related", "--workstream", stream)
    assert narrowed["filters"]["workstream"] == stream
    assert [each["world"]["repoAccountId"] for each in narrowed["worlds"]] == [busy, account.account_id]

    outsider = guest(account, mint(account, idle))
    assert members(outsider, *from_aside) == {idle: "selected", account.account_id: "owner"}
    assert sizes(inspect(outsider, "--scope", "related", "--account-id", idle)) == {"testRuns": 1}
    assert outsider("activity", "inspect").code == "FORBIDDEN"
