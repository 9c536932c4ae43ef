"""Who may edit which files of a repository. Whoever changes this holds the lock of the account's tickets."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import bindparam, delete, exists, select

from remits_cli import Code, NextAction, RemitsError
from remits_cli.text import some, timestamp
from remits_platform.server.calls import Call
from remits_platform.server.database import now
from remits_tickets.codes import TicketCode
from remits_tickets.contract import Location, ReservationView
from remits_tickets.paths import overlap
from remits_tickets.server.settings import TicketSettings
from remits_tickets.server.tables import Claim, Reservation

MOST_OF_A_HOLDER = 500

# Nearly every change to a ticket asks this, so it is built once.
_THEIRS = Claim.ticket_id == Reservation.ticket_id, Claim.holder == Reservation.holder
_IS_DEAD = exists().where(*_THEIRS, Claim.supervised, Claim.expires_at <= bindparam("now"))
_STANDING = (
    select(Reservation)
    .where(Reservation.repo_account_id == bindparam("account"), Reservation.expires_at > bindparam("now"), ~_IS_DEAD)
    .order_by(Reservation.id)
)


class Clash(NamedTuple):
    """A path that somebody wants, and another's reservation that covers it."""

    path: str
    held: Reservation

    def __str__(self) -> str:
        held = self.held
        within = "" if held.pattern == self.path else f" (as {held.pattern})"
        ticket = f" for ticket {held.ticket_id}" if held.ticket_id else ""
        kind = "reserved" if held.exclusive else "shared"
        return f"{self.path} is {kind}{within} by {held.holder}{ticket}, until {timestamp(held.expires_at)}"


class Reservations:
    """Those of one repository."""

    def __init__(self, call: Call, account_id: int) -> None:
        self._call, self._db, self._account_id = call, call.db, account_id

    def standing(self) -> Sequence[Reservation]:
        """Oldest first. Those of a worker that is not heard from stand no longer than its claim."""
        return self._db.scalars(_STANDING, {"account": self._account_id, "now": now()}).all()

    def lease(self) -> Reservation | None:
        return next((each for each in self.standing() if each.is_lease), None)

    def clashes(
        self, paths: Iterable[str], holder: str | None, *, exclusive: bool, ticket_id: int | None = None
    ) -> list[Clash]:
        """What keeps a holder from these paths. One that works two tickets is kept from the other's too."""
        others = [
            each
            for each in self.standing()
            if (each.holder != holder or (ticket_id and each.ticket_id not in (None, ticket_id)))
            and (exclusive or each.exclusive)
        ]
        return [
            Clash(path, each) for path in (paths if others else ()) for each in others if overlap(path, each.pattern)
        ]

    def take(
        self,
        patterns: Sequence[str],
        holder: str,
        location: Location,
        *,
        exclusive: bool = True,
        ticket_id: int | None = None,
        seconds: float | None = None,
        reason: str | None = None,
    ) -> list[Reservation]:
        """All or none. What the holder has already is taken anew."""
        # The lapsed go first, so that no late heartbeat brings one back beside its successor.
        standing = self.standing()
        lapsed = Reservation.repo_account_id == self._account_id, Reservation.id.not_in([each.id for each in standing])
        self._db.execute(delete(Reservation).where(*lapsed))
        if clashes := self.clashes(patterns, holder, exclusive=exclusive, ticket_id=ticket_id):
            raise refusal_of(clashes)
        own = {each.pattern: each for each in standing if each.holder == holder}
        if len({*own, *patterns}) > MOST_OF_A_HOLDER:
            raise Code.USAGE(f"One holder can have {MOST_OF_A_HOLDER} reservations.", fix="Reserve their folder.")
        taken = []
        for pattern in dict.fromkeys(patterns):
            row = own.get(pattern) or Reservation(repo_account_id=self._account_id, pattern=pattern, holder=holder)
            row.exclusive, row.ticket_id, row.seconds = exclusive, ticket_id or row.ticket_id, seconds
            row.location, row.reason, row.expires_at = location.model_dump(), reason, now() + self._life_of(row)
            self._db.add(row)
            taken.append(row)
        return taken

    def renew(self, ticket_id: int, holder: str) -> list[Reservation]:
        """Those that a holder still has for a ticket."""
        theirs = [each for each in self.standing() if (each.ticket_id, each.holder) == (ticket_id, holder)]
        for each in theirs:
            each.expires_at = max(each.expires_at, now() + self._life_of(each))
        return theirs

    def end(self, **columns: object) -> None:
        """Those with these values, such as a `holder` or a `ticket_id`."""
        self._db.execute(delete(Reservation).filter_by(repo_account_id=self._account_id, **columns))

    def _life_of(self, row: Reservation) -> timedelta:
        return timedelta(seconds=row.seconds or 60 * self._call.platform.settings_of(TicketSettings).lease_minutes)


def reservation_view(row: Reservation) -> ReservationView:
    """As the contract shows it."""
    return ReservationView.model_validate(row, from_attributes=True)


def refusal_of(clashes: Sequence[Clash]) -> RemitsError:
    """`PATH_RESERVED`, with the reservations that are in the way as its result."""
    return TicketCode.PATH_RESERVED(
        f"{some(clashes)}.",
        NextAction.of("See who works where", "agent", "map"),
        fix="Wait until they are released, or work on other files meanwhile.",
        result={"heldBy": [reservation_view(each) for each in dict.fromkeys(clash.held for clash in clashes)]},
    )
