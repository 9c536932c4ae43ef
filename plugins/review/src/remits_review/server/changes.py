"""A ticket's changes: storing one, showing it, and deciding on it."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Any

from sqlalchemy import exists, select, update

from remits_cli import Code, NextAction
from remits_platform.contract import Access, AccountSettings, PlatformCode
from remits_platform.server.accounts import get_account
from remits_platform.server.calls import Call
from remits_platform.server.database import Transaction, now
from remits_platform.server.routing import Routes
from remits_review.codes import ReviewCode
from remits_review.contract import (
    FETCH,
    MOST_BYTES,
    REVIEW,
    SUBMIT,
    ChangeContent,
    ChangeRef,
    ChangeSubmission,
    Decision,
    NewChange,
    Review,
    StoredChange,
    TicketWithChange,
)
from remits_review.server.tables import ChangeFiles, ChangeRecord, QueuedLanding
from remits_tickets.contract import ChangeState, ChangeSummary, TicketStatus
from remits_tickets.server.api import TicketHandle

routes = Routes()


def find(db: Transaction, ticket_id: int, number: int | None = None) -> ChangeRecord | None:
    """By default the latest."""
    theirs = select(ChangeRecord).filter_by(ticket_id=ticket_id).order_by(ChangeRecord.number.desc())
    return db.scalar((theirs.filter_by(number=number) if number else theirs).limit(1))


def require(handle: TicketHandle, number: int | None = None) -> ChangeRecord:
    if change := find(handle.db, handle.ticket.id, number):
        return change
    raise ReviewCode.NO_CHANGE(
        f"Ticket {handle.ticket.id} has no change{f' {number}' if number else ''}.",
        NextAction.of("See where it stands", "ticket", "read", "--ticket", handle.ticket.id),
        fix="Wait for its worker's turn to end. Its work is stored then." if handle.claim else None,
    )


def summary_of(change: ChangeRecord) -> ChangeSummary:
    return ChangeSummary.model_validate(change, from_attributes=True)


def facts_of(handle: TicketHandle, change: ChangeRecord | None) -> dict[str, Any]:
    """The fields of a `TicketWithChange`."""
    ticket = handle.ticket
    return {
        "ticket_id": ticket.id,
        "subject": ticket.subject,
        "status": ticket.status,
        "resolution": ticket.resolution,
        "repo_account_id": ticket.implementation_account_id,
        "change": change and summary_of(change),
    }


def close(handle: TicketHandle, change: ChangeRecord, state: ChangeState) -> None:
    change.state, change.is_due = state, False
    handle.db.execute(update(ChangeFiles).filter_by(change_id=change.id).values(closed_at=now()))
    if change is find(handle.db, change.ticket_id):
        handle.ticket.has_change = False


def open_change(handle: TicketHandle) -> ChangeSummary | None:
    """The ticket's change, unless it has none that could still land."""
    return summary_of(require(handle)) if handle.ticket.has_change else None


def close_open_change(handle: TicketHandle, state: ChangeState) -> None:
    """If the ticket has one. Its content can still be fetched for 90 days."""
    if handle.ticket.has_change:
        close(handle, require(handle), state)


def adds_conflict_markers(handle: TicketHandle) -> bool:
    """Whether the ticket's open change has what a merge leaves where it conflicts."""
    patch = handle.db.get_one(ChangeFiles, require(handle).id).patch if handle.ticket.has_change else b""
    return bool(re.search(rb"^\+<{7} HEAD\r?$", patch, re.MULTILINE))


def needs_no_review(handle: TicketHandle, change: ChangeRecord) -> bool:
    account = get_account(handle.db, handle.ticket.implementation_account_id)
    patterns = AccountSettings.model_validate(account.settings).auto_land
    is_verified = (change.verification or {}).get("verdict") == "verified"
    return is_verified and are_all_chosen((each["path"] for each in change.files), account.folder, patterns)


def are_all_chosen(paths: Iterable[str], folder: str, patterns: Iterable[str]) -> bool:
    """Patterns are from the account's folder, and reach nothing outside it. A folder covers its files."""
    prefix, patterns = folder and f"{folder}/", [each.removeprefix("./").strip("/") for each in patterns]
    forms = [*patterns, *(f"{each}/*" for each in patterns)]
    return all(
        path.startswith(prefix) and any(fnmatchcase(path[len(prefix) :], each) for each in forms) for path in paths
    )


