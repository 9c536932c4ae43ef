"""For server halves that open tickets, keep something with them, or reserve paths."""

from remits_tickets.server.agents.claims import queue_again, withdraw
from remits_tickets.server.agents.presence import agent_labels, own_label
from remits_tickets.server.handle import PLATFORM, TicketHandle, identity, location_of, lock_tickets
from remits_tickets.server.reservations import Clash, Reservations, refusal_of, reservation_view
from remits_tickets.server.rules.lifecycle import create as create_ticket
from remits_tickets.server.tables import Claim, Reservation, Ticket, TicketEvent
from remits_tickets.server.views import usage_of

__all__ = [
    "PLATFORM",
    "Claim",
    "Clash",
    "Reservation",
    "Reservations",
    "Ticket",
    "TicketEvent",
    "TicketHandle",
    "agent_labels",
    "create_ticket",
    "identity",
    "location_of",
    "lock_tickets",
    "own_label",
    "queue_again",
    "refusal_of",
    "reservation_view",
    "usage_of",
    "withdraw",
]
