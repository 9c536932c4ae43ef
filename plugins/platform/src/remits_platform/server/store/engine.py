"""Transactions that behave alike on SQLite and PostgreSQL."""

import hashlib
import math
import secrets
import sqlite3
import threading
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sized
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from datetime import UTC, datetime
from functools import cache, lru_cache
from itertools import islice, product
from typing import Any, ClassVar, TypeVar

from sqlalchemy import (
    JSON,
    ColumnElement,
    DateTime,
    Dialect,
    Engine,
    Insert,
    MetaData,
    Select,
    TextClause,
    TypeDecorator,
    bindparam,
    create_engine,
    event,
    func,
    insert,
    select,
    text,
)
from sqlalchemy.exc import DBAPIError, InvalidatePoolError, OperationalError
from sqlalchemy.orm import DeclarativeBase, Mapper, Session, class_mapper

from remits_cli import RemitsError
from remits_platform.codes import PlatformCode
from remits_platform.server.store.faults import fault_of
from remits_platform.server.store.ids import ReservedIds
from remits_platform.server.store.memory import CHANGED, GENERATION, RARELY_CHANGED, Memory, renew_generation

T = TypeVar("T")

NOT_EXPORTED = {"exported": False}
"""The `info` of a table or column that `accounts export` leaves out: a credential, or what is derived from the rest."""
PART_OF_TASK = {"expires": "with its task"}
"""The `info` of a table whose rows expire with the task that they refer to. Any other's row keeps its task."""
TRUSTED_SECONDS = 0.2

_EXECUTIONS = "do_execute", "do_executemany", "do_execute_no_params"


def now() -> datetime:
    """The time, in UTC."""
    return datetime.now(UTC)


def in_utc(moment: datetime) -> datetime:
    """A moment without a zone is in UTC. One that UTC's calendar cannot hold becomes its first or last."""
    try:
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except OverflowError:
        return (datetime.min if moment.year == 1 else datetime.max).replace(tzinfo=UTC)


def batches(items: Iterable[T], size: int = 5000) -> Iterator[list[T]]:
    """Pieces small enough for the parameters of one `IN` clause."""
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


class UtcDateTime(TypeDecorator[datetime]):
    """SQLite forgets time zones."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and in_utc(value)


class Table(DeclarativeBase):
    """The base of every plugin's tables."""

    type_annotation_map: ClassVar = {datetime: UtcDateTime, dict[str, Any]: JSON, list[str]: JSON}
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
        }
    )


