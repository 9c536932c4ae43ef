from collections.abc import Iterable, Iterator
from datetime import timedelta

from remits_cli.text import clip, count, count_shown, table, timestamp
from remits_tickets.contract import (
    Changed,
    ChangeSummary,
    FailureSummary,
    HistoryEntry,
    LeaseView,
    Location,
    Outbox,
    Queue,
    Reclaimed,
    ReservationView,
    TicketDetail,
    TicketLocation,
    TicketSummary,
    WorkerUsage,
    WorkOrder,
)

SHOWN_FILES = 20
_SPOKEN = (
    "message",
    "question",
    "context",
    "summary",
    "details",
    "findings",
    "nextStep",
    "resolution",
    "reason",
    "notes",
)


def changed(result: Changed) -> Iterator[str]:
    yield ("Exists already: " if result.created is False else "") + heading(result)
    for each in result.likely_duplicates or ():
        yield f"  Likely a duplicate of ticket {each.ticket_id} [{each.status}] {each.subject}"
    if result.lease:
        yield describe_lease(result.lease)
    if result.delivery:
        yield f"Delivery {result.delivery_id} to {', '.join(result.delivery.to)} is {result.delivery.status}."


def heading(ticket: TicketSummary) -> str:
    return f"Ticket {ticket.ticket_id} [{ticket.status}] {ticket.subject}" + (
        f"  (held by {ticket.holder})" if ticket.holder else ""
    )


def ticket_lines(ticket: TicketDetail) -> Iterator[str]:
    """A ticket and its history, as `ticket read` shows them."""
    yield heading(ticket)
    order = ticket.work_order or WorkOrder()
    facts = {
        "kind": f"{ticket.priority} {ticket.type}",
        "account": f"{ticket.account_name} ({ticket.account_id})",
        "implemented in": f"{ticket.implementation_account_name} ({ticket.implementation_account_id})",
        "component": ticket.affected_component,
        "assignee": ticket.assignee,
        "routed to": ticket.claim and ticket.claim.agent,
        "only for": ticket.for_agent,
        "role": order.role,
        "paths": ", ".join(order.paths),
        "starts from": ", ".join(f"ticket {each.ticket_id}" for each in order.starts_from),
        "tags": ", ".join(ticket.tags),
        **ticket.model_dump(include={"workstream", "planned_in", "board_stage", "rank", "size", "blocked_by"}),
        "participants": ", ".join(f"{email} ({role})" for email, role in ticket.participants.items()),
        "attachments": ", ".join(f"{each.index}: {each.filename}" for each in ticket.attachments),
        "failed runs": ticket.failure and _failure(ticket.failure),
        "workers spent": ticket.usage and describe_usage(ticket.usage),
        **{f"field {key}": value for key, value in ticket.fields.items()},
    }
    yield from table(((name, value) for name, value in facts.items() if value not in (None, "")), "  ")
    if ticket.change:
        yield from describe_change(ticket.change)
    for each in ticket.verifications:
        standing = each.verdict if each.status == "open" else each.status
        yield f"Verification {each.envelope_id} is {standing}, on {each.data_mode} data: {clip(each.summary, 100)}"
    texts = {
        "Description": ticket.description,
        "Steps": ticket.steps_to_reproduce,
        "Acceptance": ticket.acceptance_criteria,
    }
    for title, text in texts.items():
        if text:
            yield from (f"{title}:", *quoted(text))
    yield "History:"
    for entry in ticket.history:
        yield from _entry(entry)


def queue(result: Queue) -> Iterator[str]:
    yield count_shown(len(result.tickets), result.total, "ticket")
    rows = (
        (
            each.ticket_id,
            each.priority,
            each.status,
            each.holder or (each.claim and each.claim.agent) or each.assignee,
            clip(each.subject, 70),
        )
        for each in result.tickets
    )
    yield from table(rows, "  ")


def reclaimed(result: Reclaimed) -> Iterator[str]:
    first, *rows = queue(result)
    yield from (f"{'Reclaimed' if result.applied else 'Would reclaim'} {first}", *rows)


