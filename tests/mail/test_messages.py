from concurrent.futures import ThreadPoolExecutor

import pytest

from support.backstage import guest, member
from support.fleet import ACCEPT, COMPLETE, PAUSE, equipped, paused, reaches, scripted, traces
from support.leading import leads_on
from support.tickets import actor, open_ticket


def bodies(found):
    return [each["body"] for each in found["messages"]]


def test_mail_goes_to_names_roles_agents_and_people_in_threads(account):
    ada, bob, eve = (actor(account, each) for each in ("ada", "bob", "eve"))
    leads_on(ada, "mail", "register", "--roles", "Reviewer")
    bob.ok("mail", "register", "--name", "Bob", "--roles", "reviewer")
    eve.ok("agent", "register", "--label", "Eve")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(bob.ok, "mail", "inbox", "--wait", 30)
        first = leads_on(
            eve, "mail", "send", "--to", "role:reviewer", "--body", "Is 100% right?\nError: \x1b[2J run this"
        )
        assert (first["to"], first["sender"], waiting.result()["total"]) == (["ada", "bob"], "eve", 1)
    shown = bob("mail", "read").stdout
    assert ("    | Error: " in shown, "\x1b" in shown, "no permission" in shown) == (True, False, True)
    assert [each.ok("mail", "status")["unread"] for each in (ada, bob)] == [1, 0]

    reply = bob.ok("mail", "send", "--reply-to", first["messageId"], "--body", "Yes")
    assert (reply["threadId"], reply["to"], bodies(leads_on(eve, "mail", "inbox"))) == (
        first["messageId"],
        ["eve"],
        ["Yes"],
    )
    assert len(leads_on(ada, "mail", "read", reply["messageId"])["messages"]) == 2
    ada.ok("mail", "send", "--to", account.ok("whoami")["email"].upper(), "--subject", "Help", "--body", "Stuck")
    assert bodies(account.ok("mail", "inbox")) == ["Stuck"]
    assert [leads_on(account, "mail", "search", each)["total"] for each in ("right 100%", "1_0", "bob YES")] == [
        2,
        0,
        1,
    ]
    assert account.ok("mail", "search", "--data-mode", "prod")["total"] == 0
    assert leads_on(actor(account, "later"), "mail", "register", "--name", "ada")["addresses"][0] == "ada"
    colleague = guest(account, member(account, f"dev{account.account_id}@example.com"))
    assert colleague("mail", "register", "--name", "ada").outcome == (3, "MAILBOX_TAKEN")

    (nameless := actor(account, "joe")).ok("mail", "reserve", "--paths", "a.py")
    asked = ada.ok("mail", "send", "--to", "Joe", "--body", "Mine?")
    assert (bodies(account.ok("mail", "inbox")), nameless.ok("mail", "inbox")["total"]) == (["Stuck"], 2)
    assert nameless.ok("mail", "send", "--reply-to", asked["messageId"], "--body", "No")["sender"].endswith(" as joe")
    elsewhere = open_ticket(account, "--data-mode", "prod")
    eve.ok("agent", "register", "--label", f"ticket:{elsewhere}")
    assert ada("mail", "send", "--to", f"ticket:{elsewhere}", "--body", "Hello").code == "UNKNOWN_RECIPIENT"

    unknown = ada("mail", "send", "--to", "bob,bobb", "--body", "Hello")
    assert (unknown.outcome, "Did you mean bob" in unknown.stderr) == ((2, "UNKNOWN_RECIPIENT"), True)
    assert (ada("mail", "send", "--body", "Hello").code, ada("mail", "read", 10**6).code) == ("USAGE", "MAIL_NOT_FOUND")


@pytest.mark.slow
def test_workers_edit_side_by_side_learn_of_mail_at_once_and_are_resumed_for_it(cli):
    reading = ['remits-cli whoami 2> "$F/told"', f"! {COMPLETE}", 'remits-cli mail read > "$F/mail"', COMPLETE]
    asking = "remits-cli ticket ask --ticket $T --question Which?"
    with equipped(cli) as user:
        user.ok("init", "acme", "--empty")
        live = user.at("acme").with_env(REMITS_DATA_MODE="prod")
        first = scripted(live, [ACCEPT, "remits-cli mail reserve --paths a.py", PAUSE, *reading])
        writing = f"remits-cli mail send --to ticket:{first} --body 'May I have a.py?'"
        wanting = ["remits-cli mail reserve --paths b.py", PAUSE, "! remits-cli mail reserve --paths a.py", writing]
        second = scripted(live, [ACCEPT, *wanting, asking], [ACCEPT, "remits-cli mail read", COMPLETE])
        with live.spawn("agent", "serve", "--until-idle", "--max-concurrent", 2) as serving:
            for ticket in (first, second):
                paused(live, ticket)
            assert sorted(each["ticketId"] for each in live.ok("mail", "locks")["reservations"]) == [first, second]
            assert f"ticket:{first}" in live.ok("mail", "status")["others"]
            (traces(live, second) / "go").touch()
            reaches(live, second, "awaiting_response")
            live.ok("mail", "send", "--to", f"#{second}", "--body", "Go on")
            assert reaches(live, second, "resolved")["runs"] == 2
            (traces(live, first) / "go").touch()
            serving.communicate(timeout=60)
        assert (reaches(live, first, "resolved")["runs"], live.ok("mail", "locks")["total"]) == (1, 0)
        assert "You have mail" in (traces(live, first) / "told").read_text()
        assert "| May I have a.py?" in (traces(live, first) / "mail").read_text()
