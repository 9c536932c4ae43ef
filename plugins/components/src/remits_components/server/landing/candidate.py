"""The components that a sync is about to land: git's tree, with the ids and rollbacks that git does not have yet."""

from collections.abc import Mapping

from remits_cli.text import some
from remits_components.codes import ComponentCode
from remits_components.contract.landing import (
    ComponentChange,
    SyncRequest,
)
from remits_components.history import merge_base
from remits_components.layout import Layout, signature
from remits_components.server.landing import numbering
from remits_components.server.landing.branch_state import SYNC_AGAIN, BranchState
from remits_components.server.landing.mirror import GitFile, Mirror, Snapshot
from remits_components.server.landing.planning import NO_PLUGIN, SyncPlan, plan_sync, without_plugin
from remits_components.server.landing.rollback import reverting_files, target_revision, with_texts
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
from remits_components.server.source.unpushed import Revert, ids_in_use
from remits_platform.server.calls import Call


class LandingCandidate:
    def __init__(self, call: Call, request: SyncRequest, mirror: Mirror, state: BranchState, tip: str | None) -> None:
        self._call, self._request, self._mirror, self._state = call, request, mirror, state
        self._account_id, self.layout, self.tip = call.account_id, mirror.layout, tip
        self.edits: dict[str, GitFile | str | None] = {}
        """What the platform's own commit changes."""
        self.ids: dict[str, int] = {}
        self.reverts: dict[str, Revert] = {}
        self.kind, self.message = "sync", "Number new components and refresh account-info.json"
        self._read()

    def plan(self) -> SyncPlan:
        plan = plan_sync(
            self._account_id,
            self.tree,
            self.left_out | self._kept.keys(),
            self._state.trunk,
            self._state.variant,
            self._base if self._state.branch else None,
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

    def number(self, plan: SyncPlan) -> dict[str, ComponentDefinition]:
        """Give ids, and rename the files. Returns what each was, by its new key."""
        newcomers = [each for each in self._unnamed if each.key in plan.outcome]
        numbers, renamed = {each.key: each.id for each in newcomers if each.id}, {}
        if unnumbered := [each for each in newcomers if not each.id]:
            numbers |= numbering.reserve(
                self._call.db, self._account_id, self._state.branch, unnumbered, self.tree.values()
            )
            self._call.commit()
        for old in (each for each in newcomers if each.key not in self.reverts):
            new = self.tree.pop(old.key).numbered(numbers[old.key])
            self.tree[new.key], renamed[new.key] = new, old
            for before, after in zip(old.files.values(), new.files.values(), strict=True):
                self.edits |= {before.path: None, after.path: self.snapshot.objects[before.path]}
        return renamed

    def keep_names(self, renamed: Mapping[str, ComponentDefinition]) -> None:
        """They have their ids, and their files stay as git has them."""
        for key, old in renamed.items():
            self.tree[key] = kept = self.tree[key].model_copy(update={"files": old.files})
            self.ids[old.stem.key] = kept.id or 0

    def texts(self, rows: Mapping[str, LayerEntry | None]) -> list[str]:
        """Of what the rows write. A rehearsal is not sent those that the platform holds."""
        written = (held.definition for held in rows.values() if held and not held.tombstone)
        texts = self.snapshot.texts
        return [texts[file.digest] for each in written for file in each.files.values() if file.digest in texts]

    def reverted_texts(self) -> list[str]:
        return [self.snapshot.texts[each] for revert in self.reverts.values() for each in revert.files.values()]

    def pushed(self) -> None:
        """git has the `edits` now."""
        self.ids = ids_in_use(self._mirror.layout, self.ids, self.snapshot.objects.keys() - self.edits.keys())
        self.reverts = {}

    def unsynced(self) -> list[str]:
        """The files that do not land."""
        by_stem = self.layout.by_stem(self.snapshot.objects if self.left_out else ())
        return [*(path for stem in by_stem if stem.key in self.left_out for path in by_stem[stem]), *self.undeclared]

    def _read(self) -> None:
        """Read the tree to land, and check whichever of its components the platform does not hold yet."""
        rehearsal, mirror = self._request.rehearsal, self._mirror
        if rehearsal:
            require_same_layout(self.layout, rehearsal.files)
            snapshot = Snapshot(dict(rehearsal.files.digests), strays=rehearsal.files.undeclared)
        else:
            snapshot = mirror.read(self.tip)
        self.snapshot = snapshot
        base = rehearsal.trunk_base if rehearsal else merge_base(mirror.git, self.tip, self._state.trunk_history)
        base_snapshot = mirror.read(mirror.git.commit(base) if base and self._state.branch else None)
        self._base = _signatures(self._with_ids(base_snapshot), base_snapshot)
        self.ids = ids_in_use(mirror.layout, self._state.unpushed.ids, snapshot.digests)
        self.layout = mirror.layout.with_ids(self.ids)
        self.trailers = mirror.trailers(self._state.commit, self.tip) if self.tip else {}
        self._revert(self._asked_reverts(base_snapshot))
        unreadable = self.layout.by_stem(problem.path for problem in snapshot.unreadable)
        tree = {stem: files for stem, files in tree_of(self.layout, snapshot.digests).items() if stem not in unreadable}
        stored = [*live(self._state.trunk).values(), *live(self._state.variant or {}).values()]
        self._kept = without_plugin(self.layout, stored, tree, snapshot.strays)
        tree = {stem: files for stem, files in tree.items() if stem.key not in self._kept} if self._kept else tree
        same, fresh = split_known(tree, stored)
        if rehearsal:
            with self._call.platform.database.read() as db:
                snapshot.texts = texts_for(db, self._account_id, rehearsal.files, digests_in(fresh))
        intake = check_files(self._call.platform, same, fresh, snapshot.texts)
        self.errors = [*snapshot.unreadable, *(problem for found in intake.problems.values() for problem in found)]
        self._unnamed = [each for each in intake.definitions.values() if each.lacks_id_in_name]
        self._unnumbered = [] if self._request.push else [each for each in self._unnamed if not each.id]
        self.left_out = {stem.key for stem in (*unreadable, *intake.problems)} | {each.key for each in self._unnumbered}
        self.tree = intake.definitions
        self.undeclared = list(filter(self.layout.is_undeclared, snapshot.strays))
        if misnamed := sorted(set(snapshot.strays).difference(self.undeclared)):
            self._call.warnings.append(f"Not named like a component, so left out: {some(misnamed)}.")
        if self.undeclared:
            self._call.warnings.append(
                f"Left out, since no family or language of this platform has such files: {some(self.undeclared)}."
            )

    def _with_ids(self, snapshot: Snapshot) -> Layout:
        layout = self._mirror.layout
        return layout.with_ids(ids_in_use(layout, self._state.unpushed.ids, snapshot.digests))

    def _asked_reverts(self, base: Snapshot) -> dict[str, dict[str, str]]:
        if not self._request.rollback:
            return {}
        snapshot, synced = self.snapshot, self._state.commit and self._mirror.git.commit(self._state.commit)
        if not synced or (synced != self.tip and self._mirror.read(synced).digests != snapshot.digests):
            raise ComponentCode.CANNOT_ROLL_BACK(
                f"The remote's {self._state.name} has changes that are not synced. A rollback would land them too.",
                SYNC_AGAIN,
                fix="Sync them or revert them in git, then roll back.",
            )
        with self._call.platform.database.read() as db:
            target = target_revision(db, self._account_id, self._state.branch, self._request.rollback.to)
            self.kind, self.message = "rollback", f"Roll back components to revision {target}"
            return reverting_files(db, self._with_ids(base), self._account_id, self._state.branch, target, base)

    def _revert(self, asked: Mapping[str, dict[str, str]]) -> None:
        """Put these files in the tree, and those of earlier rollbacks that git still lacks."""
        snapshot, earlier = self.snapshot, self._state.unpushed.reverts
        self._overtaken: set[str] = set()
        """Rolled back, and since then changed in git without that rollback."""
        if not (asked or earlier):
            return
        in_git = _signatures(self.layout, snapshot)
        standing = {key: each.files for key, each in earlier.items() if in_git.get(key) == each.undone}
        self._overtaken = earlier.keys() - standing.keys() - asked.keys()
        with self._call.platform.database.read() as db:
            wanted = with_texts(db, self._account_id, standing) | dict(asked)
        present = self.layout.by_stem({*snapshot.objects, *snapshot.digests})
        gone = {path for stem, paths in present.items() if stem.key in wanted for path in paths}
        snapshot.unreadable = [problem for problem in snapshot.unreadable if problem.path not in gone]
        snapshot.digests = {path: each for path, each in snapshot.digests.items() if path not in gone}
        self.edits |= dict.fromkeys(gone)
        for files in wanted.values():
            self.edits |= files
            for path, text in files.items():
                snapshot.put(path, text)
        restored = _signatures(self.layout, snapshot)
        self.reverts = {
            key: Revert(undone=in_git.get(key), files={path: snapshot.digests[path] for path in files})
            for key, files in wanted.items()
            if restored.get(key) != in_git.get(key)
        }
        if not asked:
            self.message = "Roll back components, and refresh account-info.json"


def _signatures(layout: Layout, snapshot: Snapshot) -> dict[str, str]:
    return {stem.key: signature(stem, files) for stem, files in tree_of(layout, snapshot.digests).items()}
