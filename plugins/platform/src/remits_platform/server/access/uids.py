"""Every platform numbers its accounts from 900001. So an account also has a uid, which its repository carries."""

import hashlib
import re
import secrets

from sqlalchemy import Connection, select, update

from remits_cli import ACCOUNT_INFO
from remits_platform.codes import PlatformCode
from remits_platform.server.store.engine import Transaction
from remits_platform.server.store.memory import remembered
from remits_platform.server.store.tables import Account


def require_same_account(db: Transaction, account_id: int, uid: str) -> None:
    """For a request from a checkout whose account has this number and uid."""
    if (known := _known_as(db, account_id)) and known[0] != uid:
        raise PlatformCode.ANOTHER_ACCOUNT(
            f"On this platform account {account_id} is {known[1]!r}. This checkout's has the same number and was made "
            f"elsewhere: its accountUid in {ACCOUNT_INFO} is {uid}, not {known[0]}.",
            fix="Name its own platform with `remits-cli auth --base-url URL`. To give it one on this machine, set "
            "REMITS_HOME to a new folder and run `remits-cli init`.",
        )


def inferred_uid(account_id: int, repository: str | None, folder: str) -> str:
    """For an account whose repository carries none. Platforms that sync the same one arrive at the same."""
    if not repository:
        return secrets.token_hex(8)
    owner_and_name = re.split("[/:]", repository.lower().rstrip("/").removesuffix(".git"))[-2:]
    return hashlib.sha256(f"{account_id} {'/'.join(owner_and_name)} {folder}".encode()).hexdigest()[:16]


def give_uids(connection: Connection) -> None:
    """To the accounts of a store from before they had any."""
    for each in connection.execute(select(Account.id, Account.repository, Account.folder)).all():
        connection.execute(update(Account).filter_by(id=each.id).values(uid=inferred_uid(*each)))


@remembered
def _known_as(db: Transaction, account_id: int) -> tuple[str, str] | None:
    account = db.get(Account, account_id)
    return (account.uid, account.name) if account else None
