"""Puts a checkout's changes in its lane."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from remits_cli import NextAction
from remits_cli.text import count, some
from remits_components.codes import ComponentCode
from remits_components.contract import Changes, Layer, Staged, StageMode, StageRequest
from remits_components.layout import Layout, digest, signature
from remits_components.server.lanes.contents import LaneContents, lane_id, open_lane
from remits_components.server.library.checks import require_staged_imports
from remits_components.server.source.branches import branches_in, synced_commit
from remits_components.server.source.definitions import ComponentDefinition
from remits_components.server.source.installed import layout_of, require_declared, require_same_layout
from remits_components.server.source.intake import (
    check_files,
    digests_in,
    refuse_same_names,
    split_known,
    texts_for,
    tree_of,
)
from remits_components.server.source.layers import LayerEntries, LayerEntry, content_of, live
from remits_components.server.source.receipts import StageFacts
from remits_components.server.source.unpushed import layout_in
from remits_components.server.source.versions import committed, flattened
from remits_platform.server.calls import Call
from remits_platform.server.database import Transaction, put_blobs

BEHIND = (
    "This checkout is behind the last synced commit. Files that you have not edited resolve as they landed; "
    "`git pull` or merge trunk to catch up."
)


class Restaging(NamedTuple):
    put: dict[str, LayerEntry]
    drop: set[str]
    retained: set[str]
    """Entries that stay although the request did not bring them, and that differ from committed source."""


def reconcile(
    mode: StageMode, incoming: LayerEntries, lane: LayerEntries, own: Collection[str], beneath: LayerEntries
) -> Restaging:
    """What each mode does to a lane. `own` are the entries that this checkout staged."""

    def redundant(key: str, held: LayerEntry) -> bool:
        return held.content == content_of(beneath.get(key))

    others = lane.keys() - incoming.keys()
    shadowing = {key for key in others if not redundant(key, lane[key])}
    drop = {StageMode.MERGE: set(), StageMode.EDITS: shadowing & set(own)}.get(mode, others)
    put = {
        key: held
        for key, held in incoming.items()
        if (
            held != lane[key] or key not in own
            if key in lane
            else mode is not StageMode.EDITS or not redundant(key, held)
        )
    }
    return Restaging(put, drop, (others if mode is StageMode.MERGE else shadowing) - drop)


def stage(call: Call, request: StageRequest) -> tuple[Staged, LaneContents]:
    changes, mode, layout = request.changes, request.mode, layout_in(call)
    definitions = checked_definitions(call, changes, request.edited)
    lane = open_lane(call)
    require_baseline(call.db, call, changes)
    put_blobs(call.db, call.account_id, (text.encode() for text in changes.files.texts))
    deleted = {stem.key for stem in layout.by_stem(changes.deleted)} - definitions.keys()
    beneath = committed_beneath(
        call.db, call, {*definitions, *deleted, *lane.held, *(each.name_key for each in definitions.values())}
    )
    require_declared(layout, _lost_files(definitions, beneath, changes.files.undeclared))
    incoming = as_staged(call.account_id, definitions, deleted, beneath)
    # Behind trunk, a `new_` file may be one that has since been given its id. It shadows that one by name.
    mine = [each for each in definitions.values() if each.id or not changes.behind]
    refuse_same_names(
        [*(each for key, each in live(beneath).items() if key not in incoming and key not in lane.held), *mine]
    )

    before = dict(lane.held)
    if expired := lane.expired - incoming.keys():
        call.warnings.append(
            f"The lane had expired, and no longer holds {some(before[key].definition.path for key in sorted(expired))}."
        )
        lane.drop(expired)
    if mode is StageMode.WORKSET and not (incoming or changes.deleted or request.clear_if_empty):
        mode = StageMode.MERGE
        call.warnings.append("git reports no change, so the lane stays as it is. --empty-workset clear would empty it.")
    own = lane.staged_by(call.claim.checkout_id)
    plan = reconcile(mode, incoming, lane.held, own & lane.on_purpose if request.on_purpose else own, beneath)
    if call.claim.checkout_id:
        _refuse_to_lose([lane.held[key] for key in sorted(lane.staged_by(None))], plan, beneath)
    lane.drop(plan.drop)
    lane.put(
        call, ((held, content_of(beneath.get(key))) for key, held in plan.put.items()), on_purpose=request.on_purpose
    )
    if not plan.put:
        lane.renew(call)
    refuse_same_names(live(lane.held).values())
    fresh = [held for key, held in plan.put.items() if held.content != content_of(beneath.get(key))]
    require_staged_imports(call, before, lane.held, fresh)
    _warn(call, request, [before[key].definition.path for key in sorted(plan.retained)])

    changed = [held for key, held in plan.put.items() if held != before.get(key)]
    paths = [file.path for held in fresh for file in held.definition.files.values()]
    if clashes := paths and call.platform.gather("remits_reserved_paths", call=call, paths=paths):
        call.warnings.append(f"{some(clashes)}. It cannot land meanwhile.")
    facts = StageFacts(
        mode=request.mode,
        changed={held.definition.key: held.content for held in changed},
        dropped=sorted(plan.drop),
        retained=len(plan.retained),
    )
    staged = Staged(
        mode=request.mode,
        lane_id=lane.id,
        workset=len(incoming) if mode is StageMode.EDITS else request.workset,
        submitted=len(incoming),
        overlay=len(lane.held),
        uploaded_files=len(changes.files.texts),
        updated=[held.definition.ref for held in changed if not held.tombstone],
        deleted=[held.definition.ref for held in changed if held.tombstone],
        dropped=[before[key].definition.ref for key in sorted(plan.drop)],
        retained=len(plan.retained),
        expires_at=lane.lane.expires_at if lane.lane else None,
        receipt_id=call.receipt(facts.kind, facts.stored()),
    )
    return staged, lane


def checked_definitions(
    call: Call, changes: Changes, edited: Collection[str] | None = None
) -> dict[str, ComponentDefinition]:
    """Parse and check what is new. No write transaction is open meanwhile."""
    tree = tree_of(layout_in(call), changes.files.digests)
    if not tree:
        return {}
    sent = {digest(text): text for text in changes.files.texts}
    all_placed = not changes.files.undeclared and sum(map(len, tree.values())) == len(changes.files.digests)
    if edited is None and all_placed and digests_in(tree) <= sent.keys():
        return check_files(call.platform, {}, tree, sent).require_valid()
    with call.platform.database.read() as db:
        require_baseline(db, call, changes)
        staged = LaneContents(db, call.account_id, lane_id(call)).held
        same, fresh = split_known(tree, live(committed_beneath(db, call, [stem.key for stem in tree])).values())
        own = {stem.path for stem in fresh} if edited is None else set(edited)
        if old := [stem.path for stem in fresh if stem.path not in own]:
            call.warnings.append(
                f"Left out, since you have not edited them and they are behind what has landed: {some(old)}."
            )
        restaged, fresh = split_known(
            {stem: files for stem, files in fresh.items() if stem.path in own}, live(staged).values()
        )
        texts = texts_for(db, call.account_id, changes.files, digests_in(fresh))
    return check_files(call.platform, same | restaged, fresh, texts).require_valid()


def as_staged(
    account_id: int, definitions: Mapping[str, ComponentDefinition], deleted: Collection[str], beneath: LayerEntries
) -> dict[str, LayerEntry]:
    tombstones = {key: each for key, each in live(beneath).items() if key in deleted}
    return {
        key: LayerEntry(account_id=account_id, layer=Layer.LANE, definition=each, tombstone=key in tombstones)
        for key, each in (tombstones | dict(definitions)).items()
    }


def local_contents(layout: Layout, changes: Changes) -> dict[str, str | None]:
    """For each component that the checkout has edited, its content as `Held.content` gives it."""
    contents: dict[str, str | None] = dict.fromkeys(stem.key for stem in layout.by_stem(changes.deleted))
    return contents | {
        stem.key: signature(stem, files) for stem, files in tree_of(layout, changes.files.digests).items()
    }


def unstaged_files(call: Call, changes: Changes, lane: LaneContents, used: LayerEntries | None = None) -> list[str]:
    """The files in which the checkout differs from what a run would meet, if it `used` just those entries."""
    require_baseline(call.db, call, changes)
    layout = layout_in(call)
    local, used = local_contents(layout, changes), lane.held if used is None else used
    beneath = committed_beneath(call.db, call, {*local, *used})
    running = beneath | dict(used)
    # A file that was changed back is no edit any more, but its entry would still run.
    reverted = lane.staged_by(call.claim.checkout_id) & used.keys()
    contents = {key: content_of(beneath.get(key)) for key in reverted} | local
    files: dict[str, dict[str, str]] = {key: _files_of(beneath.get(key)) for key in reverted} | {
        key: {} for key in local
    }
    files |= {stem.key: each for stem, each in tree_of(layout, changes.files.digests).items()}
    if changes.behind:
        call.warnings.append(BEHIND)
    return sorted(
        path
        for key, content in contents.items()
        if content != content_of(running.get(key))
        for path in dict(files[key].items() ^ _files_of(running.get(key)).items())
    )


def _files_of(held: LayerEntry | None) -> dict[str, str]:
    return dict(held.definition.files.values()) if held and not held.tombstone else {}


def committed_beneath(db: Transaction, call: Call, about: Collection[str] | None) -> dict[str, LayerEntry]:
    """What the lane's account resolves without the lane."""
    if about is not None and not about:
        return {}
    return flattened(committed(db, call.account_id, branches_in(db, call.claim)[call.account_id], about=about))


