import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from remits_cli import RemitsError
from remits_tickets.contract.values import TicketStatus
from remits_tickets.server.rules.transitions import MOVES, after, legal_moves
from support.backstage import follow, guest, mint, request
from support.landing import client_of
from support.sources import outcomes
from support.tickets import actor, do, kinds, open_ticket, queued, read

RACER = """
import random, sys
from remits_cli import invoke
tickets = sys.argv[1:]
random.Random(sys.stdin.read()).shuffle(tickets)
for ticket in tickets:
    envelope = invoke(["ticket", "accept", "--ticket", ticket])
    assert envelope.ok or envelope.error.code == "TICKET_HELD", envelope.error
    if envelope.ok:
        print(ticket)
"""


def test_a_ticket_goes_through_its_life_and_its_history_only_grows(account):
    ticket = open_ticket(account, "--description", "Line one\n\x1b[2JLine two;", "--priority", "HIGH")
    steps = [
        ("accept", [], "accepted"),
        ("status", ["--status", "In Progress", "--notes", "Looking"], "in_progress"),
        ("progress", ["--summary", "Found it", "--category", "investigation"], "in_progress"),
        ("ask", ["--question", "Round up?", "--to", "ada"], "awaiting_response"),
        ("reply", ["--message", "Yes"], "open"),
        ("accept", [], "accepted"),
        ("release", [], "open"),
        ("accept", ["--assignee", "ada@example.com"], "accepted"),
        ("complete", ["--resolution", "Mended"], "resolved"),
        ("reopen", [], "open"),
    ]
    for verb, flags, status in steps:
        before = read(account, ticket)["history"]
        assert do(account, verb, ticket, *flags).result["status"] == status
        assert read(account, ticket)["history"][:-1] == before
    shown = do(account, "read", ticket).stdout
    assert [
        text for text in ("| Round up?", "| \\x1b[2JLine two;", "high defect", "| Mended") if text not in shown
    ] == []


def test_an_illegal_move_names_the_legal_ones_and_only_the_holder_moves_a_ticket(account):
    ticket, other = open_ticket(account), actor(account, "other")
    refused = do(account, "complete", ticket, "--resolution", "x")
    assert (refused.outcome, "From there: accept, ask." in refused.stderr) == ((3, "ILLEGAL_TRANSITION"), True)
    do(account, "accept", ticket)
    attempts = {"accept": [], "release": [], "lease": [], "complete": ["--resolution", "x"], "ask": ["--question", "x"]}
    assert {do(other, verb, ticket, *flags).code for verb, flags in attempts.items()} == {"TICKET_HELD"}
    assert do(account, "accept", ticket).code == "TICKET_HELD"
    assert do(account, "status", ticket, "--status", "resolved").code == "ILLEGAL_TRANSITION"
    assert kinds(account, ticket) == ["create", "accept"]
    do(account, "status", ticket, "--status", "pending_review")
    assert do(other, "complete", ticket, "--resolution", "Reviewed").result["status"] == "resolved"


@given(st.lists(st.sampled_from(list(MOVES))))
def test_no_status_is_a_dead_end_and_a_refusal_names_the_way_on(moves):
    status = TicketStatus.OPEN
    for move in moves:
        assert legal_moves(status)
        if move in legal_moves(status):
            status = after(status, move)
        else:
            with pytest.raises(RemitsError, match=legal_moves(status)[0]):
                after(status, move)


@pytest.mark.parametrize(("racers", "count"), [(4, 10), pytest.param(20, 200, marks=pytest.mark.slow)])
def test_processes_race_for_tickets_and_each_is_won_once(account, racers, count):
    tickets = [str(open_ticket(account)) for _ in range(count)]

    def race(number):
        env, argv = actor(account, f"racer{number % (racers - 1)}").env, [sys.executable, "-c", RACER, *tickets]
        return subprocess.check_output(argv, input=str(number), env=env, cwd=account.cwd, text=True).split()

    with ThreadPoolExecutor(racers) as pool:
        assert sorted(won for each in pool.map(race, range(racers)) for won in each) == sorted(tickets)


def test_a_reference_id_makes_create_idempotent_within_a_lane(account):
    with ThreadPoolExecutor(4) as pool:
        [ticket] = set(pool.map(lambda _: open_ticket(account, "--reference-id", "mail-1"), range(8)))
    live = open_ticket(account, "--reference-id", "mail-1", "--data-mode", "prod")
    assert (queued(account), queued(account, "--data-mode", "prod")) == ([ticket], [live])
    wrong_lane = do(account, "accept", live)
    assert (wrong_lane.code, follow(account, wrong_lane).result["status"]) == ("TICKET_NOT_FOUND", "open")


def test_a_clients_ticket_is_in_its_implementers_queue_and_in_no_strangers(account):
    client, sibling = client_of(account), client_of(account, "Sibling")
    ticket = open_ticket(account, "--account-id", client)
    assert read(account, ticket)["implementationAccountId"] == account.account_id
    assert [queued(account, "--account-id", each) for each in (account.account_id, client, sibling)] == [
        [ticket],
        [ticket],
        [],
    ]
    outsider = guest(account, mint(account, sibling)).with_env(REMITS_ACCOUNT_ID=sibling)
    assert do(outsider, "read", ticket).code == do(outsider, "note", ticket, "--message", "x").code == "FORBIDDEN"
    assert (
        outsider("ticket", "create", "--subject", "x", "--type", "task", "--implementation-account-id", client).code
        == "FORBIDDEN"
    )


