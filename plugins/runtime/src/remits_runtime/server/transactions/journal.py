"""What a run has asked and been answered, so that running it again repeats nothing that is committed, or has left.

A rerun after a conflict has the same source, and must ask the very same. A run that resumes later may have newer
source, and may have put the time into its questions, so there a question of the same kind in its place is enough.
"""

import hashlib
import pickle
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from pydantic_core import to_json

from remits_cli import RemitsError

MOST_BYTES = 32 << 20
MOST_BYTES_OF_ENDED_STEPS = 2 << 20


class CallKind(StrEnum):
    READ = "read"
    WRITE = "write"
    UNDONE = "undone"
    """A write that was rolled back."""
    LEFT = "left"
    """A request to the outside."""
    LEFT_IN_VAIN = "left_in_vain"
    """One that failed, or was answered with an error."""
    UNANSWERED = "unanswered"
    """One that got no answer, and may have arrived."""
    SEEN = "seen"
    """No call: the versions of the documents that a transaction read."""


FAILED_REQUESTS = CallKind.LEFT_IN_VAIN, CallKind.UNANSWERED
"""What a run's `retries` and a replay send again."""


class Asked(NamedTuple):
    question: object
    like: str | None = None
    """What calls of its kind have in common, whatever their values. Without it, it is not kept beyond this process."""
    writes: bool = False
    address: str = ""
    """Of a request to the outside, for a test that is made of a failed run."""


class JournalEntry(NamedTuple):
    number: int
    step: str
    """The key of the step that it was asked in."""
    like: str
    digest: bytes
    source: str
    kind: CallKind
    answer: bytes
    error: tuple[str, str] | None = None
    is_earlier: bool = False
    """Whether it is from before the run was last resumed."""
    address: str = ""

    def repeat(self) -> Any:
        if self.error:
            raise RemitsError(*self.error)
        return pickle.loads(self.answer)  # noqa: S301 - it never left this process.


class StepStatus(StrEnum):
    RUNNING = "running"
    WAITING = "waiting"
    DONE = "done"
    FAILED = "failed"


class Step(NamedTuple):
    """A step, a sleep or a wait."""

    key: str
    """Its name, and which of that name it is, after those of the steps that it is within."""
    number: int
    name: str
    kind: str
    started_at: datetime
    status: str = StepStatus.RUNNING
    value: Any = None
    failure: dict[str, Any] | None = None
    """The latest."""
    attempts: int = 0
    signal: str | None = None
    wake_at: datetime | None = None
    ended_at: datetime | None = None
    position: int = 0
    """A run that has come to it has no more use for the entries up to this number."""


@dataclass
class JournalChanges:
    entries: dict[int, JournalEntry | None] = field(default_factory=dict)
    steps: dict[str, Step] = field(default_factory=dict)


class Diverged(Exception):  # noqa: N818
    pass