def require_baseline(db: Transaction, call: Call, changes: Changes) -> None:
    """Changes can be read only against the commit, and by the layout, from which the client worked them out."""
    if changes.baseline != synced_commit(db, call.account_id, call.claim.git_branch):
        raise ComponentCode.BASELINE_MOVED(
            "The branch was synced while the edits were being worked out.", fix="Run it again."
        )
    require_same_layout(layout_of(call.platform), changes.files, changes.deleted)


def _lost_files(
    definitions: Mapping[str, ComponentDefinition], beneath: LayerEntries, undeclared: Collection[str]
) -> Iterator[str]:
    """The committed files that these components would be staged without, because their plugin is gone."""
    for key in definitions.keys() & beneath.keys() if undeclared else ():
        for field, file in beneath[key].definition.files.items():
            if field not in definitions[key].files and file.path in undeclared:
                yield file.path


def _refuse_to_lose(only_copies: Iterable[LayerEntry], plan: Restaging, beneath: LayerEntries) -> None:
    for held in only_copies:
        key = held.definition.key
        after = beneath.get(key) if key in plan.drop else plan.put.get(key, held)
        if content_of(after) != held.content:
            raise ComponentCode.WOULD_LOSE_EDIT(
                f"{held.definition.path} was edited in the lane by a tool, and this would lose the only copy.",
                NextAction.of("See the edit", "components", "diff", "--from", "working", "--to", "lane"),
                fix="Copy the edit into your file, or give it up with `remits-cli components clear`.",
            )


def _warn(call: Call, request: StageRequest, retained: list[str]) -> None:
    if request.changes.behind:
        call.warnings.append(BEHIND)
    if retained and request.mode is StageMode.EDITS:
        call.warnings.append(f"Staged in this lane by others, and left to run: {some(retained)}.")
    elif retained and request.mode is StageMode.MERGE:
        entries = count(len(retained), "earlier entry", "earlier entries")
        call.warnings.append(
            f"Retained {entries}, which a run still resolves: {some(retained)}. --workset would drop them."
        )
