import codecs
import json

from support.backstage import follow
from support.proofs import CLAIM, packets, stands, start
from support.sources import SUITE, suite

GOOD = {
    "summary": "Größe",
    "dataMode": "TEST",
    "world": {"host": "embedded", "gitBranch": "main"},
    "claims": ["It works"],
    "requiredEvidence": [{"id": "api", "packetType": "test_run", "suite": "Flow", "allCases": True}, "smoke"],
    "userJourneys": ["Upload and reload"],
}
BAD = {
    '{"requiredEvidense": []}': "requiredEvidense",
    '{"requiredEvidence": [{"id": "a", "suit": "Flow"}]}': "requiredEvidence.0.suit",
    '{"requiredEvidence": [{"id": "a", "cases": ["x"]}]}': "need a suite",
    '{"requiredEvidence": [{"id": "a", "suite": "Flow", "packetType": "stage"}]}': "suite goes with",
    '{"claims": [{"id": "a"}], "requiredEvidence": ["a"]}': "'a' stands 2 times",
    '{"claims": ["a"], "claims": []}': "'claims' is set twice",
    '{"claims": [{"text": "no id"}]}': "claims.0.id",
    '{"world": {"dataMode": "live"}}': "world.dataMode",
    '{"workspace": "a", "world": {"workspace": "b"}}': "differ",
    '{"claims": [\n"a",]}': "line 2",
    "[]": "valid dictionary",
    "[" * 100_000: "recursion",
}


def test_a_manifest_reads_the_same_however_it_was_saved_and_prints_back(account):
    text = json.dumps(GOOD, indent=2, ensure_ascii=False)
    forms = [text.encode(), codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(), text.encode("utf-16")]
    started = [account.ok("verify", "start", "--manifest", account.write("m.json", each)) for each in forms]
    assert [each["manifest"] for each in started] == [started[0]["manifest"]] * 3
    account.write("m.json", account("verify", "manifest", "--print").stdout)
    assert account.ok("verify", "start", "--manifest", "m.json")["manifest"] == started[0]["manifest"]


def test_a_bad_manifest_names_its_field_and_starts_nothing(account):
    for text, said in BAD.items():
        ran = account("verify", "start", "--summary", "x", "--manifest", account.write("m.json", text))
        assert (ran.outcome, said in ran.stderr) == ((2, "BAD_MANIFEST"), True), ran.stderr
    for world in ({"dataMode": "prod"}, {"repoAccountId": 7}, {"baseUrl": "https://remits.example.com"}):
        account.write("m.json", json.dumps(world))
        assert account("verify", "start", "--summary", "x", "--manifest", "m.json").outcome == (3, "WRONG_WORLD")
    assert account("verify", "start", "--summary", "x", "--manifest", "absent.json").code == "BAD_MANIFEST"
    assert account.ok("verify", "list")["total"] == 0


def test_starting_warns_of_weak_contracts_and_twins(account):
    def warnings(*flags):
        return " ".join(account("verify", "start", "--summary", "Fees", *flags).envelope.warnings)

    account.ok("data-mode", "set", "prod")
    assert warnings() == ""
    assert account.ok("verify", "current")["dataMode"] == "test"
    assert "same summary" in warnings()
    assert "NO CONTRACT" in warnings("--data-mode", "prod")
    account.write("m.json", '{"requiredEvidence": ["test_run", {"packetType": "tset_run"}]}')
    said = warnings("--manifest", "m.json")
    assert "test_run has a packetType and no discriminator" in said
    assert "No built-in command produces tset_run" in said
    assert "no discriminator" in account("verify", "manifest", "--file", "m.json").stderr


def test_a_claim_can_be_added_and_tightened_on_a_live_verification(account):
    account.ok("verify", "start", "--summary", "Fees")
    assert account.ok("verify", "report")["verdict"] == "evidence_only"
    for name in ("works", "also"):
        account.ok("verify", "claim", name, "--text", name)
    account.ok("verify", "attach", "--note", "I looked", *CLAIM)
    assert account("verify", "report").result["verdict"] == "partially_verified"
    account.ok("verify", "attach", "--note", "Twice", "--claim", "works, also")
    assert "2 on somebody's word" in account("verify", "report").stdout
    assert "requirements changed" not in account("verify", "list").stdout

    account.ok("verify", "manifest", "--file", account.write("m.json", "{}"))
    account.ok("verify", "claim", "works", "--text", "It passes", "--packet-type", "test_run")
    stands(account, "missing", "expected test_run got artifact")
    assert "requirements changed" in account("verify", "list").stdout


def test_a_closed_verification_keeps_its_evidence_and_takes_no_more(account):
    old = start(account, shape=())
    account.ok("verify", "attach", "--note", "I looked")
    new = start(account, shape=())
    assert account("verify", "supersede", "--envelope", old, "--superseded-by", old).code == "USAGE"
    assert (
        account("verify", "supersede", "--envelope", old, "--superseded-by", "env_0").code == "VERIFICATION_NOT_FOUND"
    )
    account.ok("verify", "supersede", "--envelope", old, "--superseded-by", new)
    for argv in (["attach", "--note", "x"], ["claim", "x", "--text", "x"], ["stage"], ["abandon", "--reason", "x"]):
        assert account("verify", *argv, "--envelope", old).outcome == (3, "VERIFICATION_CLOSED")
    assert follow(account, account("verify", "use", old)).result["envelopeId"] == new
    assert len(packets(account, "--envelope", old)) == 1
    assert f"SUPERSEDED by {new}" in account("verify", "report", "--envelope", old).stdout
    account.ok("verify", "abandon", "--envelope", new, "--reason", "false start")
    assert account("verify", "current").code == "NO_ACTIVE_VERIFICATION"
    assert (account.ok("verify", "list")["total"], account.ok("verify", "list", "--all", "--max", 1)["truncated"]) == (
        0,
        True,
    )


def test_the_list_has_both_data_modes_unless_it_is_asked_for_one(account):
    for mode in ("test", "prod"):
        account.ok("verify", "start", "--summary", f"In {mode}", "--data-mode", mode)
    assert [account.ok("verify", "list", *flags)["total"] for flags in ([], ["--this-mode"])] == [2, 1]


def test_a_run_attaches_its_evidence_to_the_verification_that_it_names(account):
    account.write(SUITE, suite(holds="assert True"))
    first, second = (account.ok("verify", "start", "--summary", each)["envelopeId"] for each in ("First", "Second"))
    account.ok("test", "run", "--verify-envelope", first)
    shown = (account("verify", "show", "--envelope", each).stdout for each in (first, second))
    assert ["test_run" in each for each in shown] == [True, False]
