"""What tickets asks of other server halves. They answer with `optionalhook=True`, so neither needs the other."""

from collections.abc import Iterable, Mapping

from remits_platform.server.calls import Call
from remits_platform.server.database import Transaction
from remits_platform.server.hooks import hookspec
from remits_tickets.server.handle import TicketHandle


class TicketsHooks:
    @hookspec
    def remits_ticket_verifications(self, call: Call, ticket_id: int) -> Iterable[Mapping[str, object]]:
        """Yield the fields of a `TicketVerification` for each one that the caller may read, newest first."""

    @hookspec
    def remits_ticket_facts(self, db: Transaction, ticket_id: int) -> Iterable[tuple[str, object]]:
        """Complete what `ticket read` shows: yield a field of `TicketDetail`, such as `change`, and its value."""

    @hookspec
    def remits_ordered_work_changed(self, handle: TicketHandle, kind: str, data: Mapping[str, object]) -> None:
        """Act within the transaction that has added an entry to the history of a ticket with a work order."""

    @hookspec
    def remits_due_landings(self, call: Call) -> Iterable[int]:
        """Yield the tickets that a supervisor in the call's world is to land now."""

    @hookspec
    def remits_approval_answered(
        self, call: Call, account_id: int, key: str, answer: Mapping[str, object]
    ) -> Iterable[str]:
        """Wake the run that asked, and yield its id."""