class Transaction(Session):
    """A SQLAlchemy session, with counts and locks that work on both databases."""

    def __init__(self, database: "Database", engine: Engine, *, writes: bool, memory: Memory | None = None) -> None:
        super().__init__(engine, expire_on_commit=False)
        self._database, self._writes, self._memory = database, writes, memory
        self.before_commit: list[tuple[str, Callable[[], object]]] = []
        """What comes last, in the order of the names, which are those of the locks that it takes."""
        self.after_commit: list[Callable[[], object]] = []
        self.after_rollback: list[Callable[[], object]] = []
        self.reserved = ReservedIds()
        self._locks: set[tuple[str, bool]] = set()
        self._sees_memory = False

    @property
    def memory(self) -> Memory | None:
        """The answers to `remembered` lookups. A transaction that has changed what they rest on has none."""
        if self._writes:
            self.flush()
            if self.connection().info.get(CHANGED):
                return None
        self._memory = self._memory or self._database.recall(self, may_lag=not self._writes)
        return self._memory

    def learn(self, memory: Memory, key: Hashable, lookup: Callable[["Transaction"], T]) -> T:
        """For `remembered`. An answer is kept only if it is of the memory's generation, and no rollback can void it."""
        if self._writes:
            with self._database.read(memory) as reading:
                return reading.learn(memory, key, lookup)
        answer = lookup(self)
        self._sees_memory = self._sees_memory or memory.holds(self.connection())
        if self._sees_memory:
            memory.answers[key] = answer
        return answer

    def outdate_memory(self) -> None:
        """After changing a `RARELY_CHANGED` table through SQL text or reflection. Other changes are noticed."""
        self.connection().info[CHANGED] = True

    def insert(self, row: Table) -> None:
        """As `add` and `flush`, in half the time, for a row that has its key and that is not changed afterwards."""
        self.flush()
        columns = {name: value for name, value in vars(row).items() if not name.startswith("_")}
        self.connection().execute(_insertion(type(row)), columns)

    def new_id(self, table: type[Table]) -> int:
        """An id for a row that may be stored in a later transaction. Either all of a table's rows get one, or none."""
        return self.reserved.next(table, lambda: self._database.next_id(self, table))

    def new_name(self, prefix: str, size: int = 8) -> str:
        """A random id. Like `new_id`, it is the same when a change is rehearsed and when it is made."""
        return self.reserved.next(prefix, lambda: f"{prefix}_{secrets.token_hex(size)}")

    def get(self, entity: type[T], ident: Any, **options: Any) -> T | None:  # type: ignore[override]
        """As a session's, which builds its query anew each time. That takes longer than running it."""
        key = ident if isinstance(ident, tuple) else (ident,)
        if isinstance(ident, dict) or any(options.values()) or self.identity_key(entity, key) in self.identity_map:
            return super().get(entity, ident, **options)
        query: Select[T] = _by_key(class_mapper(entity))
        return self.scalar(query, {f"key_{place}": value for place, value in enumerate(key)})

    def count(self, *conditions: ColumnElement[bool]) -> int:
        """How many rows meet conditions on one table."""
        return self.scalar(select(func.count()).where(*conditions)) or 0

    def total(self, page: Sized, limit: int, *conditions: ColumnElement[bool]) -> int:
        """How many rows a list would have without its limit. A page that is not full needs no count."""
        return len(page) if len(page) < limit else self.count(*conditions)

    def lock(self, *names: str, sharing: Iterable[str] = ()) -> bool:
        """Until commit, keep out writers that ask for such a name, unless both share it. SQLite has one writer.

        False if they were kept out already, so that what it has read under those names still holds.
        """
        wanted = [*((each, True) for each in sharing), *((each, False) for each in names)]
        if not (self._database.is_postgresql and (new := [each for each in wanted if each not in self._locks])):
            return False
        self._locks.update(new)
        self.flush()
        keys = {f"key_{place}": lock_key(name) for place, (name, _) in enumerate(new)}
        self.connection().execute(_locking(*(shared for _, shared in new)), keys)
        self._memory = None
        return True


