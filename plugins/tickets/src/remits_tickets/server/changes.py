"""Applies a verb to a ticket, for the commands and the tool alike."""

from collections.abc import Callable
from typing import Any

from remits_platform.server.calls import Call
from remits_tickets.contract import Change, Changed, verbs
from remits_tickets.server import deliveries, details, leases, lifecycle, views
from remits_tickets.server.desk import Desk
from remits_tickets.server.tables import Delivery

_RULES: dict[type, Callable[[Desk, Any], dict[str, object] | None]] = {
    verbs.Accept: lifecycle.accept,
    verbs.SetStatus: lifecycle.set_status,
    verbs.Progress: lifecycle.progress,
    verbs.Complete: lifecycle.complete,
    verbs.Release: lifecycle.release,
    verbs.Reopen: lifecycle.reopen,
    verbs.Ask: lifecycle.ask,
    verbs.Answer: lifecycle.answer,
    verbs.TakeLease: leases.take,
    verbs.Unlease: leases.give_up,
    verbs.ForceUnlease: leases.break_,
    verbs.Deliver: deliveries.deliver,
    verbs.Delivered: deliveries.settle,
    verbs.DeliveryFailed: deliveries.settle,
    verbs.Assign: details.assign,
    verbs.Planning: details.planning,
    verbs.Tag: details.tag,
    verbs.Participant: details.participant,
    verbs.SetField: details.set_field,
    verbs.Artifact: details.artifact,
}
"""A rule may return more facts for the history. A message or a note needs no rule: its entry is all there is to it."""


def apply(call: Call, change: Change) -> Changed:
    desk, action = Desk.open(call, change.ticket_id, change.checkout), change.action
    facts = action.model_dump(mode="json", exclude_defaults=True, exclude={"content_base64"})
    if rule := _RULES.get(type(action)):
        facts |= rule(desk, action) or {}
    desk.record(action.verb, facts)
    lease, delivery_id = desk.lease, facts.get("deliveryId")
    return Changed(
        **dict(views.summary(call.db, desk.ticket)),
        lease=views.lease_view(lease) if lease and lease.ticket_id == desk.ticket.id else None,
        delivery=deliveries.view(call.db, call.db.get_one(Delivery, delivery_id)) if delivery_id else None,
        delivery_id=delivery_id,
        receipt_id=call.receipt("ticket", {"ticketId": desk.ticket.id, "verb": action.verb}),
    )
