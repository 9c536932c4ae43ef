"""Does a piece of work all or not at all, and again whenever it loses a conflict."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import NoReturn, Protocol, TypeVar

from remits_cli import RemitsError
from remits_platform.server.calls import Call
from remits_platform.server.database import ReservedIds, Transaction
from remits_runtime.codes import RuntimeCode
from remits_runtime.server.masking.sanitizing import Sanitizer
from remits_runtime.server.runs.failures import ComponentFailed
from remits_runtime.server.transactions.answers import OutsideAnswers
from remits_runtime.server.transactions.conflicts import Conflict, Suspended, Unwinding
from remits_runtime.server.transactions.journal import Asked, CallKind, Diverged, Journal
from remits_runtime.server.transactions.progress import Leaving, RunProgress
from remits_runtime.server.transactions.transaction import PROGRESS, RunTransaction
from remits_runtime.server.workers.launcher import WorkerLost

T = TypeVar("T")

MOST_ATTEMPTS = 25


class Rerunnable(Protocol):
    """Whoever has state of their own that a lost attempt must not leave behind."""

    @property
    def redactor(self) -> Sanitizer: ...

    @property
    def source(self) -> str:
        """Names the code that is asking."""

    def begin(self) -> None:
        """Work begins that may be done again."""

    def mark(self) -> None:
        """It has reached a commit point, so this is now the state to come back to."""

    def rewind(self, conflict: Conflict, *, lost_worker: bool) -> bool:
        """Come back to it. False if the work cannot begin again."""


class Attempts:
    def __init__(self, transaction: RunTransaction, owner: Rerunnable, progress: RunProgress) -> None:
        self.transaction, self._owner, self.progress = transaction, owner, progress
        self._journal: Journal | None = None
        self.failed: Journal | None = None
        """Of the last work that failed."""
        self._answers = OutsideAnswers()
        self._ending: Unwinding | None = None
        self._last_lost = ""
        self._is_answering = False
        self._left: CallKind | None = None
        """Set once the call in hand has sent something to the outside."""
        self.may_repeat = False
        """Whether it is within a step that has asked for retries."""
        self._committing_seconds = 0.0
        self.why_no_commits: str | None = None
        """Set for work that must be one transaction, and so can send nothing that needs a commit point."""

    @property
    def seconds_waited(self) -> float:
        """For turns and for commits. That is not the components' time."""
        return self._committing_seconds + self.transaction.turns.waited

    @property
    def is_lost(self) -> bool:
        """Whether the attempt has lost a conflict, or has been suspended."""
        return self._ending is not None

    @property
    def is_replaying(self) -> bool:
        return bool(self._journal and self._journal.is_replaying)

    @property
    def journal(self) -> Journal:
        """Of the work that is under way. It raises if that attempt is over."""
        if self._ending:
            raise self._ending
        assert self._journal
        return self._journal

    @contextmanager
    def keeping(self, progress: RunProgress) -> Iterator[None]:
        """For the next work, unless it is within other work."""
        usual, self.progress = self.progress, self.progress if self._journal else progress
        try:
            yield
        finally:
            self.progress = usual

    def atomically(self, work: Callable[[], T]) -> T:
        """If it fails, its writes are undone. Within other such work it is a savepoint, and otherwise a transaction."""
        if journal := self._journal:
            position = journal.position
            try:
                with self.transaction.savepoints:
                    return work()
            except Unwinding as ending:
                self._ending = self._ending or ending
                raise
            except BaseException:
                journal.undo(position)
                raise
        self._journal = journal = self.progress.journal() or Journal(is_kept=not self.transaction.scope)
        for entry in (each for each in journal.entries.values() if each.kind is CallKind.SEEN):
            self.transaction.recall(entry.repeat())
        self._owner.begin()
        try:
            return self._until_it_wins(work, journal)
        except (ComponentFailed, RemitsError, WorkerLost):
            self.failed = journal
            self.transaction.abandon()
            self.transaction.commit(may_wait=True)
            raise
        except BaseException:
            self.transaction.abandon()
            raise
        finally:
            self._journal, self._ending, self._answers = None, None, OutsideAnswers()
            self.transaction.finish()

    def recorded(self, asked: Asked, work: Callable[[], T]) -> T:
        """For work that runs no component. Behind a commit point, a rerun gets its answer without doing it again."""
        if self._journal is None:
            return self.atomically(lambda: self.recorded(asked, work))
        journal, source = self.journal, self._owner.source
        if self._is_answering:
            return work()
        try:
            earlier = journal.find(asked, source)
        except Diverged:
            self._diverged()
        if earlier and not (earlier.is_earlier and earlier.kind is CallKind.UNDONE):
            answer: T = earlier.repeat()
            self._owner.redactor.notice(answer)
            return answer
        self._is_answering, self._left, error, answered = True, None, None, []
        try:
            answered.append(self.atomically(work))
            return answered[0]
        except RemitsError as raised:
            error = raised
            raise
        finally:
            self._is_answering = False
            if self._left and self._ending:
                journal.is_kept = False
                journal.add(asked, source, self._left, None, None)  # It can never be asked again.
                journal.commit()
            elif not self._ending and (answered or error):
                kind = self._left or (CallKind.WRITE if asked.writes else CallKind.READ)
                kind = CallKind.LEFT_IN_VAIN if kind is CallKind.LEFT and error else kind
                journal.add(asked, source, kind, next(iter(answered), None), error, earlier.number if earlier else 0)
                if self._left:
                    self.commit(may_wait=True)

    def once(self, asked: Asked, work: Callable[[], T], *, may_repeat: bool = False) -> T:
        """For work that no rollback undoes. A rerun that asks the same, at whatever point, gets the same answer."""

        def remembered() -> T:
            return self._answers.once(asked.question, work, may_repeat=may_repeat) if self.journal.is_kept else work()

        return self.recorded(asked, remembered)

    def commit(self, *, may_wait: bool = False, leaving: Leaving | None = None) -> None:
        """A commit point."""
        if self.why_no_commits:
            raise RuntimeCode.BAD_CALL(self.why_no_commits)
        journal, progress = self.journal, self.progress
        if (progress.can_wait or progress.is_stored) and (seen := self.transaction.seen()):
            journal.add(Asked("seen", "seen"), "", CallKind.SEEN, seen, None)
        if progress.is_stored:
            self.transaction.defer(lambda db: progress.save(db, journal, leaving), about=PROGRESS)
        try:
            self._commit(may_wait=may_wait)
        except Unwinding as ending:
            self._ending = ending
            raise
        journal.commit()
        self._answers = OutsideAnswers()
        self._owner.mark()

    def leave(self, what: str, *, may_wait: bool = False) -> None:
        """Commit, before `recorded` work sends something that is never to be sent again."""
        assert self._is_answering
        self.commit(may_wait=may_wait, leaving=Leaving(what, self.may_repeat))
        self._left = CallKind.LEFT

    def left_in_vain(self) -> None:
        """The other side has refused it, so a retry of the whole run sends it again."""
        self._left = self._left and CallKind.LEFT_IN_VAIN

    def left_unanswered(self) -> None:
        """It may have arrived, so only its own `retries` or a person have it sent again."""
        if self._left and not self.may_repeat:
            self._left = CallKind.UNANSWERED

    def suspend(self) -> NoReturn:
        """Just after a commit point."""
        self._ending = Suspended()
        raise self._ending

    def change(self, call: Call, work: Callable[[Call], T], about: str | None) -> T:
        """Rehearse it for its answer, and do it in the commit, with the same ids."""
        ids = ReservedIds()

        def do(db: Transaction) -> T:
            db.reserved = ids
            with call.using(lambda: nullcontext(db)) as joined:
                return work(joined)

        with self.transaction.preview(about, writes=True) as rehearsal:
            answer = do(rehearsal)
        rehearsed = ids.start_over()

        def as_rehearsed(db: Transaction) -> None:
            ids.start_over()
            with suppress(RemitsError):
                do(db)
                if ids.start_over() == rehearsed:
                    return
            raise Conflict(about or "what a tool had read")

        self.transaction.defer(as_rehearsed, about=about)
        return answer

    def _until_it_wins(self, work: Callable[[], T], journal: Journal) -> T:
        attempts, committed = 0, 0
        while True:
            started, lost_worker = time.monotonic(), False
            try:
                return self._attempt(work, journal)
            except Unwinding as ending:
                ended = self._ending or ending
            except WorkerLost:
                if not self._ending:
                    raise
                ended, lost_worker = self._ending, True
            self._ending = None
            if not isinstance(ended, Conflict) or ended.final:
                raise ended
            attempts, committed = attempts + 1 if committed == self.transaction.commits else 1, self.transaction.commits
            if attempts == MOST_ATTEMPTS:
                raise Conflict(ended.subject, final=f"did so for each of {MOST_ATTEMPTS} attempts")
            if not (journal.rewind() and self._owner.rewind(ended, lost_worker=lost_worker)):
                raise Conflict(ended.subject, final="the run could not begin again without repeating what it had done")
            self._last_lost = ended.subject
            self._answers.rewind()
            self.transaction.rewind(time.monotonic() - started)

    def _attempt(self, work: Callable[[], T], journal: Journal) -> T:
        """A failure counts only if what led to it was true, so its reads are checked like those of a success."""

        def end() -> None:
            if journal.is_replaying and not self._ending:
                self._diverged()
            self._commit(may_wait=True)

        try:
            answer = self.atomically(work)
        except (ComponentFailed, RemitsError):
            end()
            raise
        end()
        return answer

    def _commit(self, *, may_wait: bool) -> None:
        if self._ending:
            raise self._ending
        started, waited = time.monotonic(), self.transaction.turns.waited
        try:
            self.transaction.commit(may_wait=may_wait)
        finally:
            self._committing_seconds += time.monotonic() - started - (self.transaction.turns.waited - waited)

    def _diverged(self) -> NoReturn:
        self._ending = Conflict(
            self._last_lost,
            final="when the run began again it asked for other things before its last commit, as it may if it uses "
            "the time or a random value",
        )
        raise self._ending