class Database:
    """The platform's database. A rule uses `call.db`; other code takes `read()` or `write()`."""

    def __init__(self, url: str) -> None:
        self._one_writer: AbstractContextManager[object] = nullcontext()
        self.is_postgresql = not url.startswith("sqlite")
        self._memory, self._settled = Memory(None), threading.local()
        if not self.is_postgresql:
            self.engine, self._reader = _sqlite(url, "BEGIN IMMEDIATE"), _sqlite(url, "BEGIN")
            self._unflushed, self._instant = _sqlite(url, "BEGIN IMMEDIATE", "NORMAL"), self._reader
            # SQLite's own wait for the write lock sleeps and polls. A mutex hands over at once.
            self._one_writer = threading.Lock()
        else:
            self.engine, self._reader = _postgresql(url, "READ COMMITTED"), _postgresql(url, "REPEATABLE READ")
            self._unflushed, self._instant = self.engine, _postgresql(url, "AUTOCOMMIT", kept=4)
        self._last_ids: dict[type[Table], int] = {}
        self._numbering = threading.Lock()
        self.faults: dict[str, RemitsError] = {}
        """The latest lasting fault of each code that a statement has met."""
        # These are events of the dialect. One of the engine's own would slow down every statement.
        for engine in self._engines:
            event.listen(engine, "handle_error", lambda failure: self._note(failure.original_exception))
        for engine, name in product({self.engine, self._unflushed}, _EXECUTIONS):
            event.listen(engine, name, _note_change)

    @contextmanager
    def read(self, memory: Memory | None = None) -> Iterator[Transaction]:
        """One consistent view. Given an earlier one's `memory`, its `remembered` lookups may be as old as that."""
        with Transaction(self, self._reader, writes=False, memory=memory) as db:
            yield db

    @contextmanager
    def at_one_moment(self) -> Iterator[None]:
        """Meanwhile this thread asks once at most whether its memory holds. It suits a few quick reads in a row."""
        is_outermost = not hasattr(self._settled, "memory")
        if is_outermost:
            self._settled.memory = None
        try:
            yield
        finally:
            if is_outermost:
                del self._settled.memory

    def recall(self, db: Transaction, *, may_lag: bool) -> Memory:
        """For `Transaction.memory`. One that `may_lag` is of the thread's moment, if it is at one."""
        if not (may_lag and hasattr(self._settled, "memory")):
            memory = self._memory = self._memory.renewed(db.connection().scalar(GENERATION))
        elif not (memory := self._settled.memory):
            memory = self._memory = self._settled.memory = self._memory.renewed(self.peek(GENERATION))
        return memory

    def peek(self, query: Select[T], values: Mapping[str, object] | None = None) -> T | None:
        """One value. Without a transaction around it, that is one trip to PostgreSQL and not three."""
        with self._instant.connect() as connection:
            return connection.scalar(query, values)

    @contextmanager
    def write(self, *, flush: bool = True) -> Iterator[Transaction]:
        """Commits at the end, unless an exception ends it. Never span git, HTTP or component code with it.

        Without `flush`, SQLite leaves it to the next commit to reach the disk. That suits only what is worthless unless
        a later commit happens, such as the private documents of a suite run before its verdict.
        """
        db = Transaction(self, self.engine if flush else self._unflushed, writes=True)
        try:
            with self._one_writer, db, db.begin():
                yield db
                if db.in_transaction():
                    db.flush()
                    for _, last in sorted(db.before_commit, key=lambda each: each[0]):
                        last()
                    renew_generation(db.connection())
        except BaseException:
            for callback in db.after_rollback:
                callback()
            raise
        for callback in db.after_commit:
            callback()

    @contextmanager
    def rehearsal(self) -> Iterator[Transaction]:
        """Can write, and is always rolled back."""
        with self._one_writer, Transaction(self, self._unflushed, writes=True) as db:
            yield db
            db.connection().info.pop(CHANGED, None)

    def next_id(self, db: Transaction, table: type[Table]) -> int:
        """SQLite has no sequences, but only one process uses its store."""
        if self.is_postgresql:
            query = _next_in_sequence(table)
            return int((db.connection().scalar(query) if db.in_transaction() else self.peek(query)) or 0)
        with self._numbering:
            if table not in self._last_ids:
                self._last_ids[table] = db.scalar(select(func.max(*class_mapper(table).primary_key))) or 0
            self._last_ids[table] += 1
            return self._last_ids[table]

    @contextmanager
    def alone(self, name: str, *, wait: bool = True) -> Iterator[bool]:
        """Keep other processes from the same name, across any number of transactions. False if one has it."""
        if not self.is_postgresql:
            yield True
            return
        with self.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            lock = func.pg_advisory_lock if wait else func.pg_try_advisory_lock
            ours = connection.scalar(select(lock(lock_key(name)))) is not False
            try:
                yield ours
            finally:
                with suppress(OperationalError):  # A lost connection has let go already.
                    connection.execute(select(func.pg_advisory_unlock_all()))

    def compact(self) -> bool:
        """Leave no trace in SQLite's files of what has been deleted. Writers wait. False if a reader kept its log."""
        if self.is_postgresql:
            return True
        with self._one_writer, closing(self.engine.raw_connection()) as connection:
            for (name,) in connection.execute(
                "SELECT name FROM sqlite_master WHERE sql LIKE '% USING fts5%'"
            ).fetchall():
                connection.execute(f"INSERT INTO {name} ({name}) VALUES ('optimize')")  # noqa: S608
            connection.execute("VACUUM")
            return not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]

    def close(self) -> None:
        for engine in self._engines:
            engine.dispose()

    @property
    def _engines(self) -> set[Engine]:
        return {self.engine, self._reader, self._unflushed, self._instant}

    def _note(self, error: BaseException) -> None:
        if fault := fault_of(error):
            self.faults[fault.code] = fault


