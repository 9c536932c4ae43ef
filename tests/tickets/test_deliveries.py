import email.policy
import json
import socket

import pytest
from aiosmtpd.controller import Controller

from support.backstage import eventually
from support.tickets import do, open_ticket


class Mailbox(list):
    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        if "nobody@example.com" in envelope.rcpt_tos:
            return "550 No such user"
        self.append((envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=email.policy.default)))
        return "250 OK"


@pytest.fixture
def mailing(cli):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = Controller(mailbox := Mailbox(), hostname="127.0.0.1", port=port)
    server.start()
    smtp = {"adapter": "smtp", "host": "127.0.0.1", "port": port, "sender": "help@example.com", "security": "none"}
    cli.write(str(cli.state / "platform/settings.json"), json.dumps({"notifications": {"email": smtp}}))
    cli.ok("init", "acme", "--empty")
    yield cli.at("acme"), mailbox
    server.stop()


def outbox(user, ticket):
    return do(user, "deliveries", ticket).result["deliveries"]


def settled(user, ticket):
    return eventually(
        lambda: (
            (statuses := [each["status"] for each in outbox(user, ticket)]) and "queued" not in statuses and statuses
        )
    )


def test_mail_is_really_sent_once_in_prod_and_captured_in_test(mailing):
    repo, mailbox = mailing
    for mode, status in (("test", "captured"), ("prod", "delivered")):
        user = repo.with_env(REMITS_DATA_MODE=mode)
        ticket = open_ticket(user)
        do(
            user,
            "message",
            ticket,
            "--message",
            "Größe is mended.\n.\n",
            "--to",
            "ada@example.com",
            "--subject",
            "Done\nBcc: eve@example.com",
        )
        do(user, "note", ticket, "--message", "INTERNAL")
        assert len({do(user, "deliver", ticket).result["deliveryId"] for _ in range(3)}) == 1
        assert settled(user, ticket) == [status]
    [(recipients, message)] = mailbox
    assert (recipients, message["Bcc"], message.get_content().splitlines()) == (
        ["ada@example.com"],
        None,
        ["Größe is mended.", "."],
    )
    do(user, "deliver", ticket, "--to", "nobody@example.com")
    assert settled(user, ticket) == ["delivered", "failed"]
    assert "No such user" in outbox(user, ticket)[1]["reason"]


def test_without_an_adapter_a_delivery_waits_and_never_holds_a_note(account):
    ticket = open_ticket(account, "--description", "INTERNAL")
    assert do(account, "deliver", ticket).code == "NOTHING_TO_DELIVER"
    do(account, "participant", ticket, "--email", "ada@example.com", "--role", "requester")
    do(account, "message", ticket, "--message", "On it")
    do(account, "accept", ticket, "--notes", "INTERNAL")
    do(account, "complete", ticket, "--resolution", "Mended", "--notes", "INTERNAL")
    do(account, "note", ticket, "--message", "INTERNAL")
    first, second, _ = (
        do(account, "deliver", ticket, "--template", each).result["deliveryId"]
        for each in ("message", "resolution", "status")
    )
    assert [each["body"] for each in outbox(account, ticket)] == [
        "On it",
        "Mended",
        f"Ticket {ticket} is now resolved.",
    ]
    assert do(account, "delivered", open_ticket(account), "--delivery-id", first).outcome == (2, "DELIVERY_NOT_FOUND")
    do(account, "delivered", ticket, "--delivery-id", first)
    do(account, "delivery-failed", ticket, "--delivery-id", second, "--reason", "Bounced")
    assert [each["status"] for each in outbox(account, ticket)] == ["delivered", "failed", "queued"]
    assert do(account, "delivery-failed", ticket, "--delivery-id", first, "--reason", "x").code == "DELIVERY_SETTLED"
    assert do(account, "deliver", ticket, "--template", "resolution").result["delivery"]["status"] == "queued"
    keyed = {
        do(account, "deliver", ticket, "--channel", "sms", "--subject", each, "--idempotency-key", "k").result[
            "deliveryId"
        ]
        for each in "ab"
    }
    assert len(keyed) == do(account, "deliveries", ticket, "--channel", "sms").result["total"] == 1


def test_an_operators_notification_goes_by_the_same_channel(mailing):
    repo, mailbox = mailing[0].with_env(REMITS_DATA_MODE="prod"), mailing[1]
    queued = repo.ok("notify", "send", "Import done", "--to", "ada@example.com", "--context", '{"rows": 3}')
    assert repo.ok("notify", "wait", queued["eventId"])["status"] == "sent"
    [(to, message)] = mailbox
    assert (to, message["Subject"], "rows: 3" in message.get_content()) == (["ada@example.com"], "Import done", True)
    unsent = repo("notify", "wait", repo.ok("notify", "send", "To nobody")["eventId"])
    assert (unsent.result["error"].partition(":")[0], "recipient" in unsent.stderr) == ("NOT_SENT", True)
