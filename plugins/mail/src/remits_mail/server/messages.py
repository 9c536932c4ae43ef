"""Sending mail, and reading it."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, Select, select, true, update

from remits_cli import Code, NextAction, counts
from remits_cli.text import clip, printable
from remits_mail import contract
from remits_mail.codes import MailCode
from remits_mail.contract import (
    MOST_RECIPIENTS,
    InboxQuery,
    LetterRef,
    Letters,
    LetterSearch,
    LetterView,
    MailStatus,
    NewLetter,
    NewMailbox,
)
from remits_mail.server import workers
from remits_mail.server.addresses import Directory, own_addresses, ticket_of
from remits_mail.server.tables import Letter, LetterCopy, Mailbox
from remits_platform.contract import PlatformCode
from remits_platform.server.calls import Call
from remits_platform.server.database import now
from remits_platform.server.routing import Routes
from remits_tickets.server.api import Reservations, identity, lock_tickets, reservation_view

MOST_READ = 100
LISTED_CHARACTERS = 300

routes = Routes()


@routes.serve(contract.STATUS)
def status(call: Call, _: None) -> MailStatus:
    """The caller's addresses, unread mail and reservations."""
    own, held = own_addresses(call), Reservations(call, call.account_id).standing()
    return MailStatus(
        addresses=own,
        unread=call.db.count(Letter.id.in_(_inbox(call, own, unread_only=True))),
        reservations=[reservation_view(each) for each in held if each.holder == identity(call)],
        others=[name for name, addresses in Directory(call).known.items() if not set(addresses) <= set(own)],
    )


@routes.serve(contract.REGISTER)
def register(call: Call, request: NewMailbox) -> MailStatus:
    """Give the caller a name, and the mail of some roles."""
    if call.principal.subject:
        raise PlatformCode.FORBIDDEN(f"A worker's address is {call.principal.subject}, and it can have no other.")
    if ticket_of(request.name):
        raise Code.USAGE(f"{request.name!r} is how a ticket's worker is named.", fix="Choose another --name.")
    lock_tickets(call, call.account_id)
    box = call.db.get(Mailbox, call.row_scope | {"name": request.name})
    if box and box.user_id != call.principal.user_id:
        raise MailCode.MAILBOX_TAKEN(f"{box.holder} is called {box.name} here.", fix="Choose another --name.")
    owner = {"user_id": call.principal.user_id, "holder": identity(call), "used_at": now()}
    call.db.merge(Mailbox(**call.row_scope, **owner, name=request.name, roles=request.roles))
    return status(call, None)


@routes.serve(contract.SEND, subject=NewLetter.token_subject)
def send(call: Call, request: NewLetter) -> LetterView:
    """Put a message in its recipients' inboxes, and resume those of them that are workers."""
    lock_tickets(call, call.account_id)
    db, own, earlier = call.db, own_addresses(call), _letter(call, request.reply_to) if request.reply_to else None
    directory = Directory(call)
    to = [address for each in request.to for address in directory.resolve(each)]
    if earlier:
        to += earlier.to if earlier.sender in own else [earlier.sender]
    if not 0 < len(to := list(dict.fromkeys(to))) <= MOST_RECIPIENTS:
        raise Code.USAGE(f"A message needs --to or --reply-to, and goes to {MOST_RECIPIENTS} recipients at most.")
    subject = request.subject or (earlier.subject if earlier else clip(printable(" ".join(request.body.split())), 80))
    letter = Letter(
        **call.row_scope, thread_id=0, sender=own[0], author=identity(call), to=to, subject=subject, body=request.body
    )
    db.add(letter)
    db.flush()
    letter.thread_id = earlier.thread_id if earlier else letter.id
    db.add_all(LetterCopy(**call.row_scope, message_id=letter.id, address=each) for each in to)
    db.execute(update(Mailbox).filter_by(**call.row_scope, name=own[0]).values(used_at=now()))
    for ticket_id in filter(None, map(ticket_of, to)):
        workers.tell(call, ticket_id, letter)
    return _view(letter)


@routes.serve(contract.INBOX)
def inbox(call: Call, query: InboxQuery) -> Letters:
    """The caller's mail, the newest first."""
    return _listed(call, [Letter.id.in_(_inbox(call, own_addresses(call), query.unread_only))], query.limit)


@routes.serve(contract.SEARCH)
def search(call: Call, request: LetterSearch) -> Letters:
    """The account's mail, the newest first."""
    text = Letter.sender + " " + Letter.subject + " " + Letter.body
    words = (text.icontains(word, autoescape=True) for word in (request.query or "").split())
    here = Letter.account_id == call.account_id, Letter.data_mode == call.world.data_mode
    return _listed(call, [*here, *words], request.limit, request.offset)


@routes.serve(contract.READ)
def read(call: Call, request: LetterRef) -> Letters:
    """Whole messages, the oldest first. The caller's own then count as read."""
    db, own = call.db, own_addresses(call)
    if request.message_id:
        wanted, order = Letter.thread_id == _letter(call, request.message_id).thread_id, Letter.id.desc()
    else:
        wanted, order = Letter.id.in_(_inbox(call, own, unread_only=True)), Letter.id.asc()
    found = sorted(db.scalars(select(Letter).where(wanted).order_by(order).limit(MOST_READ)), key=lambda each: each.id)
    unread, total = _unread(call, found), db.total(found, MOST_READ, wanted)
    views = [_view(each, unread=each.id in unread) for each in found]
    if unread:
        call.allow_writes()
        theirs = LetterCopy.message_id.in_(unread), LetterCopy.address.in_(own)
        call.db.execute(update(LetterCopy).where(*theirs).values(unread=False))
        workers.note_read(call)
    return Letters(messages=views, **counts(views, total))


def _inbox(call: Call, addresses: Sequence[str], unread_only: bool) -> Select[int]:
    theirs = select(LetterCopy.message_id).filter_by(**call.row_scope).where(LetterCopy.address.in_(addresses))
    return theirs.where(LetterCopy.unread == true()) if unread_only else theirs


def _unread(call: Call, letters: Sequence[Letter]) -> set[int]:
    among = LetterCopy.message_id.in_([each.id for each in letters])
    return set(call.db.scalars(_inbox(call, own_addresses(call), unread_only=True).where(among))) if letters else set()


def _letter(call: Call, message_id: int) -> Letter:
    if letter := call.db.scalar(select(Letter).filter_by(**call.row_scope, id=message_id)):
        return letter
    raise MailCode.MAIL_NOT_FOUND(
        f"There is no message {message_id} in {call.world.data_mode} mode.",
        NextAction.of("See the account's mail", "mail", "search"),
    )


def _listed(call: Call, conditions: Sequence[ColumnElement[bool]], limit: int, offset: int = 0) -> Letters:
    found = call.db.scalars(
        select(Letter).where(*conditions).order_by(Letter.sent_at.desc()).offset(offset).limit(limit)
    ).all()
    total = call.db.count(*conditions) if offset else call.db.total(found, limit, *conditions)
    unread = _unread(call, found)
    views = [_view(each, unread=each.id in unread, most=LISTED_CHARACTERS) for each in found]
    return Letters(messages=views, **counts(views, total, offset))


def _view(letter: Letter, *, unread: bool = False, most: int | None = None) -> LetterView:
    return LetterView(
        message_id=letter.id,
        thread_id=letter.thread_id,
        sender=letter.sender,
        author=letter.author,
        to=letter.to,
        subject=letter.subject,
        body=clip(letter.body, most) if most else letter.body,
        sent_at=letter.sent_at,
        unread=unread,
    )
