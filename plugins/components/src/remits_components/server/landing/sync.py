"""One sync: fetch, plan, gate, number the newcomers, push, and apply in one transaction.

Nothing is written before the gates have passed. Each later step can be repeated, so a sync that was cut
off is finished by running it again. Where the remote refuses the push, the sync goes on without it, and keeps what the
commit would have said as `Unpushed`.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any

from remits_cli import ACCOUNT_INFO, Redactor, RemitsError
from remits_cli.hosting import account_id_in
from remits_cli.text import some
from remits_components.account_info import regenerate
from remits_components.codes import ComponentCode
from remits_components.contract.landing import (
    Buckets,
    Gate,
    Refusal,
    RepositoryCheck,
    SyncRequest,
    SyncResult,
    Violation,
    refuse,
)
from remits_components.history import history_of
from remits_components.names import Family
from remits_components.server.landing import account_info, numbering
from remits_components.server.landing.branch_state import SYNC_AGAIN, BranchState
from remits_components.server.landing.candidate import LandingCandidate
from remits_components.server.landing.changes import SourceChange, apply_change
from remits_components.server.landing.gates import GateFacts, requested_gates, reservation_gate, standing_gates
from remits_components.server.landing.mirror import Mirror
from remits_components.server.landing.planning import SyncPlan
from remits_components.server.landing.readiness import Readiness
from remits_components.server.landing.remotes import canonical
from remits_components.server.source import versions
from remits_components.server.source.layers import LayerEntry
from remits_components.server.source.receipts import SyncFacts
from remits_components.server.source.unpushed import Unpushed
from remits_components.server.tables import TRUNK, Head
from remits_components.trailers import OVERWRITTEN, REMOVED
from remits_platform.server.calls import Call, LiveChange


class Landing:
    def __init__(self, call: Call, request: SyncRequest, mirror: Mirror) -> None:
        self._call, self._request, self._mirror = call, request, mirror
        self._account_id, self._live = call.account_id, LiveChange(call, call.account_id)
        mirror.sign_in(request.credential, may_ask=request.can_give_credential)
        with mirror.fetching() as trunk_name, call.platform.database.read() as db:
            name = call.claim.git_branch or trunk_name
            self._state = BranchState(db, call.account_id, name, trunk_name)
        if (tip := mirror.tip(name)) is None and not request.rehearsal:
            raise ComponentCode.NO_REPOSITORY(f"The remote has no branch {name}.", fix=f"Run `git push origin {name}`.")
        if request.expected_commit not in (None, tip):
            raise ComponentCode.SYNC_MOVED(f"The remote's {name} has moved since the plan was made.", SYNC_AGAIN)
        if request.expected_revision not in (None, self._state.revision):
            raise ComponentCode.SYNC_MOVED("Somebody has landed since the plan was made.", SYNC_AGAIN)
        self._candidate = LandingCandidate(call, request, mirror, self._state, tip)

    def run(self) -> SyncResult:
        candidate = self._candidate
        plan = candidate.plan()
        readiness = Readiness(self._call, self._state.branch, plan, self._state.trunk, candidate.snapshot.texts)
        result = self._pass_gates(plan, readiness)
        if not self._call.effect.writes:
            return result
        readiness.await_packages()
        assert candidate.tip
        renamed = candidate.number(plan)
        plan = candidate.plan() if renamed else plan
        commit, refusal = self._push(plan, candidate.tip)
        if commit == candidate.tip and renamed:
            candidate.keep_names(renamed)
            plan = candidate.plan()
        history = history_of(self._mirror.git, commit)
        message = candidate.message if self._request.rollback else self._mirror.subject(candidate.tip)
        with _refusing(result, []), self._live.making() if _schemas_in(plan) else nullcontext():
            landed = self._apply(plan, commit, history, message)
        return self._describe(plan).model_copy(update={**landed, "push_refused": refusal})

    def _describe(self, plan: SyncPlan) -> SyncResult:
        candidate, state = self._candidate, self._state
        buckets, origin, folder, mirror = dict(plan.buckets), self._request.origin, self._request.folder, self._mirror
        check = None
        if origin is not None:
            check = RepositoryCheck(
                matches=canonical(origin) == canonical(mirror.remote) and folder in (None, mirror.folder),
                origin=_shown(origin, folder),
                repository=_shown(mirror.remote, mirror.folder),
            )
        listed: dict[str, Any] = buckets | ({"unchanged": []} if self._request.summary else {})
        return SyncResult(
            **listed,
            branch=state.name,
            trunk=state.branch == TRUNK,
            dry_run=not self._call.effect.writes,
            commit=candidate.tip,
            base_revision=state.revision,
            counts={name: len(buckets[name]) for name in Buckets.model_fields} | {"errors": len(candidate.errors)},
            errors=candidate.errors,
            repository_check=check,
        )

    def _pass_gates(self, plan: SyncPlan, readiness: Readiness) -> SyncResult:
        candidate, state = self._candidate, self._state
        result, gates, warnings = self._describe(plan), self._request.gates, self._call.warnings
        approved = {"expected_removed": REMOVED, "expected_overwritten": OVERWRITTEN}
        with_merged = gates.model_copy(
            update={name: [*getattr(gates, name), *candidate.trailers.get(each, ())] for name, each in approved.items()}
        )
        facts = GateFacts(
            self._account_id,
            account_id_in(candidate.snapshot.account_info),
            candidate.snapshot.account_info.get("accountUid") not in (None, state.account_uid),
            state.trunk_name,
            state.is_feature,
            candidate.layout,
        )
        violations = list(requested_gates(result, gates, facts))
        standing = list(standing_gates(result, with_merged, facts))
        if not self._request.rollback:  # Nothing may stand in the way back.
            readiness.require_imports()
            result = result.model_copy(update={"tests": readiness.tests(asked=bool(self._request.rehearsal))})
            standing += readiness.violations(result.tests, gates)
            standing += [] if gates.over_reservations else reservation_gate(self._clashes(plan))
        if any(each.gate is Gate.FAIL_ON_REMOVED for each in violations):
            standing = [each for each in standing if each.gate is not Gate.REMOVAL]
        if self._call.effect.writes or self._request.rehearsal:
            violations = _in_order([*violations, *standing])
        else:
            warnings += [f"The real run would be refused. {each.message} {each.fix}" for each in standing]
        if tried := plan.rows if not self._request.rollback and readiness.concerns_descendants else _schemas_in(plan):
            trial = SourceChange(
                branch=state.branch,
                rows=tried,
                kind=candidate.kind,
                message="",
                summary=[],
                texts=candidate.texts(tried),
            )
            with _refusing(result, violations):
                self._live.rehearse(lambda call: apply_change(call, trial))
        if violations:
            raise refuse(result, *violations)
        if (check := result.repository_check) and not check.matches:
            warnings.append(f"The platform syncs {check.repository}, which is not this checkout's origin.")
        if result.errors:
            warnings.append(f"Left as they were, because of errors: {some(problem.path for problem in result.errors)}.")
        return result

    def _clashes(self, plan: SyncPlan) -> list[str]:
        written = (file.path for held in plan.rows.values() if held for file in held.definition.files.values())
        paths = sorted({*written, *(change.path for _, change in plan.buckets.writes())})
        with self._call.using(self._call.platform.database.read) as reading:
            return self._call.platform.gather("remits_reserved_paths", call=reading, paths=paths) if paths else []

    def _push(self, plan: SyncPlan, tip: str) -> tuple[str, str | None]:
        """The branch's commit afterwards, and the remote's refusal if there was one."""
        candidate, state = self._candidate, self._state
        with self._call.platform.database.read() as db:
            state.require_unmoved(db)
            # On a variant the file would conflict with every merge from trunk.
            if state.branch == TRUNK:
                facts = account_info.describe(db, self._account_id, plan.outcome.values(), candidate.snapshot.texts)
                if text := regenerate(candidate.snapshot.account_info, facts):
                    candidate.edits[ACCOUNT_INFO] = text
        if not (candidate.edits and self._request.push):
            return tip, None
        commit = self._mirror.commit(tip, candidate.edits, candidate.message, self._call.principal.email)
        if refusal := self._mirror.push(state.name, commit, onto=tip):
            return tip, refusal
        candidate.pushed()
        return commit, None

    def _apply(self, plan: SyncPlan, commit: str, history: list[str], message: str) -> Mapping[str, object]:
        candidate, state = self._candidate, self._state
        call, db = self._call, self._call.db
        versions.lock_revisions(db, self._account_id)
        state.require_unmoved(db)
        written = [held.definition for held in plan.rows.values() if held and not held.tombstone]
        changes = [f"{bucket} {change}" for bucket, change in plan.buckets.writes()]
        change = SourceChange(
            branch=state.branch,
            rows=plan.rows,
            kind=candidate.kind,
            message=message,
            summary=changes,
            commit=commit,
            texts=[*candidate.texts(plan.rows), *candidate.reverted_texts()],
            synced=(state.name, plan.outcome),
        )
        revision = apply_change(call, change) or state.revision
        numbering.settle(db, self._account_id, [each for each in written if each.key not in state.trunk])
        db.merge(
            Head(
                account_id=self._account_id,
                branch=state.branch,
                git_branch=state.name,
                commit=commit,
                history=history,
                unsynced=candidate.unsynced(),
                unpushed=Unpushed(ids=candidate.ids, reverts=candidate.reverts).model_dump(),
            )
        )
        call.answer_in({"gitBranch": state.name, "componentBranch": state.name})
        receipt_id = call.receipt(candidate.kind, SyncFacts(commit=commit, revision=revision, changes=changes).stored())
        if candidate.trailers and state.branch == TRUNK:
            call.platform.gather(
                "remits_trunk_synced", call=call, commit=commit, revision=revision, trailers=candidate.trailers
            )
        return {"synced": True, "post_sync_sha": commit, "revision": revision, "receipt_id": receipt_id}


def _shown(remote: str, folder: str | None) -> str:
    return Redactor().text(remote) + (f" (in {folder})" if folder else "")


def _schemas_in(plan: SyncPlan) -> dict[str, LayerEntry | None]:
    return {key: held for key, held in plan.rows.items() if key.startswith(f"{Family.SCHEMA}:")}


def _in_order(violations: list[Violation]) -> list[Violation]:
    return sorted(violations, key=lambda each: list(Gate).index(each.gate))


@contextmanager
def _refusing(result: SyncResult, others: list[Violation]) -> Iterator[None]:
    """A live check's refusal comes with the plan, and with what the other gates say."""
    try:
        yield
    except RemitsError as error:
        if not isinstance(error.result, Refusal):
            raise
        violations = _in_order([*others, *error.result.gate_violations])
        raise refuse(result, *violations, next_actions=error.next_actions) from None
