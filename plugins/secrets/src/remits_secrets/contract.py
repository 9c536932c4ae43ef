"""A value travels only in a field called `secret`, which every log masks by that name."""

import re
from datetime import datetime
from types import NoneType
from typing import Annotated

from pydantic import AfterValidator, Field

from remits_cli import Effect, Endpoint, Listing, Model
from remits_cli.fields import Label
from remits_cli.options import MOST_SECONDS

SHORTEST, LONGEST = 6, 65_536


def secret_name(text: str) -> str:
    """`stripe-key` and `STRIPE_KEY` are one name, which also suits an environment variable."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_. -]{0,99}", text.strip()):
        raise ValueError("a secret's name is a letter, then up to 99 letters, digits and separators")
    return re.sub(r"[. -]", "_", text.strip()).upper()


Name = Annotated[str, AfterValidator(secret_name)]


class SecretRef(Model):
    name: Name


class NewSecret(SecretRef):
    secret: Annotated[str, Field(min_length=SHORTEST, max_length=LONGEST, pattern=r"^[^\x00]*$")]


class SecretInfo(Model):
    name: str
    version: int
    updated_at: datetime
    updated_by: str


class SecretChanged(SecretInfo):
    deleted: bool = False
    receipt_id: str


class LeaseInfo(Model):
    lease_id: str
    names: list[str]
    holder: str
    expires_at: datetime


class Vault(Model):
    secrets: list[SecretInfo]
    total: int
    leases: list[LeaseInfo]
    """Those that have neither expired nor been revoked."""


class LeaseRequest(Model):
    names: Annotated[list[Name], Field(max_length=1000)] = []
    """None is all."""
    seconds: Annotated[float, Field(gt=0, le=MOST_SECONDS)]


class Value(Model):
    name: str
    secret: str


class LeasedValues(LeaseInfo):
    values: list[Value]


class LeasedSecret(LeaseInfo, Value):
    pass


class EnvFile(Model):
    path: str
    names: list[str]
    lease_id: str | None = None
    """None in a dry run."""
    expires_at: datetime | None = None


class Revocation(Model):
    lease_id: Label | None
    """None is all."""


class Revoked(Model):
    leases: list[LeaseInfo]
    total: int


class SecretAuditQuery(Model):
    name: Name | None = None
    limit: Annotated[int, Field(gt=0, le=1000)] = 50


class SecretUse(Model):
    at: datetime
    action: str
    names: list[str]
    user: str
    actor: str | None
    component: str | None = None
    lease_id: str | None = None
    trace_id: str


class SecretAudit(Listing):
    entries: list[SecretUse]


class KeyStatus(Model):
    keys: int


class KeyRotation(Model):
    made_key: bool
    changed: int
    """Secrets, OAuth tokens and kept requests that were under another key than the first."""
    unreadable: int
    """Those that no key opens. They are left as they are."""
    receipt_id: str | None = None


KEYS = Endpoint("secrets/keys", NoneType, KeyStatus, Effect.READ)
ROTATE_KEY = Endpoint("secrets/keys/rotate", Model, KeyRotation, Effect.PROD_WRITE)
SET = Endpoint("secrets/set", NewSecret, SecretChanged, Effect.WRITE)
DELETE = Endpoint("secrets/delete", SecretRef, SecretChanged, Effect.WRITE)
STATUS = Endpoint("secrets/status", NoneType, Vault, Effect.READ)
LEASE = Endpoint("secrets/lease", LeaseRequest, LeasedValues, Effect.WRITE)
REVOKE = Endpoint("secrets/revoke", Revocation, Revoked, Effect.WRITE)
AUDIT = Endpoint("secrets/audit", SecretAuditQuery, SecretAudit, Effect.READ)
