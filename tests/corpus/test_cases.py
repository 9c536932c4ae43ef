import json
import random

import pytest

from support.backstage import at_terminal, follow, guest, mint

CASES = [
    {"caseKey": "a", "split": "dev", "tags": ["eu", "vat"], "input": {"note": "=1+1"}, "expected": {"total": 6.0}},
    {
        "caseKey": "b,c",
        "split": "holdout",
        "tags": ["eu"],
        "input": {"note": "007"},
        "artifacts": {"scan": "x/big.bin"},
    },
    {"caseKey": "d", "notes": "- why", "input": {"note": ""}, "artifacts": ["x/big.bin", "x\\empty.txt"]},
]
BIG = random.Random(1).randbytes(2_500_000)


def load(repo, cases, *flags):
    repo.write("data/m.json", json.dumps({"corpus": "Notes", "cases": cases}))
    return repo("corpus", "import", "--manifest", "data/m.json", *flags)


def counts(result):
    return [result[name] for name in ("created", "updated", "unchanged", "uploadedArtifacts", "total")]


def keys(repo, *flags):
    return [case["caseKey"] for case in repo.ok("corpus", "cases", "--corpus", "notes", *flags)["cases"]]


@pytest.fixture
def repo(account):
    account.write("data/x/big.bin", BIG)
    account.write("data/x/empty.txt", "")
    assert counts(load(account, CASES).result) == [3, 0, 0, 2, 3]
    return account


def test_import_is_idempotent_and_revises_only_what_changed(repo):
    assert counts(load(repo, CASES).result) == [0, 0, 3, 0, 3]
    assert counts(load(repo, [CASES[0] | {"expected": {"total": 6}}]).result) == [0, 0, 1, 0, 3]
    revised = load(repo, [CASES[0] | {"expected": {"total": 7}}, {"caseKey": "e", "input": 1}]).result
    assert (counts(revised), revised["expectedChanged"]) == ([1, 1, 0, 0, 4], ["a"])
    [case] = repo.ok("corpus", "cases", "--corpus", "Notes", "--key", "a", "--include-values")["cases"]
    assert (case["revision"], case["expected"]) == (2, {"total": 7})


def test_cases_are_filtered_retired_and_restored(repo):
    filters = {
        ("--split", "DEV"): ["a"],
        ("--tag", "eu"): ["a", "b,c"],
        ("--tags", "eu,vat"): ["a"],
        ("--tag", "%"): [],
        ("--keys", "d,a"): ["a", "d"],
        ("--key", "b,c"): ["b,c"],
        ("--limit", 1): ["a"],
    }
    assert {flags: keys(repo, *flags) for flags in filters} == filters
    assert "input" not in repo.ok("corpus", "cases", "--corpus", "notes")["cases"][0]
    assert repo("corpus", "retire", "--corpus", "notes", "--case", "a", "--case", "no").outcome == (2, "CASE_NOT_FOUND")
    retired = repo("corpus", "retire", "--corpus", "notes", "--case", "a", "--case", "d")
    assert load(repo, CASES).result["stillRetired"] == ["a", "d"]
    assert (keys(repo), keys(repo, "--include-retired")) == (["b,c"], ["a", "b,c", "d"])
    assert follow(repo, retired).result["total"] == 3


def test_a_bad_manifest_reports_every_error_and_imports_nothing(repo):
    repo.write("secret.txt", "x")
    (repo.cwd / "data/link").symlink_to(repo.cwd / "secret.txt")
    paths = {"up": "../secret.txt", "absolute": str(repo.cwd / "secret.txt"), "link": "link", "gone": "no", "dir": "x"}
    bad = [{"caseKey": "new", "input": 1}, {"input": 1}, {"caseKey": "new", "expcted": 1, "input": 1, "tags": [[]]}]
    ran = load(repo, [*bad, {"caseKey": "paths", "artifacts": paths}])
    assert ran.outcome == (2, "BAD_MANIFEST")
    assert [(each["caseKey"], each["field"]) for each in ran.result["errors"]] == [
        (None, "caseKey"),
        ("new", "expcted"),
        ("new", "tags.0"),
        ("new", "caseKey"),
        *(("paths", f"artifacts.{name}") for name in paths),
    ]
    assert (ran.stderr.count("outside the manifest's folder"), len(keys(repo))) == (3, 3)


