"""The snapshots of lanes that pins name. One expires when it has not been pinned for a while, and nothing needs it."""

import hashlib
import re
from collections.abc import Iterator
from datetime import timedelta

from sqlalchemy import Connection, Text, bindparam, cast, delete, insert, select, update

from remits_components.server.lanes.contents import LaneSettings
from remits_components.server.tables import LaneSnapshot
from remits_platform.server.calls import Receipt
from remits_platform.server.database import Transaction, batches, drop_blobs, now, put_blobs
from remits_platform.server.hooks import Platform
from remits_platform.server.tasks import Task, needed_receipts

_DIGEST = re.compile(r"[0-9a-f]{64}")
_RENEW = update(LaneSnapshot).filter_by(account_id=bindparam("account"), digest=bindparam("snapshot"))


def store_snapshot(db: Transaction, account_id: int, content: bytes) -> str:
    """Its row comes first, since renewing that is what keeps `expire_snapshots` from the blob."""
    digest = hashlib.sha256(content).hexdigest()
    renewal = {"account": account_id, "snapshot": digest, "needed_at": now()}
    is_stored = db.connection().execute(_RENEW, renewal).rowcount
    if not is_stored and db.lock(f"blobs:{account_id}"):
        is_stored = db.connection().execute(_RENEW, renewal).rowcount
    if not is_stored:
        db.insert(LaneSnapshot(account_id=account_id, digest=digest, needed_at=now()))
        put_blobs(db, account_id, [content])
    return digest


def expire_snapshots(platform: Platform) -> None:
    is_old = LaneSnapshot.needed_at < now() - timedelta(days=platform.settings_of(LaneSettings).snapshot_days)
    with platform.database.read() as db:
        old = db.execute(select(LaneSnapshot.account_id, LaneSnapshot.digest).where(is_old)).all()
        needed = set(_needed(platform, db)) if old else set()
    for some in batches(old, 200):
        with platform.database.write() as db:
            for account_id, digest in some:
                it = is_old, LaneSnapshot.account_id == account_id, LaneSnapshot.digest == digest
                if digest in needed:
                    db.connection().execute(update(LaneSnapshot).where(*it).values(needed_at=now()))
                elif db.connection().execute(delete(LaneSnapshot).where(*it)).rowcount:
                    drop_blobs(db, account_id, [digest])


def list_snapshots(connection: Connection) -> None:
    """For a store from before they were listed. Receipts name them."""
    pins = select(Receipt.provenance["pin"]).execution_options(yield_per=500)
    levels = (level for pin in connection.scalars(pins) if isinstance(pin, dict) for level in pin.get("levels", ()))
    named = {(each["accountId"], each["lane"]) for each in levels if _DIGEST.fullmatch(each.get("lane") or "")}
    for some in batches(named):
        connection.execute(insert(LaneSnapshot), [{"account_id": a, "digest": d, "needed_at": now()} for a, d in some])


def _needed(platform: Platform, db: Transaction) -> Iterator[str]:
    """A task of any family may have a pin anywhere in its payload, so every digest there counts."""
    receipts = needed_receipts(platform, db)
    pins = select(cast(Receipt.provenance["pin"], Text)).where(Receipt.id.in_(receipts))
    for query in (pins, select(cast(Task.payload, Text)).where(Task.receipt_id.in_(receipts))):
        for text in db.scalars(query.execution_options(yield_per=100)):
            yield from _DIGEST.findall(text or "")
    yield from platform.gather("remits_needed_snapshots", db=db)
