"""Who may set, lease and read a secret. Each such use leaves a receipt, and the receipts are the audit trail."""

import secrets
from datetime import timedelta
from itertools import islice
from weakref import WeakKeyDictionary

from sqlalchemy import select

from remits_cli import Effect, NextAction
from remits_platform.contract import Role
from remits_platform.server.accounts import User
from remits_platform.server.calls import Call, Receipt, ReceiptFacts, require_role
from remits_platform.server.database import now
from remits_platform.server.hooks import Platform
from remits_platform.server.routing import Routes
from remits_runtime.server.api import NestingCall, Run, refuse_masks
from remits_secrets import contract
from remits_secrets.codes import SecretCode
from remits_secrets.contract import (
    LeasedValues,
    LeaseInfo,
    LeaseRequest,
    NewSecret,
    Revocation,
    Revoked,
    SecretAudit,
    SecretAuditQuery,
    SecretChanged,
    SecretInfo,
    SecretRef,
    SecretUse,
    Value,
    Vault,
)
from remits_secrets.server import vault
from remits_secrets.server.tables import Secret, SecretLease

KIND = "secret"
MOST_SECRETS = 200

routes = Routes()
_read_by_run: WeakKeyDictionary[Run, dict[str, str]] = WeakKeyDictionary()


class SecretFacts(ReceiptFacts):
    action: str
    names: list[str]
    component: str | None = None
    lease_id: str | None = None


@routes.serve(contract.SET)
def set_secret(call: Call, request: NewSecret) -> SecretChanged:
    """Store a secret, or a new version of it."""
    require_role(call, Role.OPERATOR, "set a secret")
    refuse_masks("The secret", request.secret)
    call.db.lock("secrets")
    stored = {each.name: each for each in vault.stored_in(call.db, *call.row_scope.values())}
    if request.name not in stored and len(stored) >= MOST_SECRETS:
        raise SecretCode.TOO_MANY_SECRETS(f"An account may keep {MOST_SECRETS} secrets in a data mode.", _LIST)
    secret = stored.get(request.name) or Secret(**call.row_scope, name=request.name, version=0)
    _renew(call, secret, request.secret)
    call.db.add(secret)
    return SecretChanged(**dict(_info(secret)), receipt_id=_record(call, "set", [secret.name]))


@routes.serve(contract.DELETE)
def delete_secret(call: Call, request: SecretRef) -> SecretChanged:
    """Forget a secret. This needs no key."""
    require_role(call, Role.OPERATOR, "delete a secret")
    call.db.lock("secrets")
    call.db.delete(secret := _find(call, request.name))
    return SecretChanged(**dict(_info(secret)), deleted=True, receipt_id=_record(call, "delete", [secret.name]))


@routes.serve(contract.STATUS)
def status(call: Call, _: None) -> Vault:
    """The names of the secrets, and the open leases. It fails if the platform's key does not open them."""
    stored = vault.stored_in(call.db, *call.row_scope.values())
    leases = [_lease_info(each) for each in _leases(call) if each.expires_at > now()]
    found = Vault(secrets=list(map(_info, stored)), total=len(stored), leases=leases)
    if problem := vault.key_problem(call.platform, next(iter(stored), None)):
        problem.result = found
        raise problem
    return found


@routes.serve(contract.LEASE, keep_answer=False)
def lease(call: Call, request: LeaseRequest) -> LeasedValues:
    """Give out values, and record who has them until when."""
    require_role(call, Role.OPERATOR, "lease a secret")
    wanted = [_find(call, name) for name in dict.fromkeys(request.names)]
    if not (wanted := wanted or vault.stored_in(call.db, *call.row_scope.values())):
        raise SecretCode.SECRET_NOT_FOUND(f"Account {call.account_id} has no {call.world.data_mode} secrets.", _LIST)
    values = [Value(name=each.name, secret=vault.unseal(call.platform, each)) for each in wanted]
    row = SecretLease(
        **call.row_scope,
        id=f"lease_{secrets.token_hex(6)}",
        names=[each.name for each in wanted],
        holder=call.principal.email,
        expires_at=now() + timedelta(seconds=request.seconds),
    )
    call.db.add(row)
    _record(call, "lease", row.names, lease_id=row.id)
    return LeasedValues(**dict(_lease_info(row)), values=values)


