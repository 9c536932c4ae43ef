import click

from remits_cli import App, Effect, command, poll
from remits_cli.fields import MAX_ID
from remits_cli.options import given, limit, offset
from remits_cli.text import parts_of
from remits_mail import contract, render
from remits_mail.commands.paths import own_ticket, wait_option
from remits_mail.contract import (
    InboxQuery,
    LetterRef,
    Letters,
    LetterSearch,
    LetterView,
    MailStatus,
    NewLetter,
    NewMailbox,
)

_NUMBER = click.IntRange(1, MAX_ID)


@command(effect=Effect.READ, render=render.status)
def status(app: App) -> MailStatus:
    """Show your addresses, how much mail is unread, what you have reserved, and who else is here."""
    found = app.client.call(contract.STATUS, None)
    app.suggest(*(("Read it", "mail", "read") if found.unread else ("See who holds which paths", "mail", "locks")))
    return found


@command(render=render.status, examples=["--name ada --roles reviewer"])
@click.option("--name", metavar="NAME", help="The name that others write to (default: your actor).")
@click.option("--roles", metavar="A,B", help="Also get the mail of these roles.")
def register(app: App, name: str | None, roles: str | None) -> MailStatus:
    """Give this session a name of its own. A later session of yours takes the name over, with its mail."""
    found = app.client.call(
        contract.REGISTER, NewMailbox(name=name or str(app.claim.actor), roles=parts_of(roles or ""))
    )
    app.suggest("See your mail", "mail", "inbox")
    return found


@command(render=render.sent, examples=["--to ticket:7 --body 'May I have money.py?'", "--reply-to 3 --body Done"])
@click.option("--to", multiple=True, metavar="A,B", help="A name, `role:NAME`, `ticket:N` for its worker, or an email.")
@click.option("--subject", metavar="TEXT", help="One line (default: the thread's, or the beginning of the body).")
@click.option("--body", required=True, metavar="TEXT", help="The message.")
@click.option("--reply-to", type=_NUMBER, metavar="ID", help="Add to this message's thread, and write to its sender.")
def send(app: App, to: tuple[str, ...], subject: str | None, body: str, reply_to: int | None) -> LetterView:
    """Write to agents or people of this account. It never leaves the platform, and all in the account can read it."""
    letter = NewLetter(ticket_id=own_ticket(app), to=parts_of(*to), subject=subject, body=body, reply_to=reply_to)
    sent = app.client.call(contract.SEND, letter)
    app.suggest("Look for an answer, or --wait for one", "mail", "inbox")
    return sent


@command(effect=Effect.READ, render=render.listing, examples=["--wait 60"])
@wait_option("unread mail")
@click.option("--all", "everything", is_flag=True, help="Also list what you have read.")
@limit(20)
def inbox(app: App, wait: float, everything: bool, limit: int) -> Letters:
    """List your unread mail, the newest first. It stays unread."""
    for _ in poll(wait, 0.5):
        found = app.client.call(contract.INBOX, InboxQuery(unread_only=not everything, limit=limit))
        if has_unread := any(each.unread for each in found.messages):
            break
    app.suggest(*(("Read it", "mail", "read") if has_unread else ("See who is here", "mail", "status")))
    return found


@command(effect=Effect.READ, render=render.whole, examples=["3"])
@click.argument("message_id", type=_NUMBER, required=False, metavar="[ID]")
def read(app: App, message_id: int | None) -> Letters:
    """Show your unread mail, or a message with its whole thread. Yours then count as read."""
    found = app.client.call(contract.READ, LetterRef(message_id=message_id))
    app.suggest("See what is left", "mail", "inbox")
    return found


@command(effect=Effect.READ, render=render.listing, examples=["money.py"])
@click.argument("query", required=False, metavar="[TEXT]")
@limit(20)
@offset
def search(app: App, **fields: object) -> Letters:
    """List the account's messages, the newest first: all, or those with each of these words."""
    found = app.client.call(contract.SEARCH, LetterSearch.model_validate(given(fields)))
    if found.messages:
        app.suggest("Read the newest", "mail", "read", found.messages[0].message_id)
    else:
        app.suggest("See who is here", "mail", "status")
    return found


COMMANDS = (status, register, send, inbox, read, search)