@routes.serve(SUBMIT, subject=lambda request: request.subject)
def submit(call: Call, request: ChangeSubmission) -> TicketWithChange:
    """Store a ticket's change. The same content again keeps its number, and its approval."""
    handle = TicketHandle.open(call, request.ticket_id)
    handle.require_own()
    if handle.is_worker and call.principal.test is not Access.WRITE:
        raise PlatformCode.FORBIDDEN("A worker that investigates may not hand in a change, or withdraw one.")
    latest, new = find(call.db, request.ticket_id), request.change
    standing = latest if latest and ChangeState(latest.state).is_open else None
    if new is None:
        if standing:
            close(handle, standing, ChangeState.DISCARDED)
            handle.record("withdraw", {"change": standing.number})
        return TicketWithChange(**facts_of(handle, latest))
    if handle.status is TicketStatus.RESOLVED:
        raise ReviewCode.CHANGE_CLOSED(f"Ticket {request.ticket_id} is resolved.", fix="Reopen it first.")
    was_sent_back = bool(standing and standing.state == ChangeState.CHANGES_REQUESTED)
    if standing and not was_sent_back and (standing.base, standing.tree) == (new.base, new.tree):
        change = standing
    else:
        if standing:
            close(handle, standing, ChangeState.CHANGES_REQUESTED if was_sent_back else ChangeState.DISCARDED)
        change = _add(handle, new, latest.number + 1 if latest else 1)
    if change.state == ChangeState.PENDING:
        proof = next((each for each in handle.verifications if each.status == "open"), None)
        if proof and request.has_unproven_edits:
            proof = proof.model_copy(update={"verdict": "unverified"})
        change.verification = proof.model_dump(mode="json") if proof else None
        change.is_due = needs_no_review(handle, change)
    return TicketWithChange(**facts_of(handle, change))


def _add(handle: TicketHandle, new: NewChange, number: int) -> ChangeRecord:
    if max(len(new.content.bundle), len(new.content.patch)) > MOST_BYTES:
        raise ReviewCode.CHANGE_TOO_LARGE(f"A change may have {MOST_BYTES >> 20} MiB.")
    change = ChangeRecord(
        ticket_id=handle.ticket.id,
        number=number,
        state=ChangeState.PENDING,
        author=handle.caller,
        **new.model_dump(exclude={"content"}),
    )
    handle.db.add(change)
    handle.db.flush()
    handle.db.add(ChangeFiles(change_id=change.id, **dict(new.content)))
    handle.ticket.has_change = True
    handle.record("submit", {"change": number, "files": len(new.files)})
    return change


@routes.serve(FETCH)
def fetch(call: Call, request: ChangeRef) -> StoredChange:
    """A change with its commits and its diff."""
    handle = TicketHandle.open(call, request.ticket_id)
    change = require(handle, request.number)
    if (files := call.db.get(ChangeFiles, change.id)) is None:
        raise ReviewCode.NO_CHANGE(f"Change {change.number} was closed long ago, and its content is no longer kept.")
    content = ChangeContent.model_construct(bundle=files.bundle, patch=files.patch)
    return StoredChange(**facts_of(handle, change), content=content)


@routes.serve(REVIEW)
def review(call: Call, request: Review) -> TicketWithChange:
    """Approve the ticket's latest change, send it back, or discard it."""
    handle = TicketHandle.open(call, request.ticket_id)
    handle.require_person("review a change")
    change = require(handle)
    _require_reviewable(handle, change, request)
    change.reviewer, change.problem, change.is_due = call.principal.email, None, False
    facts = {"change": change.number} | ({"message": request.message} if request.message else {})
    if request.decision is Decision.APPROVE:
        change.state = ChangeState.PROPOSED if change.pull_request else ChangeState.APPROVED
        handle.set_status(TicketStatus.PENDING_REVIEW)
    elif request.decision is Decision.DISCARD:
        close(handle, change, ChangeState.DISCARDED)
    else:
        change.state = ChangeState.CHANGES_REQUESTED
        handle.give_back()
    handle.record(request.decision, facts, follow_up=request.decision is not Decision.APPROVE)
    call.receipt("ticket", {"ticketId": request.ticket_id, "verb": request.decision, "head": change.head})
    return TicketWithChange(**facts_of(handle, change))


def _require_reviewable(handle: TicketHandle, change: ChangeRecord, request: Review) -> None:
    ticket_id = handle.ticket.id
    if request.decision is not Decision.APPROVE and not request.message:
        raise Code.USAGE("Say why.")
    if request.number not in (None, change.number):
        raise ReviewCode.CHANGE_REPLACED(
            f"The change of ticket {ticket_id} is number {change.number} now, not {request.number}.",
            NextAction.of("Look at that", "ticket", "diff", "--ticket", ticket_id),
        )
    if not ChangeState(change.state).is_open:
        raise ReviewCode.CHANGE_CLOSED(f"Change {change.number} of ticket {ticket_id} is {change.state}.")
    if handle.status is not TicketStatus.PENDING_REVIEW:
        handle.require_free()
    if handle.db.scalar(select(exists().where(QueuedLanding.ticket_id == ticket_id, QueuedLanding.expires_at > now()))):
        raise ReviewCode.LANDING_UNDER_WAY(
            f"Ticket {ticket_id} is being landed.", fix="Wait for that, or interrupt it."
        )
