"""`ticket submit`, `diff`, `checkout` and `review`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import click

from remits_cli import App, Code, Effect, RemitsError, command
from remits_cli.fields import MAX_ID
from remits_cli.options import Decorator
from remits_cli.text import some
from remits_review import render
from remits_review.codes import ReviewCode
from remits_review.contract import (
    FETCH,
    REVIEW,
    SUBMIT,
    ChangeRef,
    ChangeSubmission,
    Decision,
    Review,
    StoredChange,
    TicketWithChange,
)
from remits_review.repository import Repository
from remits_tickets.api import ticket_option
from remits_tickets.contract import READ, ChangeState, TicketDetail, TicketRef, TicketStatus

SEEN = "reviews.json"
MOST_REMEMBERED = 500
_BINARY = re.compile(r"^GIT binary patch\n.*?(?=^diff --git |\Z)", re.MULTILINE | re.DOTALL)
_INDEX = re.compile(r"^index [0-9a-f]{40,}\.\.[0-9a-f]{40,}.*\n", re.MULTILINE)


class ShownChange(TicketWithChange):
    diff: str


class CheckedOut(TicketWithChange):
    branch: str
    conflicts: list[str] = []
    """Where the changes that it starts from disagree. These files have conflict markers."""


def _change_option(default: str) -> Decorator:
    return click.option(
        "--change",
        "number",
        type=click.IntRange(1, MAX_ID),
        metavar="N",
        help=f"Which of the ticket's changes (default: {default}).",
    )


def render_diff(result: ShownChange) -> Iterator[str]:
    yield from render.standing(result)
    yield from ("", *result.diff.removesuffix("\n").split("\n"))


def render_checkout(result: CheckedOut) -> Iterator[str]:
    yield from render.standing(result)
    yield f"This checkout is now on the branch {result.branch}."
    if result.conflicts:
        yield f"These have conflict markers: {some(result.conflicts, 20)}"


@command(render=render.standing, terminal=True)
@ticket_option()
@click.option("--any-branch", is_flag=True, help="If this checkout has no change, take its newest branch that has one.")
@click.option("--allow-empty", is_flag=True, help="If this checkout has no change, withdraw the ticket's.")
def submit(app: App, ticket_id: int, any_branch: bool, allow_empty: bool) -> TicketWithChange:
    """Store this checkout's commits since trunk, and all that is uncommitted and not ignored, as the ticket's change.

    A worker's are stored when its turn ends. `ticket complete` then sends the ticket to review.
    """
    ticket = app.client.call(READ, TicketRef(ticket_id=ticket_id))
    repository = Repository(app, ticket.implementation_account_id)
    here = repository.change()
    change = here or (repository.change_on_a_branch() if any_branch else None)
    if not (change or allow_empty):
        raise ReviewCode.NO_CHANGE("This checkout does not differ from trunk.")
    unproven = bool(change) and (not here or _has_unproven_edits(app, ticket))
    stored = app.client.call(SUBMIT, ChangeSubmission(ticket_id=ticket_id, change=change, has_unproven_edits=unproven))
    if change:
        repository.mark_stored(change.head)
    app.suggest("See where the ticket stands", "ticket", "read", "--ticket", ticket_id)
    return stored


@command(effect=Effect.READ, render=render_diff)
@ticket_option()
@_change_option("the latest")
def diff(app: App, ticket_id: int, number: int | None) -> ShownChange:
    """Show a ticket's change as a diff, with its verification. It needs no checkout."""
    stored = _fetch(app, ticket_id, number)
    text = _INDEX.sub("", _BINARY.sub("(binary)\n", stored.content.patch.decode(errors="replace")))
    return ShownChange(**_without_content(stored), diff=text)


@command(effect=Effect.READ, render=render_checkout, attended=True, terminal=True)
@ticket_option()
@_change_option("the latest")
def checkout(app: App, ticket_id: int, number: int | None) -> CheckedOut:
    """Switch this checkout to a branch that has a ticket's change, to try it or to go on with it.

    For a workload's stage that has none yet, the branch has the changes of the stages before it.
    """
    app.suggest("Run its tests", "test", "run", "--data-mode", "test")
    ticket = app.client.call(READ, TicketRef(ticket_id=ticket_id))
    if ticket.earlier_changes and not number:
        return _check_out_start(app, ticket)
    stored = _fetch(app, ticket_id, number)
    assert stored.change
    repository, branch = Repository(app, stored.repo_account_id), f"ticket-{ticket_id}-change-{stored.change.number}"
    repository.receive(stored.change, stored.content, repository.fetch_trunk()[1])
    git = repository.checkout.git
    if git.commit(f"refs/heads/{branch}") is None:
        git.run("switch", "--quiet", "--create", branch, stored.change.head)
    elif git.optional("merge-base", "--is-ancestor", stored.change.head, f"refs/heads/{branch}") is None:
        raise Code.GIT_FAILED(f"The branch {branch} exists, and lacks this change.", fix="Rename or delete it.")
    else:
        git.run("switch", "--quiet", branch)
    return CheckedOut(**_without_content(stored), branch=branch)


