from datetime import datetime
from enum import StrEnum
from types import NoneType
from typing import Annotated

from pydantic import Field, StringConstraints

from remits_cli import Effect, Endpoint, Model
from remits_cli.fields import Id, Label


class AccountType(StrEnum):
    PLATFORM = "PLATFORM"
    PRODUCT = "PRODUCT"
    CLIENT = "CLIENT"


class Access(StrEnum):
    """What a token may do in one data lane."""

    NONE = "none"
    READ = "read"
    WRITE = "write"


class Role(StrEnum):
    """Each may do all that the one before it may."""

    VIEWER = "viewer"
    DEVELOPER = "developer"
    OPERATOR = "operator"
    ADMIN = "admin"


Email = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, to_lower=True, pattern=r"^[^@\s\x00-\x1f\x7f]+@[^@\s\x00-\x1f\x7f]+$", max_length=200
    ),
]


class NodeRole(StrEnum):
    """What a process of the platform is for."""

    EMBEDDED = "embedded"
    REPLICA = "replica"
    WORKER = "worker"


HEALTH_PATH, READY_PATH = "/cli/health", "/cli/ready"

Remote = Annotated[str, StringConstraints(pattern=r"^[^-\s\x00][^\x00-\x1f]*$", max_length=2000)]


class AccountSettings(Model):
    enable_http_audits: bool = False
    test_hosts: list[Label] = []
    """The hosts to which a component may send a write in the test lane."""


class AccountView(Model):
    account_id: int
    name: str
    type: AccountType
    parent_ids: list[int]
    repository: str | None
    receipt_id: str | None = None


class AccountList(Model):
    accounts: list[AccountView]
    total: int


class NewAccount(Model):
    name: Label
    type: AccountType
    account_id: Id | None = None
    parent_id: Id | None = None
    repository: Remote | None = None
    settings: AccountSettings = AccountSettings()


class AccountLink(Model):
    account_id: Id
    parent_id: Id | None = None
    repository: Remote | None = None


class RoleChange(Model):
    """What is left out stays as it is. A new member is a developer without prod rights."""

    email: Email
    role: Role | None = None
    test: Access | None = None
    prod: Access | None = None
    name: Label | None = None


class TokenRequest(Model):
    """A token for the world's account and its descendants."""

    name: Label | None = None
    role: Role = Role.DEVELOPER
    test: Access = Access.WRITE
    prod: Access = Access.WRITE
    seconds: Annotated[int, Field(gt=0, le=366 * 86400)] = 90 * 86400


class MintedToken(Model):
    token: str
    expires_at: datetime
    receipt_id: str


LIST_ACCOUNTS = Endpoint("platform/accounts", NoneType, AccountList, Effect.READ)
CREATE_ACCOUNT = Endpoint("platform/accounts/create", NewAccount, AccountView, Effect.PROD_WRITE)
LINK_ACCOUNT = Endpoint("platform/accounts/link", AccountLink, AccountView, Effect.PROD_WRITE)
MINT_TOKEN = Endpoint("platform/tokens/mint", TokenRequest, MintedToken, Effect.WRITE)
