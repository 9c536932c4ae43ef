import re
from datetime import datetime
from enum import StrEnum
from types import NoneType
from typing import Annotated, Any

from pydantic import AfterValidator, Field, StringConstraints

from remits_cli import Effect, Endpoint, Listing, Model
from remits_cli.fields import Id, Label
from remits_platform.codes import PlatformCode

__all__ = [
    "FEW_ARENAS",
    "INVITATION_PATH",
    "INVITE_USER",
    "Access",
    "AccountLink",
    "AccountSettings",
    "AccountType",
    "Email",
    "MintedToken",
    "NewAccount",
    "Person",
    "PlatformCode",
    "Role",
    "RoleChange",
    "TokenKind",
]


class AccountType(StrEnum):
    """An account's place in the hierarchy."""

    PLATFORM = "PLATFORM"
    PRODUCT = "PRODUCT"
    CLIENT = "CLIENT"


class Access(StrEnum):
    """What a token may do in one data mode."""

    NONE = "none"
    READ = "read"
    WRITE = "write"


class Role(StrEnum):
    """Each may do all that the one before it may."""

    VIEWER = "viewer"
    DEVELOPER = "developer"
    OPERATOR = "operator"
    ADMIN = "admin"


def _address(text: str) -> str:
    if not (re.fullmatch(r"[^@\s]+@[^@\s]+", address := text.strip().lower()) and address.isprintable()):
        raise ValueError("it must be an address such as ada@example.com")
    return address


Email = Annotated[str, Field(max_length=200, json_schema_extra={"format": "email"}), AfterValidator(_address)]
"""An address, in lower case."""


class NodeRole(StrEnum):
    """What a process of the platform is for."""

    EMBEDDED = "embedded"
    REPLICA = "replica"
    WORKER = "worker"


HEALTH_PATH, READY_PATH = "/cli/health", "/cli/ready"

Limit = Annotated[int, Field(gt=0, le=1000)]


def _within_repository(folder: str) -> str:
    parts = [part for part in folder.split("/") if part not in ("", ".")]
    if folder.startswith("/") or ".." in parts:
        raise ValueError("it must be a path within the repository, such as services/billing")
    return "/".join(parts)


Remote = Annotated[str, StringConstraints(pattern=r"^[^-\s\x00][^\x00-\x1f]*$", max_length=2000)]
Subfolder = Annotated[
    str, AfterValidator(_within_repository), StringConstraints(pattern=r"^[^\x00-\x1f]*$", max_length=500)
]


class AccountSettings(Model):
    """What an account's administrator can switch."""

    enable_http_audits: bool = False
    test_hosts: list[Label] = []
    """The hosts to which a component may send a write in test mode."""
    require_green_tests: bool = False
    """Whether a landing is refused unless all its tests have passed on exactly that content."""
    ai_monthly_limit: float | None = None
    """What its model calls may cost in a calendar month."""
    failure_tickets: bool = False
    """Whether each distinct failure of a run on prod data opens a ticket."""
    auto_land: Annotated[list[Label], Field(max_length=100)] = []
    """Patterns of paths. A worker's verified change that touches only these lands without a review."""


class SettingsChange(Model):
    """Some fields of `AccountSettings`. The others stay as they are."""

    account_id: Id
    settings: AccountSettings
    names: list[Label]


class AccountView(Model):
    account_id: int
    account_uid: str = ""
    """Tells it from the accounts that other platforms have given the same number."""
    name: str
    type: AccountType
    parent_ids: list[int]
    repository: str | None
    folder: str = ""
    """Where in the repository the account's files are."""
    settings: AccountSettings = AccountSettings()
    receipt_id: str | None = None


class AccountList(Model):
    accounts: list[AccountView]
    total: int


class AccountRef(Model):
    account_id: Id


class Holdings(Model):
    account_id: int
    name: str
    rows: dict[str, int]
    """By table."""
    receipt_id: str | None = None


class ExportPlace(AccountRef):
    table: Label
    after: list[int | Annotated[str, Field(pattern=r"^[^\x00]*$")]] | None = None
    done: Annotated[int, Field(ge=0, lt=2**63)] = 0
    """The rows of the pages before."""


class ExportPage(Model):
    lines: str
    rows: int
    after: list[Any] | None
    """The primary key of its last row. None on the last page."""


class NewAccount(Model):
    """An account to create. Without an id, the platform gives it one."""

    name: Label
    type: AccountType
    account_id: Id | None = None
    account_uid: Label | None = None
    parent_id: Id | None = None
    repository: Remote | None = None
    folder: Subfolder = ""
    settings: AccountSettings = AccountSettings()


class AccountLink(Model):
    """Gives an account another parent, or its repository."""

    account_id: Id
    parent_id: Id | None = None
    repository: Remote | None = None
    folder: Subfolder = ""


class RoleChange(Model):
    """What is left out stays as it is. A new member is a developer without prod rights."""

    email: Email
    role: Role | None = None
    test: Access | None = None
    prod: Access | None = None
    name: Label | None = None