def test_each_lane_and_account_has_its_own_and_prod_must_be_confirmed(repo):
    refused = load(repo, CASES, "--data-mode", "prod")
    assert refused.outcome == (3, "CONFIRMATION_REQUIRED")
    assert repo("corpus", "cases", "--corpus", "notes", "--data-mode", "prod").code == "CORPUS_NOT_FOUND"
    assert "--confirm-prod" in refused.envelope.next_actions[0].command
    assert counts(follow(repo, refused).result) == [3, 0, 0, 2, 3]
    other = repo.ok("accounts", "create", "--name", "Other")["accountId"]
    stranger = guest(repo, mint(repo, other))
    assert stranger("corpus", "cases", "--corpus", "notes").code == "FORBIDDEN"
    assert stranger("corpus", "cases", "--corpus", "notes", "--account-id", other).code == "CORPUS_NOT_FOUND"


def test_an_export_imports_as_the_same_cases(repo):
    repo.ok("corpus", "retire", "--corpus", "notes", "--case", "a")
    everything = ("--include-values", "--include-retired")
    original = repo.ok("corpus", "cases", "--corpus", "notes", *everything)["cases"]
    for suffix in ("json", "jsonl", "csv"):
        repo.ok("corpus", "export", "--corpus", "notes", "--output", f"{suffix}/n.{suffix}", "--include-retired")
        repo.ok("corpus", "import", "--manifest", f"{suffix}/n.{suffix}", "--corpus", suffix)
        assert repo.ok("corpus", "cases", "--corpus", suffix, *everything)["cases"] == original
        assert next(repo.cwd.glob(f"{suffix}/n-artifacts/*/big.bin")).read_bytes() == BIG
    assert ",'=1+1," in (repo.cwd / "csv/n.csv").read_text()


READING = {
    "py": """
        from remits import case, raises

        @case("reads", corpus="notes", split="holdout")
        def _(ctx, example):
            whole, part = ctx.artifact("scan"), ctx.artifact("scan", 1048570, 10)
            ctx.measure(size=len(whole), part=sum(part), stated=example["artifacts"]["scan"]["size"])
            with raises("it has scan"):
                ctx.artifact("other")

        @case("absent", corpus="nothing")
        def _(ctx, example): ...
    """,
    "groovy": """
        test('reads', corpus: 'notes', split: 'holdout') { example ->
            int part = artifact('scan', 1048570, 10).collect { it & 255 }.sum()
            measure(size: artifact('scan').length, part: part, stated: example.artifacts.scan.size)
            raises('it has scan') { artifact('other') }
        }
        test('absent', corpus: 'nothing') { }
    """,
}


def test_a_test_reads_its_cases_artifacts(repo, language):
    repo.write(f"components/tests/new_Reading.{language}", READING[language])
    reads, absent = repo("test", "run").result["cases"]
    assert (reads["name"], reads["error"]) == ("reads [b,c]", None)
    assert reads["metrics"] == {"size": len(BIG), "stated": len(BIG), "part": sum(BIG[1048570:1048580])}
    assert absent["error"].startswith("CORPUS_NOT_FOUND")


def test_a_client_inherits_a_corpus_only_for_a_caller_who_may_read_it(repo):
    repo.write("components/tests/new_Reading.py", READING["py"])
    repo.land()
    client = repo.ok("accounts", "create", "--name", "North", "--parent", repo.account_id)["accountId"]
    assert repo.ok("test", "run", "--as-account", client, "--names", "reads")["passed"] == 1
    theirs = guest(repo, mint(repo, client))("test", "run", "--account-id", client, "--names", "reads")
    assert theirs.result["cases"][0]["error"].startswith("CORPUS_NOT_FOUND")


def test_a_terminal_shows_the_progress_of_an_import(repo):
    repo.write("data/x/big.bin", BIG[::-1])
    code, screen = at_terminal(repo, "corpus", "import", "--manifest", "data/m.json")
    assert (code, "3/3 cases read" in screen, "1024/2441 KiB sent" in screen) == (0, True, True)


def test_an_export_keeps_the_manifests_description(account):
    manifest = {"corpus": "sums", "description": "Last year's sums", "cases": [{"caseKey": "a", "input": 1}]}
    account.ok("corpus", "import", "--manifest", account.write("in.json", json.dumps(manifest)))
    account.ok("corpus", "export", "--corpus", "sums", "--output", "out.json")
    assert json.loads((account.cwd / "out.json").read_text())["description"] == "Last year's sums"
