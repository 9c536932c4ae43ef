"""`recall`: what it finds, for whom, and how its index follows changes."""

import json
import shlex

from support.backstage import guest, member, mint
from support.landing import client_of
from support.leading import leads_on
from support.operating import set_secret
from support.recall import WORDS, commit, found, hits, indexed_text, with_one_of_each
from support.tickets import do, open_ticket
from support.tools import use
from support.transcripts import worker_transcript

TRANSCRIPT = "transcript", "rounding"
ASKING = """
def run(ctx):
    ctx.documents("pens").add({"holds": "gnu"})
    return ctx.tool("mcp_index_search", ctx.input)
"""


def test_each_kind_of_source_is_found_only_in_its_account_and_data_mode_and_by_its_readers(account):
    ticket = with_one_of_each(account)
    other, child = account.ok("accounts", "create", "--name", "Other")["accountId"], client_of(account)
    tokens = {
        "viewer": member(account, "viewer@example.com", "viewer"),
        "prod only": member(account, "prod@example.com", "viewer", test="none", prod="read"),
        "stranger": member(account, "stranger@example.com", "admin", other),
        "child's admin": member(account, "child@example.com", "admin", child),
        "other's token": mint(account, other),
    }
    people = {name: guest(account, token, f"guest{place}") for place, (name, token) in enumerate(tokens.items())}
    everything = {*WORDS.items(), ("doc", "wombat"), ("guide", "Jinja2")}
    source = {("landing", "lemur"), ("component", "capybara"), ("doc", "wombat"), ("guide", "Jinja2")}
    guides = {("guide", "Jinja2")}
    assert {category for category, _ in everything} == account.ok("docs", "status")["entries"].keys()
    table = [
        (account, [], {*everything, TRANSCRIPT}),
        (people["viewer"], [], {*everything, TRANSCRIPT}),
        (account, ["--data-mode", "prod"], source),
        (people["prod only"], ["--data-mode", "prod"], source),
        (account, ["--account-id", other], guides),
        (people["child's admin"], ["--account-id", child], guides),
        *((people[name], [], "FORBIDDEN") for name in ("prod only", "stranger", "child's admin", "other's token")),
    ]
    for user, flags, expected in table:
        answers = {
            (category, word): user("recall", word, "--category", category, *flags) for category, word in everything
        }
        with worker_transcript(user, ticket):
            answers[TRANSCRIPT] = user("transcripts", "search", TRANSCRIPT[1], *flags)
        if expected == "FORBIDDEN":
            assert {each.code for each in answers.values()} == {expected}, flags
        else:
            assert {asked for asked, ran in answers.items() if ran.envelope.unwrap()["hits"]} == expected, flags

    for category, word in everything:
        hit = hits(people["viewer"], word, "--account-id", account.account_id)[0]
        whole = people["viewer"](*shlex.split(hit["command"])[1:])
        assert (hit["category"], word in hit["title"] + hit["text"]) == (category, True)
        assert word in whole.stdout, hit
    for flags in (["--data-mode", "prod"], ["--account-id", other]):
        doc, note = (found(account, WORDS[each])[0][1] for each in ("doc", "note"))
        asked = (
            ("docs", "show", doc),
            ("docs", "context", f"{doc}:1"),
            ("docs", "remove", doc),
            ("knowledge", "show", note),
        )
        assert {account(*each, *flags).code for each in asked} == {"DOC_NOT_FOUND", "NOTE_NOT_FOUND"}
    assert people["viewer"]("knowledge", "note", "--summary", "Mine").code == "FORBIDDEN"

    theirs = open_ticket(account, "--account-id", child, subject="The pangolin is lost")
    for flags in ([], ["--account-id", child]):
        assert found(account, "pangolin", *flags) == [("ticket", str(theirs))]

    lanes = {each["category"]: each for each in leads_on(account, "memory", "review")["lanes"]}
    assert lanes.keys() == {"ticket", "note", "doc", "verification", "failure", "landing", "mail"}
    assert (lanes["ticket"]["statuses"], lanes["note"]["newest"][0]["text"]) == ({"open": 2}, "A narwhal needs room")
    assert account.ok("memory", "review", "--since", "1ms")["lanes"] == []


