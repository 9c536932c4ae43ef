"""A pin fixes what a run can meet. A resolver finds components through it, and remembers what it was asked."""

from collections.abc import Iterable, Iterator

from pydantic import TypeAdapter

from remits_cli import Model, NextAction, World
from remits_cli.text import some
from remits_components.codes import ComponentCode
from remits_components.contract import Resolution, RunSource, Staged, StageMode, StageRequest
from remits_components.layout import Family
from remits_components.server.branches import branches_in
from remits_components.server.definitions import lookup_key
from remits_components.server.lanes import LaneContents, open_lane
from remits_components.server.layers import Held, Holding, visible
from remits_components.server.ledger import committed, latest_revision
from remits_components.server.staging import stage, unstaged_files
from remits_platform.server import blobs
from remits_platform.server.calls import Call
from remits_platform.server.database import Transaction

_SNAPSHOT = TypeAdapter(dict[str, Held])


class Level(Model):
    account_id: int
    branch: str
    revision: int
    lane: str | None = None
    """The digest of the blob that holds the lane's entries."""


class Pin(Model):
    """The execution account's level, then each ancestor's."""

    levels: list[Level]


class Provenance(Model):
    components: list[Resolution] = []
    not_found: list[str] = []
    collections_written: list[str] = []
    """As name keys."""


class Resolver:
    def __init__(self, pin: Pin, met: Iterable[Held] = (), lanes: dict[str, Holding] | None = None) -> None:
        self.pin = pin
        self.collections_written: set[str] = set()
        self._lanes = lanes or {}
        self._answers: dict[tuple[Family, str], Held | None] = {}
        self._met = {(held.account_id, held.definition.key): held for held in met}

    def find(self, db: Transaction, family: Family, name_or_id: str) -> Held | None:
        """By id where it is a number that some component has, else by name."""
        if (family, name_or_id) not in self._answers:
            found = next(self.candidates(db, family, name_or_id), None)
            self._answers[family, name_or_id] = self.meet(found) if found and not found.tombstone else None
        return self._answers[family, name_or_id]

    def require(self, db: Transaction, family: Family, name_or_id: str) -> Held:
        if found := self.find(db, family, name_or_id):
            return found
        others = some((held.definition.name for held in self._shown(db, family)), 10)
        raise ComponentCode.COMPONENT_NOT_FOUND(
            f"No {family} is called {name_or_id!r}." + (f" There are: {others}." if others else ""),
            NextAction.of("See where it was looked for", "components", "explain", name_or_id),
        )

    def every(self, db: Transaction, family: Family) -> list[Held]:
        return [self.meet(held) for held in self._shown(db, family)]

    def candidates(self, db: Transaction, family: Family, name_or_id: str) -> Iterator[Held]:
        """What each level shows for a lookup, nearest first. Only the first is ever run."""
        key, name = f"{family}:{name_or_id.strip()}", lookup_key(family, name_or_id)
        for level in self.pin.levels:
            shown = visible(self.layers(db, level, family, about={key, name} if key.isprintable() else {name}))
            if found := next((held for held in shown.values() if held.definition.key == key), shown.get(name)):
                yield found

    def layers(self, db: Transaction, level: Level, family: Family, about: set[str] | None = None) -> list[Holding]:
        """One account's layers, topmost first."""
        staged = self.staged(db, level)
        below = (
            committed(db, level.account_id, level.branch, level.revision, about=about, family=family)
            if level.revision
            else []
        )
        return [{key: held for key, held in staged.items() if held.definition.family is family}, *below]

    def staged(self, db: Transaction, level: Level) -> Holding:
        if level.lane and level.lane not in self._lanes:
            self._lanes[level.lane] = _SNAPSHOT.validate_json(blobs.get(db, level.account_id, [level.lane])[level.lane])
        return self._lanes[level.lane] if level.lane else {}

    def texts(self, db: Transaction, held: Held) -> dict[str, str]:
        """The content of a component's files, by field."""
        files = held.definition.files
        contents = blobs.get(db, held.account_id, (file.digest for file in files.values()))
        return {field: contents[file.digest].decode() for field, file in files.items()}

    @property
    def provenance(self) -> Provenance:
        missed = sorted({f"{family}:{name}" for (family, name), held in self._answers.items() if held is None})
        return Provenance(
            components=[held.resolution for _, held in sorted(self._met.items())],
            not_found=missed,
            collections_written=sorted(self.collections_written),
        )

    def _shown(self, db: Transaction, family: Family) -> list[Held]:
        shown: dict[str, Held] = {}
        for level in reversed(self.pin.levels):
            shown |= visible(self.layers(db, level, family))
        return [held for _, held in sorted(shown.items()) if not held.tombstone]

    def meet(self, held: Held) -> Held:
        """Count a component among those that the run met."""
        return self._met.setdefault((held.account_id, held.definition.key), held)


def pin_world(call: Call, lane: LaneContents) -> Resolver:
    """Fix the lane and every revision as they stand in the call's transaction. A call that writes stores the pin."""
    snapshot = None
    if lane.held:
        snapshot = (
            blobs.put(call.db, call.account_id, [_SNAPSHOT.dump_json(lane.held)])[0] if call.effect.writes else lane.id
        )
    return Resolver(pin_of(call.db, call.claim, snapshot), lanes={snapshot: lane.held} if snapshot else None)


def pin_committed(call: Call) -> Resolver:
    """As live traffic resolves: without any lane."""
    return Resolver(pin_of(call.db, call.claim, None))


def pin_of(db: Transaction, claim: World, lane: str | None) -> Pin:
    """The revisions that a world resolves now, under a snapshot of its lane."""
    levels = [
        Level(
            account_id=each,
            branch=branch,
            revision=latest_revision(db, each),
            lane=lane if each == claim.repo_account_id else None,
        )
        for each, branch in branches_in(db, claim).items()
    ]
    return Pin(levels=levels)


def prepare_run(call: Call, source: RunSource | None) -> tuple[Resolver, Staged | None]:
    """Stage the edits or name them, and pin the outcome in the same transaction, so that nothing slips in between."""
    if source and source.stage:
        staged, lane = stage(call, StageRequest(mode=StageMode.EDITS, changes=source.changes))
        return pin_world(call, lane), staged
    lane = open_lane(call)
    if lane.expired:
        raise ComponentCode.LANE_EXPIRED(
            f"Lane {lane.id} has expired, and running without it would test other code than was staged.",
            NextAction.of("Stage again", "components", "stage", "--workset", "--empty-workset", "clear"),
            NextAction.of("Or run committed source", "components", "clear", "--all"),
        )
    lane.renew(call)
    if source and (unstaged := unstaged_files(call, source.changes, lane)):
        call.warnings.append(f"Not staged, so this run does not see your version of: {some(unstaged, 20)}.")
    return pin_world(call, lane), None
