"""What the platform holds of a branch when a sync begins. The sync lands only if that has not moved."""

from sqlalchemy import select

from remits_cli import NextAction
from remits_components.codes import ComponentCode
from remits_components.server.source import versions
from remits_components.server.source.branches import NO_VARIANT, is_variant
from remits_components.server.source.unpushed import unpushed_on
from remits_components.server.tables import TRUNK, Head
from remits_platform.server.accounts import get_account
from remits_platform.server.database import Transaction

SYNC_AGAIN = NextAction.of("See the plan as it stands now", "components", "sync", "--dry-run")


class BranchState:
    """`name` is git's, and `branch` the platform's, which is `TRUNK` for trunk."""

    def __init__(self, db: Transaction, account_id: int, name: str, trunk_name: str) -> None:
        self.account_id, self.name, self.trunk_name = account_id, name, trunk_name
        self.branch = TRUNK if name == trunk_name else name
        trunk_head = db.get(Head, (account_id, TRUNK))
        if self.branch and not trunk_head:
            raise ComponentCode.TRUNK_NOT_SYNCED(
                f"{name} is not trunk, and trunk ({trunk_name}) has never been synced.",
                NextAction.of("Sync trunk first", "components", "sync", "--branch", trunk_name),
            )
        if self.branch.lower() == NO_VARIANT:
            raise ComponentCode.BRANCH_NOT_FOUND(
                f"A variant cannot be called {NO_VARIANT}: --variant-branch uses that word."
            )
        self.revision, self.commit = self._position_in(db)
        self.account_uid = get_account(db, account_id).uid
        self.trunk = versions.committed_layer(db, account_id, TRUNK)
        self.variant = versions.committed_layer(db, account_id, self.branch) if self.branch else None
        self.is_feature = bool(self.branch) and not is_variant(db, account_id, self.branch)
        self.unpushed = unpushed_on(db, account_id, self.branch)
        self.trunk_history = trunk_head.history if trunk_head and self.branch else []

    def require_unmoved(self, db: Transaction) -> None:
        if self._position_in(db) != (self.revision, self.commit):
            raise ComponentCode.SYNC_MOVED("Somebody landed during the sync.", SYNC_AGAIN, fix="Sync again.")

    def _position_in(self, db: Transaction) -> tuple[int, str | None]:
        """The account's revision, and the branch's synced commit."""
        commit = db.scalar(select(Head.commit).where(Head.account_id == self.account_id, Head.branch == self.branch))
        return versions.latest_revision(db, self.account_id), commit
