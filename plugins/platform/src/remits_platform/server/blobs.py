"""Content, stored once per account under its SHA-256."""

import hashlib
from collections.abc import Iterable

from sqlalchemy import insert, select

from remits_platform.server.database import Transaction, batches
from remits_platform.server.tables import Blob


def put(db: Transaction, account_id: int, contents: Iterable[bytes]) -> list[str]:
    """Store whichever are new, and return the digest of each."""
    pairs = [(hashlib.sha256(content).hexdigest(), content) for content in contents]
    by_digest = dict(pairs)
    if missing(db, account_id, by_digest):
        db.lock(f"blobs:{account_id}")
        if new := missing(db, account_id, by_digest):
            db.execute(
                insert(Blob), [{"account_id": account_id, "digest": each, "content": by_digest[each]} for each in new]
            )
    return [digest for digest, _ in pairs]


def get(db: Transaction, account_id: int, digests: Iterable[str]) -> dict[str, bytes]:
    """Those of the digests that the account has, with their content."""
    query = select(Blob.digest, Blob.content).where(Blob.account_id == account_id)
    return {
        row.digest: row.content
        for some in batches(set(digests))
        for row in db.execute(query.where(Blob.digest.in_(some)))
    }


def missing(db: Transaction, account_id: int, digests: Iterable[str]) -> set[str]:
    wanted, query = set(digests), select(Blob.digest).where(Blob.account_id == account_id)
    return wanted - {digest for some in batches(wanted) for digest in db.scalars(query.where(Blob.digest.in_(some)))}
