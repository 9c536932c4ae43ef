"""The plan of a sync, from plain values. Dry run, gates and the write all use this one."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from remits_components.contract import ComponentRef, Layer
from remits_components.contract.landing import Buckets, ComponentChange
from remits_components.declarations import SIDECAR
from remits_components.layout import Layout, Stem, slot_of
from remits_components.names import Family
from remits_components.server.source.definitions import ComponentDefinition
from remits_components.server.source.layers import LayerEntries, LayerEntry, content_of
from remits_components.server.source.versions import MOST_KEPT_ENTRIES

BEHIND_TRUNK = "the branch is behind trunk and has not touched it, so trunk's version stays"
NO_PLUGIN = "the platform has no plugin for its family or language, so it stays as it was"


@dataclass
class SyncPlan:
    buckets: Buckets = field(default_factory=Buckets)
    rows: dict[str, LayerEntry | None] = field(default_factory=dict)
    """What to write on the branch. None ends a row."""
    outcome: dict[str, ComponentDefinition] = field(default_factory=dict)
    """Everything that the branch resolves afterwards."""


def plan_sync(
    account_id: int,
    tree: Mapping[str, ComponentDefinition],
    left_out: Collection[str],
    trunk: LayerEntries,
    variant: LayerEntries | None = None,
    base: Mapping[str, str] | None = None,
) -> SyncPlan:
    """Make a branch resolve `tree`. Components that are `left_out` stay as they are.

    For a variant, `base` has the content hashes at its merge base with trunk: only what differs from there is its own.
    """
    plan, own, below = SyncPlan(), trunk if variant is None else variant, {} if variant is None else trunk
    layer = Layer.TRUNK if variant is None else Layer.VARIANT
    for key in sorted({*tree, *own, *below}):
        wanted, row, inherited = tree.get(key), own.get(key), below.get(key)
        if variant is None and row and row.definition is wanted and _is_plain(row) and key not in left_out:
            plan.outcome[key] = wanted  # The rest would find the same, for thousands of components.
            plan.buckets.unchanged.append(_unchanged(wanted.family, wanted.id, wanted.name, wanted.path))
            continue
        before, content, origin = row or inherited, wanted.hash if wanted else None, (base or {}).get(key)
        if key in left_out or (before and before.auxiliary and not wanted):
            plan.outcome |= {key: before.definition} if before and not before.tombstone else {}
            continue
        untouched = base is not None and content == origin
        subject = wanted or (inherited.definition if inherited else None)
        new_row = None
        if subject and not untouched and content != content_of(inherited):
            new_row = LayerEntry(
                account_id=account_id, layer=layer, definition=subject, tombstone=not wanted, trunk_hash=origin
            )
        if new_row != (row and row.model_copy(update={"version": 0})):
            plan.rows[key] = new_row
        after = new_row or inherited
        if after and not after.tombstone:
            plan.outcome[key] = after.definition
        if untouched and subject and not row and content != content_of(inherited):
            plan.buckets.skipped.append(ComponentChange(**dict(subject.ref), reason=BEHIND_TRUNK))
        else:
            _classify(plan.buckets, before, plan.outcome.get(key), overwrites=bool(row and not row.in_git))
    return plan


def without_plugin(
    layout: Layout, stored: Iterable[ComponentDefinition], tree: Mapping[Stem, Collection[str]], strays: Iterable[str]
) -> dict[str, ComponentDefinition]:
    """The stored components that git still has, in files that no plugin declares. Else they would look deleted."""
    claimed = {slot_of(path) for path in strays} - {None}
    if not claimed:
        return {}
    places = filter(None, (layout.place_of(path) for paths in tree.values() for path in paths))
    present = {(place.stem.key, place.field) for place in places}
    return {
        each.key: each
        for each in stored
        if slot_of(each.path) in claimed
        for name, file in each.files.items()
        if (each.key, name) not in present and (file.path == each.path or layout.place_of(file.path) is None)
    }


def _is_plain(row: LayerEntry) -> bool:
    """As a sync of trunk writes it."""
    return row.in_git and not (row.tombstone or row.auxiliary or row.trunk_hash)


@lru_cache(maxsize=MOST_KEPT_ENTRIES)
def _unchanged(family: Family, id: int | None, name: str, path: str) -> ComponentRef:
    return ComponentRef(component_type=family, component_id=id, name=name, path=path)


def _classify(
    buckets: Buckets, before: LayerEntry | None, new: ComponentDefinition | None, *, overwrites: bool
) -> None:
    old = before.definition if before and not before.tombstone else None
    if new and not old:
        buckets.added.append(ComponentChange(**dict(new.ref), overwrites=overwrites))
    elif old and not new:
        buckets.removed.append(ComponentChange(**dict(old.ref)))
    elif old and new:
        fields, renamed = changed_fields(old, new), (old.name, old.path) != (new.name, new.path)
        if fields:
            buckets.updated.append(ComponentChange(**dict(new.ref), fields=fields, overwrites=overwrites))
        if renamed:
            buckets.renamed.append(
                ComponentChange(**dict(new.ref), previous_name=old.name, previous_path=old.path, overwrites=overwrites)
            )
        if not (fields or renamed):
            buckets.unchanged.append(_unchanged(new.family, new.id, new.name, new.path))


def changed_fields(old: ComponentDefinition, new: ComponentDefinition) -> list[str]:
    """Files by their field, and the sidecar by the settings that changed in it."""
    was, now = ({name: file.digest for name, file in each.files.items()} for each in (old, new))
    files = {name for name in was | now if was.get(name) != now.get(name)}
    settings = {name for name in old.settings | new.settings if old.settings.get(name) != new.settings.get(name)}
    return sorted(files - {SIDECAR} | settings if settings else files)