def test_the_index_follows_changes_and_a_hit_says_when_its_source_has_changed(account):
    ticket = with_one_of_each(account)
    assert "changedSince" not in hits(account, "narwhal")[0]
    assert found(account, "You have mail", "--category", "ticket") == []
    do(account, "accept", ticket)
    do(account, "complete", ticket, "--resolution", "Ordered termites")
    assert [(each["status"], each["id"]) for each in hits(account, "termite")] == [("resolved", str(ticket))]
    for _ in range(2):
        latest = account("test", "run").result["taskId"]
    assert found(account, "quokka") == [("failure", latest)]

    account.file("actions/*_Feed.meta.yml").write_text("description: Feeds the tapir.")
    account.git("mv", "decisions/0001-burrows.md", "decisions/0001-burrows.txt")
    account.write("decisions/0002-nests.md", "# Nests\n\nThe kiwi has one.")
    account.write("decisions/old.md", "Größe".encode("latin-1"))
    account.write("decisions/huge.md", "kiwi " * 300_000)
    commit(account, "Change the diet")
    assert [len(found(account, each)) for each in ("capybara", "tapir", "wombat", "kiwi")] == [0, 1, 0, 1]
    assert [hits(account, each)[0]["changedSince"] for each in ("narwhal", "aardvark", "lemur")] == [
        ["feed"],
        ["Feed"],
        ["Feed"],
    ]
    assert "Changed since: feed." in account("recall", "narwhal").stdout

    [(_, note)] = found(account, "narwhal")
    account.ok("knowledge", "correct", note, "--details", "Ask the walrus")
    assert [found(account, "walrus", *flags) for flags in ([], ["--without", f"note:{note}"])] == [[("note", note)], []]
    corrected = leads_on(account, "knowledge", "correct", note, "--summary", "A beluga needs room")
    assert (corrected["components"], corrected["changedSince"], found(account, "narwhal")) == (["feed"], [], [])
    assert leads_on(account, "knowledge", "list", "--component", "FEED", "--ticket", ticket)["total"] == 1
    leads_on(account, "knowledge", "retire", note, "--reason", "It has left")
    assert (found(account, "beluga"), leads_on(account, "knowledge", "list")["total"]) == ([], 0)
    assert account.ok("knowledge", "list", "--retired")["notes"][0]["reason"] == "It has left"
    assert "at least 1 character" in account("knowledge", "note", "--summary", " ").envelope.error.message
    assert account("knowledge", "note", "--summary", "Lost", "--ticket", 2**31 - 1).code == "USAGE"

    before = leads_on(account, "docs", "status")
    assert before["unreadable"] == {
        "decisions/huge.md": "it is larger than 1 MiB",
        "decisions/old.md": "it is not UTF-8 text; save it as that",
    }
    assert leads_on(account, "docs", "reindex") == before
    assert found(account, "termites") == [("ticket", str(ticket))]


