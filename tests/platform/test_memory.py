"""What a process remembers of accounts, roles and tokens is never stale, whichever process changes them."""

from contextlib import closing

from sqlalchemy import delete, select, update

from remits_platform.server.accounts import Account, Membership
from remits_platform.server.database import remembered
from remits_platform.server.store.tables import Token
from support.backstage import database, guest, member, store_of


def test_a_change_from_another_process_counts_from_the_next_request(account):
    bo = guest(account, member(account, email := f"bo{account.account_id}@example.com"))
    for _ in range(2):
        assert bo("signal", "k").code is None
    with database(account) as db:
        [user_id] = db.scalars(
            update(Membership)
            .filter_by(account_id=account.account_id)
            .values(role="viewer")
            .returning(Membership.user_id)
        )
    assert (bo("signal", "k").code, email in bo("whoami").stdout) == ("FORBIDDEN", True)
    with database(account) as db:
        db.execute(delete(Token).filter_by(user_id=user_id))
    assert bo("whoami").code == "NOT_SIGNED_IN"


def test_a_transaction_that_writes_sees_its_own_changes_and_leaves_none_that_it_rolled_back(account):
    @remembered
    def name(db):
        return db.scalar(select(Account.name).filter_by(id=account.account_id))

    with closing(store_of(account)) as store:
        with store.rehearsal() as db:
            before = name(db)
            db.get_one(Account, account.account_id).name = "Never"
            assert name(db) == "Never"
        with store.write() as db:
            assert name(db) == before
            if store.is_postgresql:  # Where others can commit meanwhile, a lock brings it up to date.
                with database(account) as other:
                    other.get_one(Account, account.account_id).name = "Renamed"
                db.lock("anything")
                assert name(db) == "Renamed"
