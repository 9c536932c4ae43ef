"""Moves a workload on, in the transaction that has changed one of its tickets. So no step is ever lost."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta

from remits_cli import Code, NextAction
from remits_cli.text import clip
from remits_platform.server.database import Transaction
from remits_review.server.api import close_open_change
from remits_tickets.contract import ChangeState, EarlierChange, TicketStatus, WorkOrder
from remits_tickets.server.api import PLATFORM, TicketHandle, withdraw
from remits_workloads.codes import WorkloadCode
from remits_workloads.contract import CANCEL, CONTINUE
from remits_workloads.plans.graph import last_of
from remits_workloads.server import judging
from remits_workloads.server.standing import OVER, Allowance, WorkloadHandle, find_workload
from remits_workloads.server.tables import Stage, StagePhase

RESULTS_CHARACTERS = 100_000
"""Of all that a stage is told of the stages before it."""
_BUSY = "moving a workload"
_OUR_BLOCK = "workload "
_CHANGING_NOTHING = {"routed", "accept", "progress", "note", "message", "submit", "lease", "unlease", "artifact", "tag"}


@contextmanager
def moving(db: Transaction) -> Iterator[None]:
    """What the workload itself does to its tickets meanwhile is no news to it."""
    db.info[_BUSY] = True
    try:
        yield
    finally:
        del db.info[_BUSY]


def follow(handle: TicketHandle, kind: str, data: Mapping[str, object]) -> None:
    _require_turn(handle, kind)
    if kind in _CHANGING_NOTHING or _BUSY in handle.db.info:
        return
    if (row := find_workload(handle.call, handle.ticket.id)) is None:
        return
    with moving(handle.db):
        workload = WorkloadHandle(handle.call, row)
        if kind == "answer" and handle.ticket.id == row.ticket_id and row.is_over_budget:
            _take_answer(workload, str(data["message"]).strip().lower())
        advance(workload)


def advance(workload: WorkloadHandle) -> None:
    row, stages = workload.row, workload.stages.values()
    if row.is_assembled:
        _check_whole(workload)
        return
    if workload.whole.status is TicketStatus.RESOLVED:
        row.is_cancelled, row.is_over_budget = True, False
        cancel(workload, stages, f"Workload {row.ticket_id} was cancelled.")
        return
    for stage in (each for each in stages if each.phase in (StagePhase.STARTED, StagePhase.PROVEN)):
        judging.judge(row, stage, workload.tickets[stage.name])
    unfinished = [each for each in stages if each.phase not in OVER]
    left = workload.allowance
    _check_budget(workload, left, has_more=any(each.phase != StagePhase.PROVEN for each in unfinished))
    for stage in unfinished:
        if stage.phase == StagePhase.WAITING and not workload.obstacle(stage):
            start(workload, stage)
        handle, obstacle = workload.tickets[stage.name], workload.obstacle(stage)
        amend(handle, seconds=min(stage.seconds, left.seconds or stage.seconds), dollars=left.dollars)
        _block(handle, obstacle and f"{_OUR_BLOCK}{row.ticket_id} waits for {obstacle[1]}")
    if unfinished:
        _block(workload.whole, f"{_OUR_BLOCK}{row.ticket_id} waits for its stages")
    else:
        _assemble(workload)


def start(workload: WorkloadHandle, stage: Stage) -> None:
    """From the changes and with the results of those before it that have passed."""
    handle = workload.tickets[stage.name]
    passed = [each for each in workload.before(stage.name) if each.phase == StagePhase.PASSED]
    stage.phase = StagePhase.STARTED
    amend(handle, starts_from=_changes(passed))
    if passed:
        handle.ticket.description = (
            f"{handle.ticket.description}\n\nThe stages before it report:\n\n{_results(workload, passed)}"
        )


def grant_budget(workload: WorkloadHandle) -> None:
    """What has been spent so far no longer counts."""
    workload.row.spent_before = workload.spent.model_dump()


def retry(workload: WorkloadHandle, names: Iterable[str]) -> None:
    for handle in (workload.tickets[name] for name in workload.failed if name in names):
        handle.give_back()
        handle.record("reopen", {"notes": "The workload was told to go on."})


def cancel(workload: WorkloadHandle, stages: Iterable[Stage], reason: str) -> None:
    for stage in (each for each in stages if each.phase not in OVER):
        stage.phase = StagePhase.CANCELLED
        give_up(workload.tickets[stage.name], reason)


def give_up(handle: TicketHandle, reason: str) -> None:
    close_open_change(handle, ChangeState.DISCARDED)
    handle.ticket.blocked_by = None
    withdraw(handle, reason)


def amend(handle: TicketHandle, **fields: object) -> None:
    """Change some of a ticket's work order."""
    handle.ticket.work_order = (handle.work_order or WorkOrder()).model_copy(update=fields).model_dump(mode="json")


