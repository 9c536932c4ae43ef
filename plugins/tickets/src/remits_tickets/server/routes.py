from sqlalchemy import select, update

from remits_platform.server.calls import Call
from remits_platform.server.routing import Routes
from remits_tickets import contract
from remits_tickets.contract import (
    AttachedFile,
    AttachmentRef,
    Changed,
    DeliveryQuery,
    NewTicket,
    Outbox,
    Queue,
    QueueQuery,
    Reclaimed,
    ReclaimRequest,
    TicketChange,
    TicketDetail,
    TicketLocation,
    TicketRef,
)
from remits_tickets.server import queue, views
from remits_tickets.server.handle import TicketHandle
from remits_tickets.server.rules import changes, deliveries, leases, lifecycle
from remits_tickets.server.search.matching import likely_duplicates
from remits_tickets.server.tables import Delivery, Ticket

routes = Routes()


@routes.serve(contract.CREATE)
def create(call: Call, request: NewTicket) -> Changed:
    """Open a ticket for the world's account."""
    created = lifecycle.create(call, request, call.account_id)
    alike = likely_duplicates(call.db, created.ticket_id, created.subject, **call.row_scope) if created.created else []
    return created.model_copy(update={"likely_duplicates": alike})


@routes.serve(contract.CHANGE, subject=lambda change: change.subject)
def change(call: Call, request: TicketChange) -> Changed:
    """Do one thing to a ticket."""
    return changes.apply(call, request)


@routes.serve(contract.READ)
def read(call: Call, request: TicketRef) -> TicketDetail:
    """A ticket and its history. What its worker is shown here counts as delivered."""
    handle = TicketHandle.open(call, request.ticket_id)
    detail, is_news = (
        views.ticket_detail(call, handle.ticket),
        handle.is_worker and handle.latest_entry > handle.ticket.read_up_to,
    )
    proofs = TicketHandle(call, handle.ticket).verifications
    call.commit()
    if is_news:
        with call.platform.database.write() as db:
            latest = detail.history[-1].number
            db.execute(
                update(Ticket)
                .where(Ticket.id == request.ticket_id, Ticket.read_up_to < latest)
                .values(read_up_to=latest)
            )
    return detail.model_copy(update={"verifications": proofs})


@routes.serve(contract.ATTACHMENT)
def attachment(call: Call, request: AttachmentRef) -> AttachedFile:
    """One attachment, with its content."""
    return views.attached_file(call.db, TicketHandle.open(call, request.ticket_id).ticket, request.index)


@routes.serve(contract.WHERE)
def where(call: Call, request: TicketRef) -> TicketLocation:
    """Where a ticket's work is."""
    return leases.locate(TicketHandle.open(call, request.ticket_id))


@routes.serve(contract.QUEUE)
def list_queue(call: Call, request: QueueQuery) -> Queue:
    """The tickets of the world's account, and those that it implements."""
    return queue.listing(call, request)


@routes.serve(contract.DELIVERIES)
def outbox(call: Call, request: DeliveryQuery) -> Outbox:
    """A ticket's deliveries."""
    rows = call.db.scalars(
        select(Delivery).filter_by(ticket_id=TicketHandle.open(call, request.ticket_id).ticket.id).order_by(Delivery.id)
    ).all()
    found = [deliveries.view(call.db, each) for each in rows if request.channel in (None, each.channel)]
    return Outbox(deliveries=found, total=len(found))


@routes.serve(contract.PREVIEW_RECLAIM)
@routes.serve(contract.RECLAIM)
def reclaim(call: Call, request: ReclaimRequest) -> Reclaimed:
    """Tickets whose holders have gone quiet. Only the writing endpoint takes them back."""
    return queue.reclaim(call, request)