def ticket_location(result: TicketLocation) -> Iterator[str]:
    yield f"Ticket {result.ticket_id} [{result.status}]; your phase: {result.phase}"
    yield f"Repository: {result.repository or 'none attached'}, of account {result.repo_account_id}"
    if result.location:
        yield f"Last worked in {describe_location(result.location)}"
    if result.claim:
        yield f"Routed to {result.claim.agent}"
    yield describe_lease(result.lease) if result.lease else "The repository is not leased."
    yield from reservation_lines(result.reservations)


def outbox(result: Outbox) -> Iterator[str]:
    yield count(result.total, "delivery", "deliveries")
    yield from table(
        (
            (each.delivery_id, each.status, each.channel, ", ".join(each.to), each.subject, each.reason or "")
            for each in result.deliveries
        ),
        "  ",
    )


def describe_change(change: ChangeSummary) -> Iterator[str]:
    """Where it stands, what it touches, and how it was proven."""
    proof = (
        f"{change.verification.verdict} by {change.verification.envelope_id}"
        if change.verification
        else "no verification"
    )
    where = f"in revision {change.revision}" if change.revision else change.pull_request and f"in {change.pull_request}"
    standing = " ".join(filter(None, [change.state, where, change.reviewer and f"(reviewed by {change.reviewer})"]))
    yield f"Change {change.number} ({change.head[:12]}) is {standing}; {proof}"
    sizes = (
        (each.path, "binary" if each.added is None else f"+{each.added} -{each.removed}")
        for each in change.files[:SHOWN_FILES]
    )
    yield from table(sizes, "  ")
    if len(change.files) > SHOWN_FILES:
        yield f"  and {len(change.files) - SHOWN_FILES} more"
    yield from quoted(change.problem or "")


def describe_lease(view: LeaseView) -> str:
    """One line: for which ticket, by whom, until when and where."""
    until = timestamp(view.expires_at)
    return f"Leased for ticket {view.ticket_id} by {view.holder} until {until}, in {describe_location(view.location)}"


def reservation_lines(views: Iterable[ReservationView]) -> Iterator[str]:
    """An indented table: which paths, whose, and until when."""
    rows = (
        (
            each.pattern,
            "exclusive" if each.exclusive else "shared",
            each.holder,
            f"until {timestamp(each.expires_at)}",
            clip(" ".join((each.reason or "").split()), 60),
        )
        for each in views
    )
    return table(rows, "  ")


def describe_location(location: Location) -> str:
    """One line with the checkout, branch and lane."""
    parts = {"": location.checkout or "no checkout", "branch ": location.git_branch, "lane ": location.lane_id}
    return ", ".join(f"{label}{value}" for label, value in parts.items() if value)


def _failure(failure: FailureSummary) -> str:
    latest = f" ({failure.latest_run})" if failure.latest_run else ""
    return f"{failure.runs}, the last at {timestamp(failure.last_at)}{latest}; {failure.replayable} to replay"


def describe_usage(usage: WorkerUsage) -> str:
    """One line with the time, the tokens and the cost."""
    tokens = (
        None if usage.input_tokens is None else f"{usage.input_tokens:,} tokens in, {usage.output_tokens or 0:,} out"
    )
    cost = None if usage.cost_usd is None else f"${usage.cost_usd:.2f}"
    return "; ".join(filter(None, [str(timedelta(seconds=round(usage.seconds))), tokens, cost]))


def _entry(entry: HistoryEntry) -> Iterator[str]:
    particulars = " ".join(f"{key}={value}" for key, value in entry.data.items() if key not in _SPOKEN)
    kind = f"{entry.kind} (public)" if entry.public else entry.kind
    yield f"  {timestamp(entry.at)} {entry.author}: {kind} {particulars}".rstrip()
    for key in _SPOKEN:
        yield from quoted(entry.data.get(key) or "")


def quoted(text: str) -> Iterator[str]:
    """Marked, so that no line of it can pass for one of ours."""
    return (f"    | {line}" for line in text.splitlines())
