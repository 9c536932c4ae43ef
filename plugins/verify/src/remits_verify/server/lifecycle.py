"""Starts verifications, changes their contracts, and closes them."""

import secrets
from collections.abc import Iterable
from difflib import get_close_matches

from sqlalchemy import select

from remits_cli import Code, DataMode
from remits_cli.text import some
from remits_components.codes import ComponentCode
from remits_components.contract import Changes
from remits_components.server.api import name_key
from remits_platform.server.calls import Call
from remits_platform.server.database import now
from remits_platform.server.routing import Routes
from remits_verify.codes import VerifyCode
from remits_verify.contract import PACKET_TYPES, VerificationRef
from remits_verify.contract.manifest import MAX_REQUIREMENTS, Manifest, Requirement
from remits_verify.contract.verifications import (
    AMEND,
    CLOSE,
    FIND,
    INVALIDATE,
    START,
    Amendment,
    Close,
    Invalidate,
    Invalidation,
    Start,
    Verification,
    VerificationState,
)
from remits_verify.server.judging.matching import mismatch
from remits_verify.server.judging.staleness import Present
from remits_verify.server.records import expected_world, find, find_open, manifest_of, require_declared, view
from remits_verify.server.tables import VerificationRecord

routes = Routes()


@routes.serve(START)
def start(call: Call, request: Start) -> Verification:
    """Open a verification in the call's world."""
    manifest = request.manifest or Manifest()
    if call.execution_account_id != call.account_id and manifest.world.account_id is None:
        acting = manifest.world.model_copy(update={"account_id": call.execution_account_id})
        manifest = manifest.model_copy(update={"world": acting})
    record = VerificationRecord(
        id=f"env_{secrets.token_hex(6)}",
        account_id=call.account_id,
        data_mode=call.world.data_mode,
        workspace=call.world.workspace,
        workstream_id=call.world.workstream_id,
        user_id=call.principal.user_id,
        world=call.world_facts(),
        summary=request.summary,
        ticket=request.ticket and _ticket(call, request.ticket),
        manifest=manifest.model_dump(mode="json"),
        status=VerificationState.OPEN,
    )
    for twin in _twins(call, record):
        call.warnings.append(
            f"Verification {twin} is open with the same summary in this world. Continue it with `remits-cli verify "
            f"use {twin}`, or close it: `remits-cli verify supersede --envelope {twin} --superseded-by {record.id}`."
        )
    record.claims = _claims_of_ticket(call, record)
    if call.world.data_mode is DataMode.PROD and not (manifest.requirements or record.claims):
        call.warnings.append(
            "*** PROD DATA WITH NO CONTRACT *** Nothing is required, so this can only ever be evidence_only. "
            "Unless that is meant, add a manifest or a claim."
        )
    _review(call, record, manifest)
    _check_suites(call, record, manifest.requirements, request.changes, planned=True)
    call.db.add(record)
    call.db.flush()
    return view(call.db, record)


@routes.serve(FIND)
def find_one(call: Call, request: VerificationRef) -> Verification:
    """A verification and its contract, unjudged."""
    return view(call.db, find(call, request.envelope_id))


@routes.serve(AMEND)
def amend(call: Call, request: Amendment) -> Verification:
    """Replace the manifest, or declare one claim."""
    record = find_open(call, request.envelope_id)
    before = manifest_of(record)
    if manifest := request.manifest:
        restated = {each.id for each in manifest.requirements}
        record.manifest = manifest.model_dump(mode="json")
        record.claims = {name: claim for name, claim in record.claims.items() if name not in restated}
        _review(call, record, manifest)
        _check_suites(call, record, manifest.requirements, request.changes, planned=True)
    if claim := request.claim:
        _check_suites(call, record, [claim], request.changes, planned=False)
        record.claims = record.claims | {claim.id: claim.model_dump(mode="json")}
        _warn_of_strange_types(call, [claim])
    fixed = _claims_of_ticket(call, record)
    if changed := [name for name in fixed if record.claims.get(name) != fixed[name]]:
        raise Code.USAGE(f"Ticket {record.ticket} sets the claim {some(changed)}.", fix="Give yours another id.")
    after = manifest_of(record)
    if len(after.claims) > MAX_REQUIREMENTS:
        raise VerifyCode.VERIFICATION_FULL(f"A verification holds {MAX_REQUIREMENTS} claims at most.")
    if record.packet_count and (before.world, before.requirements) != (after.world, after.requirements):
        record.requirements_changed = True
    return view(call.db, record)


