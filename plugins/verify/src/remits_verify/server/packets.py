"""Reads stored packets back, with the platform's receipts in place of their senders' word."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import select

from remits_components.contract import Layer
from remits_components.server.resolution import Provenance
from remits_platform.server.calls import Call
from remits_platform.server.database import Transaction
from remits_platform.server.tables import Receipt, User
from remits_verify.contract import BROWSER_TYPES, PACKET_TYPES, Basis, Evidence, Outcome
from remits_verify.contract.manifest import SourceLayer
from remits_verify.contract.verifications import Packet, Suite, Verification
from remits_verify.server import receipts
from remits_verify.server.records import may_read
from remits_verify.server.staleness import Footing, Present
from remits_verify.server.tables import PacketRecord

_LAYERS = {Layer.LANE: SourceLayer.STAGED, Layer.VARIANT: SourceLayer.VARIANT, Layer.TRUNK: SourceLayer.TRUNK}


def receipt_for(call: Call, said: Evidence) -> Receipt | None:
    """The receipt that backs a packet. One of another kind, or not the caller's to read, backs nothing."""
    receipt = call.db.get(Receipt, said.receipt_id) if said.receipt_id else None
    kind = receipts.KINDS.get(said.packet_type) if said.packet_type in PACKET_TYPES else said.packet_type
    fits = receipt and receipt.kind == kind and receipt.account_id
    return receipt if receipt and fits and may_read(call, receipt.account_id, receipt.data_mode) else None


def basis_of(said: Evidence, receipt: Receipt | None) -> Basis:
    if receipt:
        return Basis.RECEIPT
    return Basis.UNCONFIRMED if said.receipt_id or said.packet_type in receipts.KINDS else Basis.WORD


def name_of(row: PacketRecord) -> str:
    return f"p{row.number}"


def load(db: Transaction, verification: Verification, present: Present) -> list[Packet]:
    """A launch and the status commands after it share a receipt, and are one packet."""
    query = (
        select(PacketRecord, Receipt).outerjoin(Receipt).where(PacketRecord.verification_id == verification.envelope_id)
    )
    groups: dict[object, tuple[Receipt | None, list[PacketRecord]]] = {}
    for row, receipt in db.execute(query.order_by(PacketRecord.number)):
        groups.setdefault(row.receipt_id or row.number, (receipt, []))[1].append(row)
    return [_packet(db, rows, receipt, verification, present) for receipt, rows in groups.values()]


def _packet(
    db: Transaction, rows: Sequence[PacketRecord], receipt: Receipt | None, verification: Verification, present: Present
) -> Packet:
    first, said = rows[0], _merged([Evidence.model_validate(row.said) for row in rows])
    footing = Footing.model_validate(first.footing)
    facts: dict[str, Any] = {}
    if receipt:
        facts |= receipts.facts_of(receipt, said)
        if "components" in receipt.provenance:
            footing = Footing(
                provenance=Provenance.model_validate(receipt.provenance), pin=receipt.provenance.get("pin")
            )
    elif said.packet_type == "test_run":
        facts |= {"suites": [Suite(name=said.subject)] if said.subject else [], "complete": False}
    counts = said.outcome is not Outcome.REFUSED and first.world["repoAccountId"] == verification.world["repoAccountId"]
    return Packet(
        **dict(said) | facts,
        packet_id=name_of(first),
        basis=basis_of(said, receipt),
        world=first.world,
        collected_at=receipt.created_at if receipt else first.created_at,
        user=db.get_one(User, first.user_id).email,
        source_layer=_source_layer(said.packet_type, footing),
        changed=present.changes(footing, first.world, verification.world.get("componentBranch")) if counts else [],
    )


def _source_layer(packet_type: str, footing: Footing) -> SourceLayer | None:
    if footing.provenance:
        met = {each.layer for each in footing.provenance.components}
    elif footing.pin and packet_type in BROWSER_TYPES:
        met = {
            Layer.LANE if each.lane else Layer.VARIANT if each.branch else Layer.TRUNK for each in footing.pin.levels
        }
    else:
        return SourceLayer.STAGED if packet_type == "stage" else None
    return next((name for layer, name in _LAYERS.items() if layer in met), SourceLayer.TRUNK)


def _merged(sayings: Sequence[Evidence]) -> Evidence:
    """Every tag that was given, and the last outcome that was not pending."""
    settled = [each for each in sayings if each.outcome is not Outcome.PENDING] or sayings
    return sayings[0].model_copy(
        update={
            "outcome": settled[-1].outcome,
            "claims": list(dict.fromkeys(name for each in sayings for name in each.claims)),
            "categories": list(dict.fromkeys(name for each in sayings for name in each.categories)),
            "details": {name: value for each in sayings for name, value in each.details.items()},
        }
    )
