"""One request as a rule sees it: who calls, in which world, and its transaction."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

from sqlalchemy import bindparam, select
from sqlalchemy.exc import IntegrityError

from remits_cli import Code, Effect, NextAction, RemitsError, World
from remits_platform.codes import PlatformCode
from remits_platform.contract import Access
from remits_platform.server.access.authorization import authorize
from remits_platform.server.access.hierarchy import line_of
from remits_platform.server.access.rights import Need
from remits_platform.server.access.tokens import Principal, authenticate, rights_held
from remits_platform.server.access.uids import require_same_account
from remits_platform.server.host.platform import Platform
from remits_platform.server.store.engine import Transaction
from remits_platform.server.store.files import FileStore
from remits_platform.server.store.tables import Receipt, StoredReply

T = TypeVar("T")

_REPLY = select(StoredReply.body).filter_by(user_id=bindparam("user_id"), key=bindparam("key"))


class AlreadyAnswered(Exception):  # noqa: N818 - it is no error: the write has happened, once.
    def __init__(self, body: bytes) -> None:
        self.body = body


@dataclass
class _Shared:
    """What changes during a call, and is the same for every call derived from it."""

    answer_world: World
    audited: bool
    writing: bool
    has_waited: bool
    """If so, it looks for an earlier attempt's answer before each transaction. Else storing its own finds that out."""
    has_receipt: bool = False
    db: Transaction | None = None
    begin: Callable[[], AbstractContextManager[Transaction]] | None = None