@routes.serve(INVALIDATE)
def invalidate(call: Call, request: Invalidate) -> Verification:
    """Make the evidence so far stale."""
    record = find_open(call, request.envelope_id)
    require_declared(record, request.claims)
    invalidation = Invalidation(at=now(), reason=request.reason, claims=request.claims)
    record.invalidations = [*record.invalidations, invalidation.model_dump(mode="json")]
    return view(call.db, record)


@routes.serve(CLOSE)
def close(call: Call, request: Close) -> Verification:
    """Abandon a verification, or name its successor. Its evidence stays."""
    if request.superseded_by == request.envelope_id:
        raise Code.USAGE("A verification cannot supersede itself.")
    # One closer at a time, so that two cannot supersede each other.
    call.db.lock("verifications:closing")
    record = find_open(call, request.envelope_id)
    if request.superseded_by:
        record.superseded_by = find_open(call, request.superseded_by).id
    record.status, record.reason = (
        VerificationState.SUPERSEDED if request.superseded_by else VerificationState.ABANDONED,
        request.reason,
    )
    return view(call.db, record)


def _ticket(call: Call, reference: str) -> str:
    """On a platform that keeps no tickets, it names one that is kept elsewhere."""
    return str(next(iter(call.platform.gather("remits_ticket_ids", call=call, reference=reference)), reference))


def _claims_of_ticket(call: Call, record: VerificationRecord) -> dict[str, object]:
    found = call.platform.gather("remits_ticket_claims", db=call.db, ticket=record.ticket) if record.ticket else ()
    return {each.id: each.model_dump(mode="json") for each in map(Requirement.model_validate, found)}


def _check_suites(
    call: Call,
    record: VerificationRecord,
    requirements: Iterable[Requirement],
    changes: Changes | None,
    *,
    planned: bool,
) -> None:
    """Refuse a suite that does not exist. A manifest may name one that is only `planned`, unless it looks misspelt."""
    expected, named = expected_world(record), [each.suite for each in requirements if each.suite]
    if not named or mismatch(expected, record.world, "stage"):
        return
    world = record.world | {"executionAccountId": expected.get("accountId", record.account_id)} | expected
    suites = Present(call.platform, call.db, (call, changes) if changes else None).suites(
        world, expected.get("componentBranch")
    )
    known = {name_key(each.name): each.name for each in suites}
    for name in named:
        if name_key(name) in known or name in (str(each.id) for each in suites):
            continue
        near = [known[key] for key in get_close_matches(name_key(name), known, 1, 0.85 if planned else 0.6)]
        if planned and not near:
            call.warnings.append(f"No suite is called {name!r} yet.")
            continue
        raise ComponentCode.COMPONENT_NOT_FOUND(
            f"No suite is called {name!r}. "
            + (f"Did you mean {near[0]!r}?" if near else f"There are: {some(known.values(), 10) or 'none'}."),
            fix="Mend the name, or write the suite first.",
        )


def _twins(call: Call, new: VerificationRecord) -> list[str]:
    same = {
        "account_id": new.account_id,
        "status": VerificationState.OPEN,
        "data_mode": new.data_mode,
        "summary": new.summary,
    }
    query = select(VerificationRecord).filter_by(**same, workspace=new.workspace)
    newest = call.db.scalars(query.order_by(VerificationRecord.created_at.desc()))
    return [each.id for each in newest if each.world["gitBranch"] == new.world["gitBranch"]][:3]


def _review(call: Call, record: VerificationRecord, manifest: Manifest) -> None:
    expected = expected_world(record)
    # The verification is stored and guarded under these two, so they cannot be overridden.
    home = {field: expected[field] for field in ("repoAccountId", "dataMode")}
    if difference := mismatch(home, record.world, "stage"):
        raise VerifyCode.WRONG_WORLD(
            f"The manifest is about another world than the verification: {difference}.",
            fix=f"Run `verify start` with --account-id {home['repoAccountId']} --data-mode {home['dataMode']}.",
        )
    if difference := mismatch(expected, record.world, "stage"):
        call.warnings.append(f"Evidence from where the verification was started will not count: {difference}.")
    for each in manifest.required_evidence:
        if each.packet_type and not each.discriminated:
            call.warnings.append(
                f"Requirement {each.id} has a packetType and no discriminator, so any {each.packet_type} satisfies it. "
                "Add a suite, tool, category or sha256."
            )
    _warn_of_strange_types(call, manifest.requirements)


def _warn_of_strange_types(call: Call, requirements: Iterable[Requirement]) -> None:
    for each in requirements:
        if each.packet_type not in (None, *PACKET_TYPES):
            call.warnings.append(
                f"No built-in command produces {each.packet_type}, which {each.id} needs. "
                f"They produce: {', '.join(PACKET_TYPES)}."
            )
