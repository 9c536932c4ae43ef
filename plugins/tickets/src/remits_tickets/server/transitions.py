"""The state machine."""

from remits_tickets.codes import TicketCode
from remits_tickets.contract.values import Status

HELD = (Status.ACCEPTED, Status.IN_PROGRESS, Status.PENDING_REVIEW)

MOVES: dict[str, tuple[tuple[Status, ...], Status]] = {
    "accept": ((Status.OPEN,), Status.ACCEPTED),
    "status --status in_progress": (HELD, Status.IN_PROGRESS),
    "status --status pending_review": (HELD, Status.PENDING_REVIEW),
    "ask": ((Status.OPEN, *HELD), Status.AWAITING_RESPONSE),
    "answer": ((Status.AWAITING_RESPONSE,), Status.OPEN),
    "release": (HELD, Status.OPEN),
    "complete": (HELD, Status.RESOLVED),
    "reopen": ((Status.RESOLVED,), Status.OPEN),
}
"""Each move as it is typed, with the statuses that it leaves and the one that it reaches."""


def legal_moves(status: Status) -> list[str]:
    return [move for move, (sources, _) in MOVES.items() if status in sources]


def after(status: Status, move: str) -> Status:
    if move not in legal_moves(status):
        raise TicketCode.ILLEGAL_TRANSITION(
            f"The ticket is {status}, so `{move}` is not possible. From there: {', '.join(legal_moves(status))}.",
            fix=f"Use `remits-cli ticket {legal_moves(status)[0]}`, or another of those.",
        )
    return MOVES[move][1]
