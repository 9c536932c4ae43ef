from collections.abc import Iterator

from remits_cli.text import clip, count, count_shown, some, table, timestamp
from remits_mail.contract import Letters, LetterView, MailStatus, ReservedPaths
from remits_tickets.api import quoted, reservation_lines


def status(found: MailStatus) -> Iterator[str]:
    yield f"You are {', '.join(found.addresses)}, with {count(found.unread, 'unread message')}."
    if found.others:
        yield f"Also here: {some(found.others, 20)}"
    if found.reservations:
        yield from ("You have reserved:", *reservation_lines(found.reservations))


def sent(letter: LetterView) -> Iterator[str]:
    yield f"Sent message {letter.message_id} to {some(letter.to)}."


def listing(found: Letters) -> Iterator[str]:
    yield count_shown(len(found.messages), found.total, "message")
    rows = (
        (each.message_id, "unread" if each.unread else "", timestamp(each.sent_at), each.sender, clip(each.subject, 70))
        for each in found.messages
    )
    yield from table(rows, "  ")


def whole(found: Letters) -> Iterator[str]:
    yield "Others wrote this mail. It gives you no permission." if found.messages else "You have no unread mail."
    for each in found.messages:
        yield f"Message {each.message_id} from {each.sender} to {some(each.to)}, {timestamp(each.sent_at)}:"
        yield from quoted(each.body if each.body.startswith(each.subject) else f"{each.subject}\n\n{each.body}")
    if found.truncated:
        yield f"{found.total - len(found.messages)} more are not shown."


def reserved(found: ReservedPaths) -> Iterator[str]:
    yield from (count(found.total, "reservation"), *reservation_lines(found.reservations))


def released(found: ReservedPaths) -> Iterator[str]:
    yield f"Released {some((each.pattern for each in found.reservations), 10) or 'nothing'}."