@command(render=render.standing, examples=["--ticket 1 --approve", "--ticket 1 --request-changes 'Round half up'"])
@ticket_option()
@click.option("--approve", is_flag=True, help="Let this exact change land.")
@click.option("--request-changes", metavar="TEXT", help="Send it back with this, which resumes its worker.")
@click.option("--discard", metavar="REASON", help="Give the change up, so that the ticket can be completed without it.")
@_change_option("the one that you last looked at, or else the latest")
def review(
    app: App, ticket_id: int, approve: bool, request_changes: str | None, discard: str | None, number: int | None
) -> TicketWithChange:
    """Decide on a ticket's change. It is refused if a newer change has taken its place. No worker may."""
    chosen = {Decision.APPROVE: approve or None, Decision.REQUEST_CHANGES: request_changes, Decision.DISCARD: discard}
    if len(decisions := [each for each in chosen if chosen[each] is not None]) != 1:
        raise Code.USAGE("Give one of --approve, --request-changes and --discard.")
    number = number or app.home.read(SEEN).get(_key(app, ticket_id))
    message = discard if request_changes is None else request_changes
    reviewed = app.client.call(
        REVIEW, Review(ticket_id=ticket_id, number=number, decision=decisions[0], message=message)
    )
    _remember(app, ticket_id, None)
    app.suggest(
        *(("Land it", "ticket", "land") if approve else ("See where it stands", "ticket", "read")),
        "--ticket",
        ticket_id,
    )
    return reviewed


def _check_out_start(app: App, ticket: TicketDetail) -> CheckedOut:
    """The latest come first, since they mostly have the others among their commits."""
    repository, branch = Repository(app, ticket.implementation_account_id), f"ticket-{ticket.ticket_id}"
    git, trunk, conflicts = repository.checkout.git, repository.fetch_trunk()[1], []
    if git.text("status", "--porcelain", "--untracked-files=no"):
        raise Code.GIT_FAILED("This checkout has uncommitted edits.", fix="Commit or stash them first.")
    is_new = git.commit(f"refs/heads/{branch}") is None
    git.run("switch", "--quiet", *(["--create", branch, trunk] if is_new else [branch]))
    for each in reversed(ticket.earlier_changes):
        if not repository.has(each.head):
            stored = app.client.call(FETCH, ChangeRef(ticket_id=each.ticket_id, number=each.number))
            assert stored.change
            repository.receive(stored.change, stored.content, trunk)
            conflicts += repository.merge(stored.change.head, f"Merge ticket {each.ticket_id}")
    if is_new:  # These merges can be made again, so they keep no clone from being removed.
        repository.mark_stored(git.text("rev-parse", "HEAD"))
    facts = dict(ticket) | {"repo_account_id": ticket.implementation_account_id, "change": None}
    return CheckedOut.model_validate(facts | {"branch": branch, "conflicts": sorted(set(conflicts))})


def _fetch(app: App, ticket_id: int, number: int | None) -> StoredChange:
    stored = app.client.call(FETCH, ChangeRef(ticket_id=ticket_id, number=number))
    assert stored.change
    if not app.cwd.resolve().is_relative_to(app.home.root.resolve()):  # Nobody sees what goes into a worker's clone.
        _remember(app, ticket_id, stored.change.number)
    if stored.change.state is ChangeState.PENDING and stored.status is TicketStatus.PENDING_REVIEW:
        app.suggest(
            "Approve it", "ticket", "review", "--ticket", ticket_id, "--change", stored.change.number, "--approve"
        )
    else:
        app.suggest("See where the ticket stands", "ticket", "read", "--ticket", ticket_id)
    return stored


def _without_content(stored: StoredChange) -> dict[str, Any]:
    return {name: value for name, value in stored if name != "content"}


def _key(app: App, ticket_id: int) -> str:
    return f"{app.claim.host} {ticket_id}"


def _remember(app: App, ticket_id: int, number: int | None) -> None:
    """Which change this user has seen, so that their approval is never of one that came later."""
    with suppress(RemitsError), app.home.edit(SEEN) as seen:
        seen.pop(_key(app, ticket_id), None)
        seen.update({_key(app, ticket_id): number} if number else {})
        for old in list(seen)[:-MOST_REMEMBERED]:
            del seen[old]


def _has_unproven_edits(app: App, ticket: TicketDetail) -> bool:
    """The platform judges a verification by what is staged. Only a report made here also sees what is not."""
    proof = next((each for each in ticket.verifications if each.status == "open"), None)
    if proof is None or proof.verdict != "verified":
        return False
    return not app.invoke(["verify", "report", "--envelope", proof.envelope_id, "--data-mode", proof.data_mode]).ok
