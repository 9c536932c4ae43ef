"""Whether the work on a stage is finished, and good enough for those after it to start from."""

from remits_cli import RemitsError
from remits_review.server.api import adds_conflict_markers, close_open_change, open_change
from remits_tickets.contract import ChangeState, EarlierChange, TicketStatus
from remits_tickets.server.api import PLATFORM, TicketHandle, queue_again
from remits_workloads.plans.model import LandingUnit
from remits_workloads.server.tables import Stage, StagePhase, Workload


def is_handed_in(handle: TicketHandle) -> bool:
    """A worker's change is stored only at the end of its run. Without one, its work may be stuck in its clone."""
    status = handle.status
    is_complete = status is TicketStatus.RESOLVED or (
        status is TicketStatus.PENDING_REVIEW and handle.ticket.has_change
    )
    return is_complete and not ((claim := handle.claim) and claim.supervised)


def judge(workload: Workload, stage: Stage, handle: TicketHandle) -> None:
    """A stage that falls short goes back to its worker, which uses up one of its tries."""
    if not is_handed_in(handle):
        stage.phase = StagePhase.STARTED
        return
    change = open_change(handle)
    is_waived = bool(change and change.reviewer and change.state is not ChangeState.CHANGES_REQUESTED)
    if stage.phase == StagePhase.STARTED:
        if (fault := _fault_of_draft(handle) if workload.drafts else _fault(handle)) and not is_waived:
            send_back(handle, fault)
            return
        stage.is_verified = bool((order := handle.work_order) and order.criteria) and not fault
    if change and workload.land == LandingUnit.STAGES:
        stage.phase = StagePhase.PROVEN
        return
    stage.phase = StagePhase.PASSED
    if change:
        stage.change = EarlierChange(ticket_id=stage.ticket_id, number=change.number, head=change.head).model_dump()
        close_open_change(handle, ChangeState.INCLUDED)
        handle.set_status(TicketStatus.RESOLVED)
        handle.record("included", {"change": change.number, "workload": workload.ticket_id}, author=PLATFORM)


def send_back(handle: TicketHandle, fault: str) -> None:
    queue_again(handle, fault)
    message = f"This is not done: {fault}. Mend that, and complete the ticket again."
    handle.record("sent_back", {"message": message}, author=PLATFORM, follow_up=True)


def fault_of_merge(handle: TicketHandle) -> str | None:
    return "its change still has conflict markers" if adds_conflict_markers(handle) else None


def _fault(handle: TicketHandle) -> str | None:
    if (fault := fault_of_merge(handle)) or not ((order := handle.work_order) and order.criteria):
        return fault
    change = open_change(handle)
    proof = (
        change.verification if change else next((each for each in handle.verifications if each.status == "open"), None)
    )
    if proof is None:
        return "it has criteria, and no verification"
    return None if proof.verdict == "verified" else f"its verification {proof.envelope_id} is {proof.verdict}"


def _fault_of_draft(handle: TicketHandle) -> str | None:
    from remits_workloads.plans.reading import PlanReader

    try:
        PlanReader("its resolution").read((handle.ticket.resolution or "").encode(), handle.ticket.subject)
    except RemitsError as error:
        return error.message.rstrip(".")
    return None