class Person(Model):
    """A user, by address."""

    email: Email


class Member(Model):
    """A role of a user. Without an account, it is in every one."""

    user_id: int
    email: str
    name: str | None
    account_id: int | None
    role: Role
    test: Access
    prod: Access


class Members(Model):
    users: list[Member]
    total: int
    receipt_id: str | None = None


class TokenKind(StrEnum):
    """What a token was made for."""

    TOKEN = "token"  # noqa: S105
    SESSION = "session"
    WORKER = "worker"
    INVITATION = "invitation"
    BROWSER = "browser"
    """What an invitation leaves in the browser that opens it. It can only approve a sign-in."""


class TokenView(Model):
    """A token without its secret."""

    id: str
    kind: TokenKind
    name: str | None
    email: str
    account_id: int | None
    role: Role
    test: Access
    prod: Access
    created_at: datetime
    expires_at: datetime | None


class Tokens(Listing):
    tokens: list[TokenView]
    receipt_id: str | None = None


class TokenQuery(Model):
    email: Email | None = None
    limit: Limit = 100


class TokenRef(Model):
    id: Label


class AuditQuery(Model):
    kind: Label | None = None
    email: Email | None = None
    hours: Annotated[float, Field(gt=0, le=1e6)] | None = None
    before: Label | None = None
    """A receipt's id: only those that are older."""
    limit: Limit = 50


class AuditEntry(Model):
    receipt_id: str
    at: datetime
    email: str
    actor: str | None
    kind: str
    account_id: int | None
    data_mode: str
    outcome: str
    trace_id: str
    facts: dict[str, Any]
    """The receipt's provenance, less what is bulky."""


class Audit(Listing):
    receipts: list[AuditEntry]


class TokenRequest(Model):
    """A token for the world's account and its descendants or, without one, for every account."""

    name: Label | None = None
    role: Role = Role.DEVELOPER
    test: Access = Access.WRITE
    prod: Access = Access.NONE
    seconds: Annotated[int, Field(gt=0, le=366 * 86400)] | None = None
    """By default 30 days, or as much of them as the token that makes it has left."""


class MintedToken(Model):
    """A new token, with its secret."""

    id: str
    token: str
    expires_at: datetime
    receipt_id: str


class Examination(Model):
    database: str
    problems: list[str]
    """Of the server halves."""
    lacks_workers: bool = False


EXAMINE = Endpoint("platform/examine", NoneType, Examination, Effect.READ)
LIST_ACCOUNTS = Endpoint("platform/accounts", NoneType, AccountList, Effect.READ)
CREATE_ACCOUNT = Endpoint("platform/accounts/create", NewAccount, AccountView, Effect.PROD_WRITE)
LINK_ACCOUNT = Endpoint("platform/accounts/link", AccountLink, AccountView, Effect.PROD_WRITE)
CHANGE_SETTINGS = Endpoint("platform/accounts/set", SettingsChange, AccountView, Effect.PROD_WRITE)
START_EXPORT = Endpoint("platform/accounts/export", AccountRef, Holdings, Effect.READ)
EXPORT_PAGE = Endpoint("platform/accounts/export/page", ExportPlace, ExportPage, Effect.READ)
PREVIEW_DELETION = Endpoint("platform/accounts/delete/preview", AccountRef, Holdings, Effect.DRY_RUN)
DELETE_ACCOUNT = Endpoint("platform/accounts/delete", AccountRef, Holdings, Effect.PROD_WRITE)
MINT_TOKEN = Endpoint("platform/tokens/mint", TokenRequest, MintedToken, Effect.WRITE)
LIST_TOKENS = Endpoint("platform/tokens", TokenQuery, Tokens, Effect.READ)
REVOKE_TOKEN = Endpoint("platform/tokens/revoke", TokenRef, Tokens, Effect.PROD_WRITE)
OPEN_SESSION = Endpoint("platform/sessions/open", Model, MintedToken, Effect.WRITE)
CLOSE_SESSION = Endpoint("platform/sessions/close", Model, Tokens, Effect.WRITE)
LIST_USERS = Endpoint("platform/users", NoneType, Members, Effect.READ)
SET_USER = Endpoint("platform/users/set", RoleChange, Members, Effect.PROD_WRITE)
REMOVE_USER = Endpoint("platform/users/remove", Person, Members, Effect.PROD_WRITE)
INVITE_USER = Endpoint("signin/invite", Person, MintedToken, Effect.PROD_WRITE)
"""Makes a user's invitation."""
AUDIT = Endpoint("platform/audit", AuditQuery, Audit, Effect.READ)
INVITATION_PATH = "/signin/invitations/{secret}"
"""Where an invitation's link leads."""


FEW_ARENAS = {"MALLOC_ARENA_MAX": "2"}
"""Without this, glibc reserves 64 MiB for each thread, which counts against a limit of address space."""
