from datetime import timedelta

import pytest
from sqlalchemy import func, select, update

from remits_cli.transfers import CHUNK_BYTES
from remits_platform.server.calls import Event, Receipt
from remits_platform.server.database import now
from remits_platform.server.hooks import Platform, Settings
from remits_platform.server.host.retention import expire
from remits_platform.server.store.tables import Chunk, StoredReply
from support.sources import import_scan
from support.tickets import open_ticket


@pytest.mark.slow
def test_old_events_replies_and_cut_off_uploads_go_and_the_rest_stays(cli):
    cli.ok("init", "acme", "--empty")
    repo = cli.at("acme")
    import_scan(repo, b"a" * CHUNK_BYTES + b"b")
    open_ticket(repo)
    open_ticket(repo)
    cli.ok("platform", "stop")
    platform, long_ago = Platform(cli.state / "platform", Settings()), now() - timedelta(days=31)

    def counts():
        with platform.database.read() as db:
            return [
                db.scalar(select(func.count()).select_from(table)) for table in (Event, StoredReply, Chunk, Receipt)
            ]

    with platform.database.write() as db:
        db.add(Chunk(account_id=repo.account_id, data_mode="test", digest="cut-off", content=b"c"))
    events, replies, chunks, receipts = before = counts()
    expire(platform)
    assert counts() == before
    assert (events > 1, replies > 1, chunks) == (True, True, 3)

    with platform.database.write() as db:
        for table in (Event, StoredReply, Receipt):
            db.execute(update(table).values(created_at=long_ago))
        db.execute(update(Chunk).where(Chunk.loose_since.is_not(None)).values(loose_since=long_ago))
    expire(platform)
    assert counts() == [1, 0, 2, receipts]
    platform.database.close()