def cause(error: Exception) -> str:
    """What the driver said, in a line, without the statement that its wrappers add."""
    return str(error.__cause__ or error).partition("\n")[0]


@contextmanager
def reachable() -> Iterator[None]:
    """For a command that opens the database itself."""
    try:
        yield
    except (DBAPIError, sqlite3.Error) as error:
        if fault := fault_of(error):
            raise fault from error
        if not isinstance(error, OperationalError):
            raise
        raise PlatformCode.TRANSIENT(
            f"The database is not available: {cause(error)}",
            fix="Check its URL, and that it runs.",
        ) from error


@cache
def _by_key(table: Mapper[Any]) -> Select[Any]:
    columns = table.primary_key
    return select(table).where(*(column == bindparam(f"key_{place}") for place, column in enumerate(columns)))


@cache
def _insertion(table: type[Table]) -> Insert:
    return insert(class_mapper(table).local_table)  # type: ignore[arg-type]


@lru_cache
def _locking(*shared: bool) -> TextClause:
    """PostgreSQL calls them from left to right."""
    calls = (f"pg_advisory_xact_lock{'_shared' * each}(:key_{place})" for place, each in enumerate(shared))
    return text(f"SELECT {', '.join(calls)}")


@cache
def _next_in_sequence(table: type[Table]) -> Select[Any]:
    [column] = class_mapper(table).primary_key
    return select(func.nextval(func.pg_get_serial_sequence(table.__tablename__, column.name)))


def _note_change(*execution: Any) -> None:
    context = execution[-1]
    table = context.is_crud and context.compiled.compile_state.statement.table
    if table is not False and RARELY_CHANGED.items() <= getattr(table, "info", {}).items():
        context.root_connection.info[CHANGED] = True


def lock_key(name: str) -> int:
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest(), signed=True)


def _postgresql(url: str, isolation: str, kept: int = 16) -> Engine:
    engine = create_engine(
        url,
        isolation_level=isolation,
        # A thread may need a second connection while it holds one, so a cap could starve them all.
        pool_size=kept,
        max_overflow=-1,
        pool_use_lifo=True,
        hide_parameters=True,
        connect_args={"connect_timeout": 10},
    )
    _ping_when_idle(engine)

    def roll_back(dbapi_connection: Any) -> None:
        """psycopg's own would forget the statements that it has prepared, and every read ends in a rollback."""
        if (driver := dbapi_connection.dbapi_connection).info.transaction_status.name == "INTRANS":
            driver.pgconn.exec_(b"ROLLBACK")
        driver.rollback()

    engine.dialect.do_rollback = roll_back  # type: ignore[method-assign]
    return engine


def _ping_when_idle(engine: Engine) -> None:
    """As `pool_pre_ping`, but a connection that has only just been used is taken on trust."""

    @event.listens_for(engine, "checkin")
    def note(_: object, record: Any) -> None:
        record.info["used"] = time.monotonic()

    @event.listens_for(engine, "checkout")
    def ping(connection: Any, record: Any, _: object) -> None:
        if time.monotonic() - record.info.get("used", math.inf) > TRUSTED_SECONDS:
            try:
                engine.dialect.do_ping(connection)
            except engine.dialect.loaded_dbapi.Error as error:
                raise InvalidatePoolError from error


def _sqlite(url: str, begin: str, synchronous: str = "FULL") -> Engine:
    engine = create_engine(url, connect_args={"timeout": 30}, max_overflow=-1, hide_parameters=True)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        # Left to itself, the driver begins a transaction at the first write, after the reads that it rests on.
        connection.isolation_level = None
        for pragma in ("journal_mode=WAL", f"synchronous={synchronous}", "foreign_keys=ON"):
            connection.execute(f"PRAGMA {pragma}")

    engine.dialect.do_begin = lambda dbapi_connection: dbapi_connection.execute(begin)  # type: ignore[method-assign]
    return engine