class Journal:
    def __init__(
        self, entries: Iterable[JournalEntry] = (), steps: Iterable[Step] = (), *, is_kept: bool = True
    ) -> None:
        self.is_kept = is_kept
        self.entries = {each.number: each for each in entries}
        self.steps = {each.key: each for each in steps}
        self._number = max(self.entries, default=0)
        self._overflowed: set[str] = set()
        """The steps in which an answer was too much to keep."""
        self._of_ended_steps: dict[int, JournalEntry] = {}
        self._room_for_those = MOST_BYTES_OF_ENDED_STEPS
        self._overflowing: set[str]
        self.changes: JournalChanges
        self._step: str
        self._named: Counter[str]
        self._passed: int
        self.rewind()

    @property
    def is_replaying(self) -> bool:
        return self._to_repeat > 0

    @property
    def is_whole(self) -> bool:
        return not (self._overflowed or self._overflowing)

    @property
    def has_changes(self) -> bool:
        return bool(self.changes.entries or self.changes.steps or self._overflowing)

    @property
    def position(self) -> int:
        return self._number

    @property
    def history(self) -> list[JournalEntry]:
        """All that is known of what has been answered, in order, whether or not it was committed."""
        entries = (
            self._of_ended_steps | self.entries | {key: each for key, each in self.changes.entries.items() if each}
        )
        return [entries[number] for number in sorted(entries)]

    def find(self, asked: Asked, source: str) -> JournalEntry | None:
        """The answer that was given here before. Raises `Diverged` where a rerun asks something new too early."""
        if not self._unused:
            return None
        digest, waiting = digest_of(asked.question), self._unused.get((self._step, asked.like or ""), deque())
        while waiting and waiting[0].is_earlier and waiting[0].number <= self._passed:
            waiting.popleft()  # Newer source no longer asks it.
        found = waiting[0] if waiting else None
        if found and found.is_earlier and found.source != source:
            found = next((each for each in waiting if each.digest == digest), found if asked.writes else None)
        if found and (found.is_earlier or found.digest == digest):
            waiting.remove(found)
            self._to_repeat -= not found.is_earlier
            return found
        if self.is_replaying:
            raise Diverged
        return None

    def add(
        self, asked: Asked, source: str, kind: CallKind, answer: object, error: RemitsError | None, number: int = 0
    ) -> None:
        """With a `number`, in place of that entry."""
        if not self.is_kept or self._size > MOST_BYTES:
            self._overflowing.add(self._step)
            return
        self._number += not number
        self.changes.entries[number or self._number] = entry = JournalEntry(
            *(number or self._number, self._step, asked.like or "", digest_of(asked.question), source, kind),
            answer=pickle.dumps(answer),
            error=(error.code, error.message) if error else None,
            address=asked.address,
        )
        self._size += _size(entry)

    def undo(self, position: int) -> None:
        """The writes since then have been rolled back, as far as they were not committed."""
        for number in range(position + 1, self._number + 1):
            if (entry := self.changes.entries.get(number)) and entry.kind is CallKind.WRITE:
                self.changes.entries[number] = entry._replace(kind=CallKind.UNDONE)

    def reach(self, name: str, kind: str, at: datetime) -> Step:
        """The next step of this name, as far as it has come."""
        self._named[name] += 1
        key = f"{self._step}{to_json([name, kind, self._named[name]]).decode()}"
        step = self.changes.steps.get(key) or self.steps.get(key)
        if step and (step.ended_at or step.kind != "step"):
            self._passed = max(self._passed, step.position)
        return step or Step(key, self.step_count + 1, name, kind, at)

    @property
    def step_count(self) -> int:
        return len(self.steps) + sum(key not in self.steps for key in self.changes.steps)

    @contextmanager
    def within(self, step: Step) -> Iterator[None]:
        outer = self._step, self._named
        self._step, self._named = step.key, Counter()
        try:
            yield
        finally:
            self._step, self._named = outer

    def update(self, step: Step) -> None:
        """Once it has ended, what was asked within it is never asked again."""
        if step.kind == "step" or step.key not in self.steps:
            is_new_here = any(waiting for (within, _), waiting in self._unused.items() if within == self._step)
            step = step._replace(position=0 if is_new_here else self._number)
        self.changes.steps[step.key] = step
        if step.ended_at:
            for each in (ended := self._within(step)):
                self._room_for_those -= _size(each)
                if self._room_for_those > 0:
                    self._of_ended_steps[each.number] = each
            self._drop(ended)
            self._overflowed.discard(step.key)
            self._overflowing.discard(step.key)

    def try_again(self, step: Step) -> None:
        """The step's requests are made anew. What it committed before them is not."""
        self._drop(
            each for each in self._within(step) if each.kind.startswith("left") or each.number not in self.entries
        )
        self._passed = 0
        self._offer(each._replace(is_earlier=True) for each in self._within(step))

    def commit(self) -> None:
        for number, entry in self.changes.entries.items():
            self.entries.pop(number, None) if entry is None else self.entries.update({number: entry})
        self.steps |= self.changes.steps
        self._overflowed |= self._overflowing
        self.changes, self._overflowing = JournalChanges(), set()

    def rewind(self) -> bool:
        """Make ready for a rerun. False if that could not be answered up to the last commit point."""
        self.changes, self._overflowing = JournalChanges(), set()
        self._step, self._named, self._passed = "", Counter(), 0
        self._size = sum(map(_size, self.entries.values()))
        self._unused: defaultdict[tuple[str, str], deque[JournalEntry]] = defaultdict(deque)
        self._to_repeat = 0
        self._offer(each for _, each in sorted(self.entries.items()))
        return self.is_whole

    def _within(self, step: Step) -> list[JournalEntry]:
        entries = (self.entries | self.changes.entries).values()
        return [each for each in entries if each and each.step == step.key and each.kind is not CallKind.SEEN]

    def _offer(self, entries: Iterable[JournalEntry]) -> None:
        for each in (each for each in entries if each.kind is not CallKind.SEEN):
            self._unused[each.step, each.like].append(each)
            self._to_repeat += not each.is_earlier

    def _drop(self, entries: Iterable[JournalEntry]) -> None:
        for each in list(entries):
            self._size -= _size(each)
            self.changes.entries[each.number] = None
            self._to_repeat -= sum(not left.is_earlier for left in self._unused.pop((each.step, each.like), ()))


def digest_of(question: object) -> bytes:
    return hashlib.blake2b(to_json(question, bytes_mode="hex"), digest_size=16).digest()


def _size(entry: JournalEntry) -> int:
    return len(entry.answer) + 300