class Call:
    """Made only for a caller who is authorized for `effect` in the claimed world.

    A task or a run makes one with the principal that it acts for, in place of a token. Where its work was
    resolved earlier, it gives that `world` too.
    """

    def __init__(
        self,
        platform: Platform,
        effect: Effect,
        claim: World,
        authorization: str | Principal,
        trace_id: str,
        key: str | None = None,
        subject: str | None = None,
        *,
        world: World | None = None,
        account_uid: str | None = None,
        is_slow: bool = False,
    ) -> None:
        self.platform, self.effect, self.trace_id = platform, effect, trace_id
        self._claim = self._world = claim
        self.warnings: list[str] = []
        self._key, self._scope, self._held = key, ExitStack(), ExitStack()
        self._shared = _Shared(claim, Need.of(effect, claim.data_mode).is_prod_write, effect.writes, is_slow)
        with platform.database.at_one_moment(), platform.database.read() as db:
            if isinstance(authorization, str):
                self.principal = authenticate(db, authorization, team=platform.team)
            else:
                self.principal = authorization.model_copy(update={"rights": rights_held(db, authorization)})
            self.needs = Effect.READ if subject and subject == self.principal.subject else effect
            """What the principal must be allowed. To change its own subject, a token need only be able to read."""
            authorize(db, self.principal, self.needs, claim.repo_account_id, claim.data_mode)
            if self.needs is not effect:
                # The exception is the token's. Its user must still be allowed the change.
                user = self.principal.model_copy(update={"test": Access.WRITE, "prod": Access.WRITE})
                authorize(db, user, effect, user.account_id, claim.data_mode)
            if account_uid and claim.repo_account_id:
                require_same_account(db, claim.repo_account_id, account_uid)
            self._check_execution_account(db)
            self.stop_if_answered()
            self.memory = db.memory
            """For `database.read`: accounts, roles and landed source as they stood when it was authorized."""
            # Asked even where the world is given, since a hook refuses a claim that no longer holds.
            facts = dict(platform.gather("remits_world_facts", db=db, call=self))
        self._shared.answer_world = self._world = world or claim.completed(facts)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: Any, error: BaseException | None, trace: Any) -> None:
        self._shared.db = None
        with self._held:
            self._scope.__exit__(kind, error, trace)
        if isinstance(error, RemitsError | IntegrityError):  # It may have run into what another attempt has just done.
            self.stop_if_answered()

    @property
    def claim(self) -> World:
        """The world as the caller gave it."""
        return self._claim

    @property
    def world(self) -> World:
        """The claim, with what only the platform knows."""
        return self._world

    def within(self, facts: Mapping[str, Any]) -> Self:
        """This call with other values, by JSON name, in its claim and its world. It authorizes nothing.

        The two share their transaction, their warnings and their answer.
        """
        derived = copy(self)
        derived._claim, derived._world = self._claim.completed(facts), self._world.completed(facts)
        return derived

    def using(self, begin: Callable[[], AbstractContextManager[Transaction]]) -> Self:
        """A call like this one, whose `db` is what `begin` gives: a rehearsal, or somebody else's transaction."""
        derived = copy(self)
        derived._scope, derived._held = ExitStack(), ExitStack()
        derived._shared = replace(self._shared, db=None, begin=begin)
        return derived

    def answer_in(self, facts: Mapping[str, Any]) -> None:
        """Say that the answer, and every receipt from here on, is about a world with these values, by JSON name."""
        self._shared.answer_world = self._shared.answer_world.completed(facts)

    @property
    def audited(self) -> bool:
        """Whether its receipts are in the audit log. A rule may set it."""
        return self._shared.audited

    @audited.setter
    def audited(self, audited: bool) -> None:
        self._shared.audited = audited

    @property
    def has_receipt(self) -> bool:
        """Whether it has left a receipt yet."""
        return self._shared.has_receipt

    @property
    def account_id(self) -> int:
        """The repository's account."""
        if self.claim.repo_account_id is None:
            raise Code.ACCOUNT_REQUIRED(
                "This command needs an account.",
                NextAction.of("See which you have", "accounts", "list"),
                fix="Run it in an account repository, or pass --account-id.",
            )
        return self.claim.repo_account_id

    @property
    def execution_account_id(self) -> int:
        return self.claim.execution_account_id or self.account_id

    @property
    def row_scope(self) -> dict[str, Any]:
        """The columns `account_id` and `data_mode`, which tie a row to the call's account and data mode."""
        return {"account_id": self.account_id, "data_mode": self.world.data_mode.value}

    @property
    def db(self) -> Transaction:
        """The call's transaction, begun on first use. It commits with the answer, and an error rolls it back."""
        if self._shared.db is None:
            database = self.platform.database
            begin = self._shared.begin or (database.write if self._shared.writing else database.read)
            self._shared.db = self._scope.enter_context(begin())
            if self._shared.has_waited:
                self._replay(self._shared.db)
        return self._shared.db

    @property
    def files(self) -> FileStore:
        """Those of the execution account, in the call's data mode."""
        return FileStore(self.execution_account_id, self.world.data_mode)

    def commit(self) -> None:
        """End the transaction early, before git, HTTP or component code. The next use of `db` begins another."""
        if self._shared.db and not self._shared.has_waited:
            self._replay(self._shared.db)
        self._shared.db, self._shared.has_waited = None, True
        self._scope.close()

    def allow_writes(self) -> None:
        """From here on `db` can write, so that a call that only read can leave its receipt or its task."""
        if not self._shared.writing:
            self.commit()
            self._shared.writing = True

    def hold(self, resource: AbstractContextManager[T]) -> T:
        """Keep a lock or the like until the answer has committed. Take it before `db` is used."""
        self._shared.has_waited = True
        return self._held.enter_context(resource)

    def receipt(self, kind: str, provenance: dict[str, Any], outcome: str = "done") -> str:
        """Record what this call did, and return the receipt's id for its result."""
        world = self._shared.answer_world
        receipt = Receipt(
            id=self.db.new_name("rc"),
            kind=kind,
            user_id=self.principal.user_id,
            account_id=world.repo_account_id,
            data_mode=world.data_mode,
            workspace=world.workspace,
            workstream_id=world.workstream_id,
            world=self.world_facts(),
            provenance=provenance,
            outcome=outcome,
            trace_id=self.trace_id,
            audited=self.audited,
        )
        self.db.insert(receipt)
        self._shared.has_receipt = True
        return receipt.id

    def world_facts(self) -> dict[str, Any]:
        """The world of the answer, less the platform's address, which only the client knows."""
        facts = self._shared.answer_world.to_json()
        return {key: value for key, value in facts.items() if key not in ("host", "baseUrl")}

    def stop_if_answered(self) -> None:
        """After a long wait: an earlier attempt of this same write may have finished meanwhile."""
        if self._key and (body := self.platform.database.peek(_REPLY, self._reply_key)):
            raise AlreadyAnswered(body)

    def keep_answer(self, body: bytes) -> None:
        if self._key:
            self.db.insert(StoredReply(**self._reply_key, body=body))

    def _replay(self, db: Transaction) -> None:
        if self._key:
            db.lock(f"reply:{self._key}")
            if body := db.connection().scalar(_REPLY, self._reply_key):
                raise AlreadyAnswered(body)

    @property
    def _reply_key(self) -> dict[str, object]:
        return {"user_id": self.principal.user_id, "key": self._key}

    def _check_execution_account(self, db: Transaction) -> None:
        repo, acting = self.claim.repo_account_id, self.claim.execution_account_id
        if acting is None or acting == repo:
            return
        authorize(db, self.principal, self.effect, acting, self.claim.data_mode)
        if repo not in line_of(db, acting):
            raise PlatformCode.BAD_HIERARCHY(f"Account {acting} is not a descendant of account {repo}.")
