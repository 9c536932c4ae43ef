"""One sync: fetch, plan, gate, number the newcomers, push, and apply in one transaction.

Nothing is written before the gates have passed. Each later step can be repeated, so a sync that was cut
off is finished by running it again. Where the remote refuses the push, the sync goes on without it, and keeps what the
commit would have said as `Unpushed`.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any

from sqlalchemy import select

from remits_cli import ACCOUNT_INFO, NextAction, Redactor, RemitsError
from remits_cli.text import some
from remits_components.account_info import regenerate
from remits_components.codes import ComponentCode
from remits_components.contract.landing import (
    Buckets,
    ComponentChange,
    Gate,
    Refusal,
    RepositoryCheck,
    SyncRequest,
    SyncResult,
    Violation,
    refuse,
)
from remits_components.history import history_of, merge_base
from remits_components.layout import Layout, signature
from remits_components.names import Family
from remits_components.server.landing import account_info, numbering
from remits_components.server.landing.changes import SourceChange, apply_change
from remits_components.server.landing.gates import GateFacts, requested_gates, reservation_gate, standing_gates
from remits_components.server.landing.mirror import GitFile, Mirror, Snapshot
from remits_components.server.landing.planning import NO_PLUGIN, SyncPlan, plan_sync, without_plugin
from remits_components.server.landing.readiness import Readiness
from remits_components.server.landing.remotes import canonical
from remits_components.server.landing.rollback import reverting_files, target_revision, with_texts
from remits_components.server.source import versions
from remits_components.server.source.branches import NO_VARIANT, is_variant
from remits_components.server.source.definitions import ComponentDefinition
from remits_components.server.source.installed import require_same_layout
from remits_components.server.source.intake import (
    check_files,
    digests_in,
    refuse_same_names,
    split_known,
    texts_for,
    tree_of,
)
from remits_components.server.source.layers import LayerEntry, live
from remits_components.server.source.receipts import SyncFacts
from remits_components.server.source.unpushed import Revert, Unpushed, ids_in_use, unpushed_on
from remits_components.server.tables import TRUNK, Head
from remits_components.trailers import OVERWRITTEN, REMOVED
from remits_platform.server.accounts import get_account
from remits_platform.server.calls import Call, LiveChange
from remits_platform.server.database import Transaction

_SYNC_AGAIN = NextAction.of("See the plan as it stands now", "components", "sync", "--dry-run")


class Landing:
    def __init__(self, call: Call, request: SyncRequest, mirror: Mirror) -> None:
        self._call, self._request, self._mirror = call, request, mirror
        mirror.sign_in(request.credential, may_ask=request.can_give_credential)
        self._account_id, self._layout = call.account_id, mirror.layout
        self._live = LiveChange(call, call.account_id)
        self._trunk_name = mirror.fetch()
        self._name = call.claim.git_branch or self._trunk_name
        self._branch = TRUNK if self._name == self._trunk_name else self._name
        self._tip = mirror.tip(self._name)
        self._edits: dict[str, GitFile | str | None] = {}
        """What the platform's own commit changes."""
        self._kind, self._message = "sync", "Number new components and refresh account-info.json"
        if self._tip is None and not request.rehearsal:
            raise ComponentCode.NO_REPOSITORY(
                f"The remote has no branch {self._name}.", fix=f"Run `git push origin {self._name}`."
            )

    def run(self) -> SyncResult:
        self._read_platform()
        self._read_git()
        plan = self._plan()
        readiness = Readiness(self._call, self._branch, plan, self._trunk, self._snapshot.texts)
        result = self._pass_gates(plan, readiness)
        if not self._call.effect.writes:
            return result
        readiness.await_packages()
        assert self._tip
        renamed = self._number([each for each in self._unnamed if each.key in plan.outcome])
        plan = self._plan() if renamed else plan
        commit, refusal = self._push(plan, self._tip)
        if commit == self._tip and renamed:
            self._keep_names(renamed)
            plan = self._plan()
        history = history_of(self._mirror.git, commit)
        message = self._message if self._request.rollback else self._mirror.subject(self._tip)
        with _refusing(result, []), self._live.making() if _schemas_in(plan) else nullcontext():
            landed = self._apply(plan, commit, history, message)
        return self._describe(plan).model_copy(update={**landed, "push_refused": refusal})

    def _read_platform(self) -> None:
        with self._call.platform.database.read() as db:
            self._position = self._position_in(db)
            self._account_uid = get_account(db, self._account_id).uid
            self._trunk = versions.committed_layer(db, self._account_id, TRUNK)
            self._variant = versions.committed_layer(db, self._account_id, self._branch) if self._branch else None
            self._is_feature = bool(self._branch) and not is_variant(db, self._account_id, self._branch)
            self._unpushed = unpushed_on(db, self._account_id, self._branch)
            trunk_head = db.get(Head, (self._account_id, TRUNK))
            self._trunk_history = trunk_head.history if trunk_head and self._branch else []
        if self._branch and not trunk_head:
            raise ComponentCode.TRUNK_NOT_SYNCED(
                f"{self._name} is not trunk, and trunk ({self._trunk_name}) has never been synced.",
                NextAction.of("Sync trunk first", "components", "sync", "--branch", self._trunk_name),
            )
        if self._branch.lower() == NO_VARIANT:
            raise ComponentCode.BRANCH_NOT_FOUND(
                f"A variant cannot be called {NO_VARIANT}: --variant-branch uses that word."
            )
        expected = self._request
        if expected.expected_commit not in (None, self._tip):
            raise ComponentCode.SYNC_MOVED(f"The remote's {self._name} has moved since the plan was made.", _SYNC_AGAIN)
        if expected.expected_revision not in (None, self._position[0]):
            raise ComponentCode.SYNC_MOVED("Somebody has landed since the plan was made.", _SYNC_AGAIN)

    def _read_git(self) -> None:
        """Read the tree to land, and check whichever of its components the platform does not hold yet."""
        rehearsal, mirror = self._request.rehearsal, self._mirror
        if rehearsal:
            require_same_layout(self._layout, rehearsal.files)
            snapshot = Snapshot(dict(rehearsal.files.digests), strays=rehearsal.files.undeclared)
        else:
            snapshot = mirror.read(self._tip)
        self._snapshot = snapshot
        base = rehearsal.trunk_base if rehearsal else merge_base(mirror.git, self._tip, self._trunk_history)
        base_snapshot = mirror.read(mirror.git.commit(base) if base and self._branch else None)
        self._base = _signatures(self._with_ids(base_snapshot), base_snapshot)
        self._ids = ids_in_use(mirror.layout, self._unpushed.ids, snapshot.digests)
        self._layout = mirror.layout.with_ids(self._ids)
        self._trailers = mirror.trailers(self._position[1], self._tip) if self._tip else {}
        self._revert(self._asked_reverts(base_snapshot))
        unreadable = self._layout.by_stem(problem.path for problem in snapshot.unreadable)
        tree = {
            stem: files for stem, files in tree_of(self._layout, snapshot.digests).items() if stem not in unreadable
        }
        stored = [*live(self._trunk).values(), *live(self._variant or {}).values()]
        self._kept = without_plugin(self._layout, stored, tree, snapshot.strays)
        tree = {stem: files for stem, files in tree.items() if stem.key not in self._kept} if self._kept else tree
        same, fresh = split_known(tree, stored)
        if rehearsal:
            with self._call.platform.database.read() as db:
                snapshot.texts = texts_for(db, self._account_id, rehearsal.files, digests_in(fresh))
        intake = check_files(self._call.platform, same, fresh, snapshot.texts)
        self._errors = [*snapshot.unreadable, *(problem for found in intake.problems.values() for problem in found)]
        self._unnamed = [each for each in intake.definitions.values() if each.lacks_id_in_name]
        self._unnumbered = [] if self._request.push else [each for each in self._unnamed if not each.id]
        self._left_out = {stem.key for stem in (*unreadable, *intake.problems)} | {
            each.key for each in self._unnumbered
        }
        self._tree = intake.definitions
        self._undeclared = list(filter(self._layout.is_undeclared, snapshot.strays))
        if misnamed := sorted(set(snapshot.strays).difference(self._undeclared)):
            self._call.warnings.append(f"Not named like a component, so left out: {some(misnamed)}.")
        if self._undeclared:
            self._call.warnings.append(
                f"Left out, since no family or language of this platform has such files: {some(self._undeclared)}."
            )

    def _with_ids(self, snapshot: Snapshot) -> Layout:
        layout = self._mirror.layout
        return layout.with_ids(ids_in_use(layout, self._unpushed.ids, snapshot.digests))

    def _asked_reverts(self, base: Snapshot) -> dict[str, dict[str, str]]:
        if not self._request.rollback:
            return {}
        snapshot, synced = self._snapshot, self._position[1] and self._mirror.git.commit(self._position[1])
        if not synced or (synced != self._tip and self._mirror.read(synced).digests != snapshot.digests):
            raise ComponentCode.CANNOT_ROLL_BACK(
                f"The remote's {self._name} holds changes that are not synced, and a rollback would land them too.",
                _SYNC_AGAIN,
                fix="Sync them or revert them in git, then roll back.",
            )
        with self._call.platform.database.read() as db:
            target = target_revision(db, self._account_id, self._branch, self._request.rollback.to)
            self._kind, self._message = "rollback", f"Roll back components to revision {target}"
            return reverting_files(db, self._with_ids(base), self._account_id, self._branch, target, base)

    def _revert(self, asked: Mapping[str, dict[str, str]]) -> None:
        """Put these files in the tree, and those of earlier rollbacks that git still lacks."""
        snapshot, earlier = self._snapshot, self._unpushed.reverts
        self._reverts: dict[str, Revert] = {}
        self._overtaken: set[str] = set()
        """Rolled back, and since then changed in git without that rollback."""
        if not (asked or earlier):
            return
        in_git = _signatures(self._layout, snapshot)
        standing = {key: each.files for key, each in earlier.items() if in_git.get(key) == each.undone}
        self._overtaken = earlier.keys() - standing.keys() - asked.keys()
        with self._call.platform.database.read() as db:
            wanted = with_texts(db, self._account_id, standing) | dict(asked)
        present = self._layout.by_stem({*snapshot.objects, *snapshot.digests})
        gone = {path for stem, paths in present.items() if stem.key in wanted for path in paths}
        snapshot.unreadable = [problem for problem in snapshot.unreadable if problem.path not in gone]
        snapshot.digests = {path: each for path, each in snapshot.digests.items() if path not in gone}
        self._edits |= dict.fromkeys(gone)
        for files in wanted.values():
            self._edits |= files
            for path, text in files.items():
                snapshot.put(path, text)
        restored = _signatures(self._layout, snapshot)
        self._reverts = {
            key: Revert(undone=in_git.get(key), files={path: snapshot.digests[path] for path in files})
            for key, files in wanted.items()
            if restored.get(key) != in_git.get(key)
        }
        if not asked:
            self._message = "Roll back components, and refresh account-info.json"

    def _plan(self) -> SyncPlan:
        plan = plan_sync(
            self._account_id,
            self._tree,
            self._left_out | self._kept.keys(),
            self._trunk,
            self._variant,
            self._base if self._branch else None,
        )
        plan.buckets.skipped.extend(
            ComponentChange(**dict(each.ref), reason="giving it an id takes a push") for each in self._unnumbered
        )
        plan.buckets.skipped.extend(ComponentChange(**dict(each.ref), reason=NO_PLUGIN) for each in self._kept.values())
        for bucket in (plan.buckets.added, plan.buckets.updated, plan.buckets.removed) if self._overtaken else ():
            bucket[:] = [
                each.model_copy(update={"overwrites": True}) if each.handle in self._overtaken else each
                for each in bucket
            ]
        refuse_same_names(plan.outcome.values())
        return plan

    def _describe(self, plan: SyncPlan) -> SyncResult:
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
            branch=self._name,
            trunk=self._branch == TRUNK,
            dry_run=not self._call.effect.writes,
            commit=self._tip,
            base_revision=self._position[0],
            counts={name: len(buckets[name]) for name in Buckets.model_fields} | {"errors": len(self._errors)},
            errors=self._errors,
            repository_check=check,
        )

    def _pass_gates(self, plan: SyncPlan, readiness: Readiness) -> SyncResult:
        result, gates, warnings = self._describe(plan), self._request.gates, self._call.warnings
        approved = {"expected_removed": REMOVED, "expected_overwritten": OVERWRITTEN}
        with_merged = gates.model_copy(
            update={name: [*getattr(gates, name), *self._trailers.get(each, ())] for name, each in approved.items()}
        )
        facts = GateFacts(
            self._account_id,
            account_info.account_in(self._snapshot.account_info),
            account_info.uid_in(self._snapshot.account_info) not in (None, self._account_uid),
            self._trunk_name,
            self._is_feature,
            self._layout,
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
                branch=self._branch, rows=tried, kind=self._kind, message="", summary=[], texts=self._texts(tried)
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

    def _number(self, newcomers: list[ComponentDefinition]) -> dict[str, ComponentDefinition]:
        """Give ids, and rename the files. Returns what each was, by its new key."""
        numbers, renamed = {each.key: each.id for each in newcomers if each.id}, {}
        if unnumbered := [each for each in newcomers if not each.id]:
            numbers |= numbering.reserve(self._call.db, self._account_id, self._branch, unnumbered, self._tree.values())
            self._call.commit()
        for old in (each for each in newcomers if each.key not in self._reverts):
            new = self._tree.pop(old.key).numbered(numbers[old.key])
            self._tree[new.key], renamed[new.key] = new, old
            for before, after in zip(old.files.values(), new.files.values(), strict=True):
                self._edits |= {before.path: None, after.path: self._snapshot.objects[before.path]}
        return renamed

    def _keep_names(self, renamed: Mapping[str, ComponentDefinition]) -> None:
        """They have their ids, and their files stay as git has them."""
        for key, old in renamed.items():
            self._tree[key] = kept = self._tree[key].model_copy(update={"files": old.files})
            self._ids[old.stem.key] = kept.id or 0

    def _push(self, plan: SyncPlan, tip: str) -> tuple[str, str | None]:
        """The branch's commit afterwards, and the remote's refusal if there was one."""
        with self._call.platform.database.read() as db:
            self._require_unmoved(db)
            # On a variant the file would conflict with every merge from trunk.
            if self._branch == TRUNK:
                facts = account_info.describe(db, self._account_id, plan.outcome.values(), self._snapshot.texts)
                if text := regenerate(self._snapshot.account_info, facts):
                    self._edits[ACCOUNT_INFO] = text
        if not (self._edits and self._request.push):
            return tip, None
        commit = self._mirror.commit(tip, self._edits, self._message, self._call.principal.email)
        if refusal := self._mirror.push(self._name, commit, onto=tip):
            return tip, refusal
        self._ids, self._reverts = (
            ids_in_use(self._mirror.layout, self._ids, self._snapshot.objects.keys() - self._edits.keys()),
            {},
        )
        return commit, None

    def _apply(self, plan: SyncPlan, commit: str, history: list[str], message: str) -> Mapping[str, object]:
        call, db = self._call, self._call.db
        versions.lock_revisions(db, self._account_id)
        self._require_unmoved(db)
        written = [held.definition for held in plan.rows.values() if held and not held.tombstone]
        changes = [f"{bucket} {change}" for bucket, change in plan.buckets.writes()]
        change = SourceChange(
            branch=self._branch,
            rows=plan.rows,
            kind=self._kind,
            message=message,
            summary=changes,
            commit=commit,
            texts=[
                *self._texts(plan.rows),
                *(self._snapshot.texts[each] for revert in self._reverts.values() for each in revert.files.values()),
            ],
            synced=(self._name, plan.outcome),
        )
        revision = apply_change(call, change) or self._position[0]
        numbering.settle(db, self._account_id, [each for each in written if each.key not in self._trunk])
        unsynced = [
            path
            for stem, paths in self._layout.by_stem(self._snapshot.objects).items()
            if stem.key in self._left_out
            for path in paths
        ]
        db.merge(
            Head(
                account_id=self._account_id,
                branch=self._branch,
                git_branch=self._name,
                commit=commit,
                history=history,
                unsynced=[*unsynced, *self._undeclared],
                unpushed=Unpushed(ids=self._ids, reverts=self._reverts).model_dump(),
            )
        )
        call.answer_in({"gitBranch": self._name, "componentBranch": self._name})
        receipt_id = call.receipt(self._kind, SyncFacts(commit=commit, revision=revision, changes=changes).stored())
        if self._trailers and self._branch == TRUNK:
            call.platform.gather(
                "remits_trunk_synced", call=call, commit=commit, revision=revision, trailers=self._trailers
            )
        return {"synced": True, "post_sync_sha": commit, "revision": revision, "receipt_id": receipt_id}

    def _texts(self, rows: Mapping[str, LayerEntry | None]) -> list[str]:
        """Of what the rows write. A rehearsal is not sent those that the platform holds."""
        written = (held.definition for held in rows.values() if held and not held.tombstone)
        texts = self._snapshot.texts
        return [texts[file.digest] for each in written for file in each.files.values() if file.digest in texts]

    def _position_in(self, db: Transaction) -> tuple[int, str | None]:
        """The account's revision, and the branch's synced commit."""
        commit = db.scalar(select(Head.commit).where(Head.account_id == self._account_id, Head.branch == self._branch))
        return versions.latest_revision(db, self._account_id), commit

    def _require_unmoved(self, db: Transaction) -> None:
        if self._position_in(db) != self._position:
            raise ComponentCode.SYNC_MOVED("Somebody landed during the sync.", _SYNC_AGAIN, fix="Sync again.")


def _signatures(layout: Layout, snapshot: Snapshot) -> dict[str, str]:
    return {stem.key: signature(stem, files) for stem, files in tree_of(layout, snapshot.digests).items()}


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
