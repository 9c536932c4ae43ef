"""Lists the components that a world resolves, and shows one with what it uses and what uses it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from remits_cli import DataMode, NextAction, counts
from remits_components.codes import ComponentCode
from remits_components.contract.inspection import (
    LIST,
    SHOW,
    ComponentList,
    ComponentQuery,
    ListedComponent,
    ShownComponent,
    ShowRequest,
)
from remits_components.names import Family, name_key
from remits_components.server.lanes.contents import open_lane
from remits_components.server.lanes.pins import Pin, Resolver
from remits_components.server.lanes.resolution import pin_committed, pin_world
from remits_components.server.library.imports import imports_in
from remits_components.server.source.definitions import SourceFile
from remits_components.server.source.installed import layout_of
from remits_components.server.source.layers import LayerEntry
from remits_platform.server.calls import Call, Receipt
from remits_platform.server.database import batches, get_blobs
from remits_platform.server.routing import Routes
from remits_platform.server.tasks import visible_task

_NAMING = re.compile(r"""\b(\w+)\(\s*["']([^"'\n]{1,200})["']""")
_FAMILY_NAMED_BY = {
    "action": Family.ACTION,
    "agent": Family.AGENT,
    "documents": Family.SCHEMA,
    "embeddable": Family.EMBEDDABLE,
    "event": Family.ACTION,
    "map": Family.ACTION,
    "prompt": Family.PROMPT,
    "reader": Family.READER,
    "render": Family.HTML_TEMPLATE,
    "schedule": Family.ACTION,
    "template": Family.HTML_TEMPLATE,
    "tool": Family.TOOL,
}
MOST_KEPT_FILES = 20_000

Name = tuple[Family, str]

routes = Routes()
_uses_by_file: dict[SourceFile, tuple[Name, ...]] = {}


@routes.serve(LIST)
def list_components(call: Call, query: ComponentQuery) -> ComponentList:
    """By family and name."""
    every, family = _resolved(call), query.component_type and layout_of(call.platform).family(query.component_type)
    found = [
        each
        for each in every
        if family in (None, each.definition.family) and name_key(query.search or "") in name_key(each.definition.name)
    ]
    shown = list(map(_listed, found[query.offset : query.offset + query.limit]))
    families = Counter(str(each.definition.family) for each in every)
    return ComponentList(components=shown, families=families, **counts(shown, len(found), query.offset))


@routes.serve(SHOW)
def show(call: Call, request: ShowRequest) -> ShownComponent:
    """One component, by its name, its id or the path of a file."""
    every = _as_run(call, request.run) if request.run else _resolved(call)
    family = request.component_type and layout_of(call.platform).family(request.component_type)
    meant = (each for each in every if family in (None, each.definition.family) and _is_meant(each, request.component))
    if (held := next(meant, None)) is None:
        raise ComponentCode.COMPONENT_NOT_FOUND(
            f"No component is called {request.component!r}.", NextAction.of("See which there are", "components", "list")
        )
    name, texts, used = _known_as(held), _texts(call, [held]), _uses_of(call, every)
    return ShownComponent(
        **dict(_listed(held)),
        files={file.path: texts[file.digest] for file in held.definition.files.values()},
        uses=[each.definition.ref for each in every if _known_as(each) in used[held.definition.name_key]],
        used_by=[each.definition.ref for each in every if name in used[each.definition.name_key]],
    )


def _resolved(call: Call) -> list[LayerEntry]:
    """Prod runs what has landed."""
    on_prod = call.world.data_mode is DataMode.PROD
    return _every(call, pin_committed(call) if on_prod else pin_world(call, open_lane(call)))


def _as_run(call: Call, task_id: str) -> list[LayerEntry]:
    task = visible_task(call, task_id)
    if not (pin := task and call.db.get_one(Receipt, task.receipt_id).provenance.get("pin")):
        raise ComponentCode.COMPONENT_NOT_FOUND(
            f"There is no run {task_id} of components in {call.world.data_mode} mode.",
            NextAction.of("See which components there are now", "components", "list"),
        )
    return _every(call, Resolver(Pin.model_validate(pin)))


def _every(call: Call, resolver: Resolver) -> list[LayerEntry]:
    return [each for family in layout_of(call.platform).families for each in resolver.every(call.db, family)]


def _listed(held: LayerEntry) -> ListedComponent:
    description = held.definition.settings.get("description")
    return ListedComponent(**dict(held.resolution), description=str(description) if description else None)


def _is_meant(held: LayerEntry, wanted: str) -> bool:
    definition = held.definition
    paths = (file.path for file in definition.files.values())
    return wanted in (str(definition.id), *paths) or name_key(wanted) == name_key(definition.name)


def _texts(call: Call, every: list[LayerEntry]) -> dict[str, str]:
    digests = defaultdict[int, set[str]](set)
    for each in every:
        digests[each.account_id] |= {file.digest for file in each.definition.files.values()}
    blobs = (get_blobs(call.db, account, some) for account, theirs in digests.items() for some in batches(theirs))
    return {digest: content.decode() for each in blobs for digest, content in each.items()}


def _known_as(held: LayerEntry) -> Name:
    definition = held.definition
    if definition.family is Family.MODULE:
        return Family.MODULE, definition.path.rpartition(".")[0].removesuffix("/__init__").replace("/", ".")
    return definition.family, name_key(definition.name)


def _uses_of(call: Call, every: list[LayerEntry]) -> dict[str, set[Name]]:
    """By name key. Only the files that are new since the last time are read."""
    if len(known := _uses_by_file.copy()) > MOST_KEPT_FILES:
        _uses_by_file.clear()
    unread = [each for each in every if not all(file in known for file in each.definition.files.values())]
    texts, files = _texts(call, unread), (file for each in unread for file in each.definition.files.values())
    _uses_by_file.update(fresh := {file: tuple(_used_in(file.path, texts[file.digest])) for file in files})
    known |= fresh
    return {
        each.definition.name_key: {name for file in each.definition.files.values() for name in known[file]}
        for each in every
    }


def _used_in(path: str, source: str) -> Iterator[Name]:
    """What it imports, or names in a call. A name that it works out as it runs is not seen."""
    for word, name in _NAMING.findall(source):
        if word in _FAMILY_NAMED_BY:
            yield _FAMILY_NAMED_BY[word], name_key(name)
    for each in imports_in(path, source).statements:
        yield from ((Family.MODULE, each.module), (Family.MODULE, f"{each.module}.{each.member}"))
