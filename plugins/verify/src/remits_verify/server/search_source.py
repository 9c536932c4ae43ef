"""Verifications as `recall` finds them."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from sqlalchemy import Select, select

from remits_platform.server.database import Transaction
from remits_platform.server.hooks import SearchEntry, SearchSource, SearchText
from remits_verify.server.records import manifest_of
from remits_verify.server.tables import VerificationRecord


def _listing(account_id: int, data_mode: str) -> Select[str, datetime]:
    changed = select(VerificationRecord.id, VerificationRecord.updated_at)
    return changed.filter_by(account_id=account_id, data_mode=data_mode)


def _read(db: Transaction, _: int, ids: Sequence[str]) -> Iterator[SearchEntry]:
    """With no verdict, which holds only for the source of the moment. The hit's command gives that."""
    for record in db.scalars(select(VerificationRecord).where(VerificationRecord.id.in_(ids))):
        requirements = manifest_of(record).requirements
        said = [record.summary, *(f"Claim: {each.text}" for each in requirements if each.text), record.reason]
        yield SearchEntry(
            record.id,
            record.summary,
            [SearchText("\n".join(filter(None, said)), record.updated_at)],
            ["verify", "report", "--envelope", record.id],
            status=record.status,
            components=[each.suite for each in requirements if each.suite],
        )


VERIFICATIONS = SearchSource("verification", _listing, _read)