def test_the_queue_filters_sorts_and_says_when_it_is_cut(account):
    low, high, plain, done = (
        open_ticket(account, "--priority", each, subject=f"100% {each}") for each in ("low", "high", "medium", "low")
    )
    do(
        account,
        "planning",
        low,
        "--workstream",
        "Tax",
        "--board-stage",
        "next",
        "--planned-in",
        "Q1",
        "--rank",
        1,
        "--size",
        "S",
    )
    do(account, "tag", low, "--tags", "Rundung, größe;RUNDUNG")
    do(account, "ask", high, "--question", "Which?")
    do(account, "assign", plain, "--assignee", "ada@example.com")
    do(account, "accept", done)
    do(account, "complete", done, "--resolution", "x")
    expected = {
        (): [high, plain, low],
        ("--sort-by", "rank"): [low, high, plain],
        ("--sort-by", "created"): [plain, high, low],
        ("--status", "resolved,awaiting-response"): [high, done],
        ("--awaiting-response",): [high],
        ("--unrouted", "--unassigned"): [low],
        ("--workstream", "tax", "--board-stage", "next", "--planned-in", "q1"): [low],
        ("--search", "größe"): [low],
        ("--search", "0% H"): [high],
        ("--search", "_"): [],
        ("--min-runs", "1"): [],
    }
    assert {flags: queued(account, *flags) for flags in expected} == expected
    assert account.ok("ticket", "queue", "--limit", 2).items() >= {"total": 3, "truncated": True}.items()
    assert read(account, low)["tags"] == ["Rundung", "größe"]


def test_details_are_kept_and_bad_ones_are_named(account):
    ticket = open_ticket(account)
    do(account, "field", ticket, "--key", "region", "--value", "EU")
    do(account, "participant", ticket, "--email", "Ada@example.com", "--role", "requester")
    do(account, "artifact", ticket, "--type", "link", "--label", "Run", "--url", "https://example.com/1")
    do(
        account,
        "artifact",
        ticket,
        "--type",
        "screenshot",
        "--label",
        "Page",
        "--file",
        account.write("page.png", b"\x89PNG\x00"),
    )
    found = read(account, ticket)
    assert (found["fields"], found["participants"]) == ({"region": "EU"}, {"ada@example.com": "requester"})
    assert [(each["filename"], each["contentType"], each["size"]) for each in found["attachments"]] == [
        ("page.png", "image/png", 5)
    ]
    bad = [
        ("planning",),
        ("participant", "--email", "nobody"),
        ("note", "--message", " "),
        ("artifact", "--type", "t", "--label", "l"),
    ]
    assert {do(account, verb, ticket, *flags).outcome for verb, *flags in bad} == {(2, "USAGE")}
    assert "defect" in account("ticket", "create", "--subject", "x", "--type", "bug").stderr


def test_reclaim_previews_until_it_is_applied(account):
    ticket = open_ticket(account)
    do(actor(account, "gone"), "accept", ticket)
    assert account.ok("ticket", "reclaim")["total"] == 0
    preview = account("ticket", "reclaim", "--stale-hours", 0)
    assert (preview.result["total"], read(account, ticket)["status"]) == (1, "accepted")
    assert follow(account, preview).result["applied"]
    assert do(account, "accept", ticket).envelope.ok


def test_a_component_can_open_a_ticket(account):
    body = 'ctx.report(id=ctx.call("ticket", subject="Late", type="incident", reference_id="late")["ticketId"])'
    assert [outcomes(account, opens=body)["opens"]["report"]["id"] for _ in range(2)] == queued(account) * 2


def test_an_answer_that_names_its_question_never_answers_a_later_one(account):
    ticket, asked = open_ticket(account), []
    for question in ("Round up?", "Delete them all?"):
        do(account, "answer", ticket, "--message", "Go on")
        account.ok("ticket", "ask", "--ticket", ticket, "--question", question)
        asked.append(read(account, ticket)["asking"]["number"])
    assert [do(account, "answer", ticket, "--message", "Yes", "--asked", each).code for each in asked] == [
        "QUESTION_CLOSED",
        None,
    ]


def test_an_attachment_is_chosen_by_its_index(account):
    ticket = open_ticket(account)
    for text in ("before", "after"):
        do(account, "artifact", ticket, "--type", "log", "--label", text, "--file", account.write("../run.log", text))
    saved = account.cwd.parent / "saved.log"
    assert do(account, "attachment", ticket, "--index", 2, "--output", saved).outcome == (2, "ATTACHMENT_NOT_FOUND")
    do(account, "attachment", ticket, "--index", 1, "--output", saved)
    assert saved.read_text() == "after"


def test_only_an_agent_can_leave_and_only_a_living_run_can_report(account):
    assert actor(account, "stranger")("agent", "release").outcome == (3, "NOT_REGISTERED")
    report = {"ticketId": open_ticket(account), "runId": "over"}
    answer = request(account, "tickets/agents/worker", report, repoAccountId=account.account_id)
    assert answer.json()["error"]["code"] == "RUN_ENDED"
