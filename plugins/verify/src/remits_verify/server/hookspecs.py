"""What verify asks of other server halves. They answer with `optionalhook=True`, so neither needs the other."""

from collections.abc import Iterable, Mapping

from remits_platform.server.calls import Call
from remits_platform.server.database import Transaction
from remits_platform.server.hooks import hookspec


class VerifyHooks:
    @hookspec
    def remits_ticket_ids(self, call: Call, reference: str) -> Iterable[int]:
        """Yield the id of the ticket that this text names, or raise a coded error."""

    @hookspec
    def remits_ticket_claims(self, db: Transaction, ticket: str) -> Iterable[Mapping[str, object]]:
        """Yield the claims that every verification of this ticket has, and that nobody can take out of one."""

    @hookspec
    def remits_changed_examples(self, db: Transaction, task_id: str) -> Iterable[str]:
        """Say what has changed since a test run, of the data that its cases were made from."""