@routes.serve(contract.REVOKE)
def revoke(call: Call, request: Revocation) -> Revoked:
    """End one lease, or all."""
    require_role(call, Role.OPERATOR, "revoke a lease")
    call.db.lock("secrets")
    ended = [each for each in _leases(call) if request.lease_id in (None, each.id)]
    if request.lease_id and not ended:
        raise SecretCode.SECRET_LEASE_NOT_FOUND(f"There is no lease {request.lease_id}, or it has been revoked.", _LIST)
    for each in ended:
        call.db.delete(each)
        _record(call, "revoke", each.names, lease_id=each.id)
    return Revoked(leases=list(map(_lease_info, ended)), total=len(ended))


@routes.serve(contract.AUDIT)
def audit(call: Call, request: SecretAuditQuery) -> SecretAudit:
    """Who set, leased, revoked and read what, newest first."""
    require_role(call, Role.OPERATOR, "audit secrets")
    query = select(Receipt, User.email).filter_by(kind=KIND, **call.row_scope).join(User)
    with call.db.execute(query.order_by(Receipt.created_at.desc()).execution_options(yield_per=200)) as rows:
        uses = (
            SecretUse(
                at=row.created_at,
                user=email,
                actor=row.world.get("actor"),
                trace_id=row.trace_id,
                **dict(SecretFacts.of(row)),
            )
            for row, email in rows
        )
        found = list(islice((use for use in uses if request.name in (None, *use.names)), request.limit + 1))
    shown = found[: request.limit]
    return SecretAudit(entries=shown, total=len(shown), truncated=len(found) > len(shown))


def read(run: Run, request: SecretRef) -> str:
    """A run sees one version of a secret throughout, and its first read is the one that is recorded."""
    if request.name in run.case_state.secret_mocks:
        return run.case_state.secret_mocks[request.name]
    already_read = _read_by_run.setdefault(run, {})
    if request.name not in already_read:
        with run.call(Effect.WRITE) as call:
            call.audited = False
            hint = f" A case can mock it: ctx.secret_mock({request.name!r})." if run.is_test else ""
            value = vault.unseal(call.platform, _find(call, request.name, hint))
            run.redactor.lend(request.name, value)
            _record(call, "read", [request.name], component=run.source_bcd)
        already_read[request.name] = value
    return already_read[request.name]


class SecretMock(SecretRef):
    value: str


def mock(run: Run, request: SecretMock) -> None:
    run.require_test("secretMock")
    run.case_state.secret_mocks[request.name] = request.value


def value_of(platform: Platform, account_id: int, data_mode: str, name: str) -> str | None:
    try:
        return vault.secret_value(platform, account_id, data_mode, contract.secret_name(name))
    except ValueError:
        return None


def note_read(call: Call, names: list[str], component: str) -> None:
    _record(call, "read", list(map(contract.secret_name, names)), component=component)


def rotate(call: Call, name: str, old: str, new: str) -> bool:
    """For a refresh token that its provider has replaced. One that a person has set meanwhile stays."""
    call.db.lock("secrets")
    secret = call.db.get(Secret, (*call.row_scope.values(), contract.secret_name(name)))
    if secret is None or vault.unseal(call.platform, secret) != old:
        return False
    _renew(call, secret, new)
    _record(call, "rotate", [secret.name])
    return True


def _renew(call: Call, secret: Secret, value: str) -> None:
    vault.seal(call.platform, call.db, secret, value)
    secret.version, secret.updated_by, secret.updated_at = secret.version + 1, call.principal.email, now()


def _find(call: Call, name: str, hint: str = "") -> Secret:
    if secret := call.db.get(Secret, (*call.row_scope.values(), name)):
        return secret
    raise SecretCode.SECRET_NOT_FOUND(
        f"Account {call.account_id} has no secret {name} in {call.world.data_mode} mode.{hint}",
        _LIST,
        fix=f"Store it with `remits-cli secrets set {name} --data-mode {call.world.data_mode}`.",
    )


def _leases(call: Call) -> list[SecretLease]:
    return list(call.db.scalars(select(SecretLease).filter_by(**call.row_scope).order_by(SecretLease.expires_at)))


def _record(call: Call, action: str, names: list[str], **more: str) -> str:
    return call.receipt(KIND, SecretFacts(action=action, names=names, **more).stored())


def _info(secret: Secret) -> SecretInfo:
    return SecretInfo.model_validate(secret, from_attributes=True)


def _lease_info(row: SecretLease) -> LeaseInfo:
    return LeaseInfo(lease_id=row.id, names=row.names, holder=row.holder, expires_at=row.expires_at)


_LIST = NextAction.of("See the secrets and leases", "secrets", "status")
CALL = NestingCall("secret", SecretRef, Effect.WRITE, read)
"""Of that kind, so that no journal keeps its answer."""
MOCK = NestingCall("secretMock", SecretMock, Effect.READ, mock)