def _require_turn(handle: TicketHandle, kind: str) -> None:
    """Work before a stage's turn would lack the changes before it, and work after it would reach nobody."""
    ticket = handle.ticket
    standing = NextAction.of("See how it stands", "workload", "status", ticket.id)
    if kind == "accept" and (ticket.blocked_by or "").startswith(_OUR_BLOCK) and not handle.claim:
        raise WorkloadCode.STAGE_NOT_READY(f"Ticket {ticket.id} cannot be taken yet: {ticket.blocked_by}.", standing)
    if kind == "reopen" and (stage := handle.db.get(Stage, ticket.id)) and stage.phase in OVER:
        raise WorkloadCode.STAGE_NOT_READY(
            f"Stage {stage.name} is over, and workload {stage.workload_id} has gone on from it.",
            standing,
            fix="Request changes when you review the whole, or open a new ticket.",
        )


def _block(handle: TicketHandle, why: str | None) -> None:
    """A block that a person has set stays."""
    was = handle.ticket.blocked_by
    if was is None or was.startswith(_OUR_BLOCK):
        handle.ticket.blocked_by = why
        if was and not why:
            handle.record("unblocked", {}, author=PLATFORM)


def _check_budget(workload: WorkloadHandle, left: Allowance, *, has_more: bool) -> None:
    """Asks once it is used up."""
    row, whole = workload.row, workload.whole
    was_over, row.is_over_budget = row.is_over_budget, has_more and 0 in left
    if row.is_over_budget and not was_over:
        time = timedelta(seconds=round(row.budget_time or 0))
        budget = f"${row.budget_usd:.2f}" if left.dollars == 0 else f"{time} of work"
        question = f"Workload {row.ticket_id} has used up its budget of {budget}. May it use as much again?"
        whole.set_status(TicketStatus.AWAITING_RESPONSE)
        whole.ticket.question = f"{question}\n\nAnswer with one of: {CONTINUE}, {CANCEL}"
        whole.record("ask", {"question": question, "choices": [CONTINUE, CANCEL]}, author=PLATFORM)
    elif was_over and not row.is_over_budget:
        whole.give_back()


def _take_answer(workload: WorkloadHandle, answer: str) -> None:
    workload.whole.require_person("decide on a workload's budget")
    if answer == CONTINUE:
        grant_budget(workload)
        retry(workload, workload.stages)
    elif answer == CANCEL:
        give_up(workload.whole, "Cancelled at the end of its budget.")
    else:
        raise Code.USAGE(f"The answer to ticket {workload.row.ticket_id} must be one of: {CONTINUE}, {CANCEL}.")


def _assemble(workload: WorkloadHandle) -> None:
    """The workload's own ticket goes to a worker, to merge the stages' changes. With none, it is resolved."""
    whole, passed = workload.whole, [each for each in workload.stages.values() if each.phase == StagePhase.PASSED]
    workload.row.is_assembled, workload.row.is_cancelled = True, not passed
    if changes := _changes(passed):
        amend(whole, starts_from=changes)
        _block(whole, None)
        return
    last = workload.named(last_of({each.name: each.depends_on for each in passed}))
    whole.set_status(TicketStatus.RESOLVED)
    whole.ticket.blocked_by = None
    whole.ticket.resolution = (
        workload.tickets[last[0].name].ticket.resolution if len(last) == 1 else _results(workload, last)
    )
    whole.record("complete", {}, author=PLATFORM)


def _check_whole(workload: WorkloadHandle) -> None:
    """Once it has been merged, whatever sends it back needs a coding agent."""
    whole = workload.whole
    if not (judging.is_handed_in(whole) and (order := whole.work_order) and order.only_merges):
        return
    if fault := judging.fault_of_merge(whole):
        judging.send_back(whole, fault)
    else:
        amend(whole, only_merges=False)
        whole.ticket.resolution = _results(workload, [each for each in workload.stages.values() if each.change])


def _changes(stages: Iterable[Stage]) -> list[EarlierChange]:
    return [EarlierChange.model_validate(each.change) for each in stages if each.change]


def _results(workload: WorkloadHandle, stages: list[Stage]) -> str:
    said = ((each, workload.tickets[each.name].ticket.resolution or "-") for each in stages)
    return "\n\n".join(
        f"{each.name} (ticket {each.ticket_id}): {clip(text, RESULTS_CHARACTERS // len(stages))}" for each, text in said
    )