def test_any_query_is_text_and_the_answer_fits_its_budget(account):
    subjects = "Steuer für Größe", "消費税の計算が違います", "Налог округляется", "PostInvoice says NEAR(x)", "टैक्स गलत"
    tickets = [("ticket", str(open_ticket(account, subject=each))) for each in subjects]
    for query, expected in zip(["GROSSE fur", "消費税", "налог", '"near(" post*', "टैक्स"], tickets, strict=True):
        assert found(account, query, "--category", "Tickets") == [expected], query
    for query in [
        '"',
        "' OR 1=1; --",
        "a:* & !(b | c)",
        "^-+ {q}:y",
        "\\",
        "%_",
        "🧾",
        "the",
        "zyx " * 5000,
    ]:
        assert found(account, query, "--category", "ticket") == [], query
    nothing = account("recall", "quantum", "marmalade")
    assert (nothing.outcome, nothing.stdout.splitlines()[0]) == ((0, None), "Nothing relevant was found.")
    assert [account("recall", *each).code for each in ([" "], ["x", "--category", "gossip"])] == ["USAGE"] * 2

    for number in range(12):
        padding = 'Ünïcödé "filler" text. ' * 30
        open_ticket(
            account, "--description", f"{padding} The okapi is here. {padding}", subject=f"{number} " + "é" * 150
        )
    for flags in ([], ["--limit", 12], ["--account-id", account.account_id, "--data-mode", "test"]):
        ran = account("recall", "okapi", *flags)
        assert (
            len(ran.stdout.encode())
            <= 2048
            >= len(json.dumps(ran.result, separators=",:", ensure_ascii=False).encode())
        )
        assert {"okapi" in each["text"] for each in ran.result["hits"]} == {True}
    assert account.ok("recall", "okapi", "--limit", 12)["truncated"]
    assert len(hits(account, "okapi", "--limit", 12, "--budget", 9000)) == 12
    assert hits(account, "okapi zebra", "--min-score", 0.9) == []
    leads_on(account, "recall", "okapi", "--data-mode", "test")


def test_the_index_holds_only_masked_text_and_an_erasure_reaches_it(account):
    late, card = f"late{account.account_id}-s3cret", f"pan4111x{account.account_id}"
    pasted = f"password: hunter2hunter, ghp_{'A1' * 18}, and {late}. cardNumber={card}"
    ticket = open_ticket(account, "--description", pasted, subject="Ozymandias Quill cannot reset a password")
    do(account, "note", ticket, "--message", "It is the ibex again")
    account.ok("knowledge", "note", "--summary", f"Ozymandias Quill uses {late}")
    account.ok("docs", "add", account.write("../contacts.md", "Ask Ozymandias Quill about the yak."))
    assert "password: [REDACTED], [REDACTED], and late" in hits(account, "ibex")[0]["text"]
    assert [each in indexed_text(account) for each in ("hunter2", "ghp", late, card)] == [False, False, True, True]

    set_secret(account, "LATE", late)
    schema = {"type": "object", "properties": {"cardNumber": {"type": "string", "sensitive": True}}}
    account.write("components/schemas/new_Customers.json", json.dumps(schema))
    commit(account, "Mark the card")
    assert (found(account, late), found(account, card)) == ([], [])
    assert [each in indexed_text(account) for each in (late, card)] == [False, False]
    assert late not in account("knowledge", "list").stdout

    account.ok("data", "import", "customers", account.write("../one.jsonl", '{"id": "c1", "name": "Ozymandias Quill"}'))
    erased = account.ok("data", "erase", "customers", "c1", "--yes")
    assert (erased["copies"]["search index"], "ozymandia" in indexed_text(account)) == (3, False)
    assert found(account, "Ozymandias") == []
    assert [hits(account, each)[0]["title"] for each in ("ibex", "yak")] == [
        "[ERASED] cannot reset a password",
        "contacts.md",
    ]
    assert "ozymandia" not in indexed_text(account)


def test_mcp_index_search_and_components_use_the_same_search(account):
    ticket = open_ticket(account, subject="The gnu has escaped")
    account.write("components/actions/new_Ask.py", ASKING)
    answer = use(account, "mcp_run_action", actionId="Ask", actionInput={"query": "gnu"})["result"]
    assert ([each["id"] for each in answer["hits"]], answer["total"]) == ([str(ticket)], 1)
    only = use(account, "mcp_index_search", query="escaping gnus", category="ticket")
    assert (only["results"], only["hits"]) == ([], hits(account, "escaping gnus", "--category", "ticket"))
    assert "hits" not in use(account, "mcp_index_search", query="gnu", collection="pens")
