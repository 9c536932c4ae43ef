"""Content, stored once per account under its SHA-256."""

import hashlib
from collections.abc import Iterable

from sqlalchemy import bindparam, delete, insert, select

from remits_platform.server.store.engine import Transaction, batches
from remits_platform.server.store.tables import Blob

_DIGESTS = select(Blob.digest).where(
    Blob.account_id == bindparam("account"), Blob.digest.in_(bindparam("digests", expanding=True))
)
_PUT = insert(Blob)
_CONTENTS = _DIGESTS.add_columns(Blob.content)


def put_blobs(db: Transaction, account_id: int, contents: Iterable[bytes]) -> list[str]:
    """Store whichever are new, and return the digest of each."""
    pairs = [(hashlib.sha256(content).hexdigest(), content) for content in contents]
    by_digest = dict(pairs)
    new = missing(db, account_id, by_digest)
    if new and db.lock(f"blobs:{account_id}"):
        new = missing(db, account_id, new)
    if new:
        rows = [{"account_id": account_id, "digest": each, "content": by_digest[each]} for each in new]
        db.connection().execute(_PUT, rows)
    return [digest for digest, _ in pairs]


def get_blobs(db: Transaction, account_id: int, digests: Iterable[str]) -> dict[str, bytes]:
    """Those of the digests that the account has, with their content."""
    return {
        row.digest: row.content
        for some in batches(set(digests))
        for row in db.execute(_CONTENTS, {"account": account_id, "digests": some})
    }


def missing(db: Transaction, account_id: int, digests: Iterable[str]) -> set[str]:
    wanted = set(digests)
    return wanted - {
        each for some in batches(wanted) for each in db.scalars(_DIGESTS, {"account": account_id, "digests": some})
    }


def drop_blobs(db: Transaction, account_id: int, digests: Iterable[str]) -> None:
    """Only for content that nothing else can name."""
    for some in batches(digests):
        db.connection().execute(delete(Blob).where(Blob.account_id == account_id, Blob.digest.in_(some)))
