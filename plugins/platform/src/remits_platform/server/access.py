"""Who is calling, and the one rule for what they may do."""

import hashlib
import secrets
from datetime import datetime, timedelta

from sqlalchemy import bindparam, delete, select, update

from remits_cli import DataMode, Effect, Model
from remits_cli.codes import Code
from remits_platform.codes import PlatformCode
from remits_platform.contract import Access
from remits_platform.server.database import Transaction, now
from remits_platform.server.hierarchy import get_account, lineage
from remits_platform.server.tables import Token, User

# What every request asks is built once: building a statement takes longer than running it.
_BY_DIGEST = select(Token.__table__, User.email, User.is_owner).join(User).where(Token.digest == bindparam("digest"))


class Principal(Model):
    """A user, within the scope of the token that they came with."""

    user_id: int
    email: str
    is_owner: bool
    account_id: int | None
    test: Access
    prod: Access
    expires_at: datetime | None
    only_accounts: list[int] | None = None
    """Where set, the token covers exactly these, and no descendant of theirs."""
    subject: str | None = None
    """The one thing, such as `ticket:12`, that the token may change even where it can only read."""


def issue_token(
    db: Transaction, user_id: int, account_id: int | None, test: Access, prod: Access, expires_at: datetime | None
) -> str:
    token = f"rmt_{secrets.token_urlsafe(32)}"
    db.add(
        Token(
            digest=digest_of(token), user_id=user_id, account_id=account_id, test=test, prod=prod, expires_at=expires_at
        )
    )
    return token


def delegate(
    db: Transaction, principal: Principal, subject: str, accounts: list[int], test: Access, prod: Access
) -> str:
    """A day's token for work on one subject, with no right that the principal lacks. Authorize the accounts first."""
    least = list(Access).index
    test, prod = min(test, principal.test, key=least), min(prod, principal.prod, key=least)
    expires_at = min(filter(None, [principal.expires_at, now() + timedelta(days=1)]))
    token = issue_token(db, principal.user_id, accounts[0], test, prod, expires_at)
    db.execute(update(Token).where(Token.digest == digest_of(token)).values(only_accounts=accounts, subject=subject))
    return token


def revoke_delegated(db: Transaction, subject: str) -> None:
    db.execute(delete(Token).where(Token.subject == subject))


def authenticate(db: Transaction, authorization: str) -> Principal:
    """A caller may give up prod rights for a request, by ending its token with `~read` or `~none`."""
    secret, narrowed, ceiling = authorization.removeprefix("Bearer ").partition("~")
    most = Access(ceiling) if ceiling in list(Access) else Access.NONE if narrowed else Access.WRITE
    for token in db.connection().execute(_BY_DIGEST, {"digest": digest_of(secret)}).all():
        if token.expires_at is None or token.expires_at > now():
            return Principal(
                user_id=token.user_id,
                email=token.email,
                is_owner=token.is_owner,
                account_id=token.account_id,
                test=Access(token.test),
                prod=min(Access(token.prod), most, key=list(Access).index),
                expires_at=token.expires_at,
                only_accounts=token.only_accounts,
                subject=token.subject,
            )
    raise Code.NOT_SIGNED_IN("The token is missing, unknown or expired.", fix="Run `remits-cli auth`.")


def authorize(
    db: Transaction, principal: Principal, effect: Effect, account_id: int | None, data_mode: DataMode
) -> None:
    """Raise unless the principal may have this effect there. Without an account, only the lane is checked."""
    lane = DataMode.PROD if effect is Effect.PROD_WRITE else data_mode
    access = principal.prod if lane is DataMode.PROD else principal.test
    if access is Access.NONE or (effect.writes and access is not Access.WRITE):
        raise PlatformCode.FORBIDDEN(f"This token may not {'write' if effect.writes else 'read'} {lane} data.")
    if account_id is None or account_id == principal.account_id:
        return
    if principal.only_accounts is not None:
        if account_id not in principal.only_accounts:
            raise PlatformCode.FORBIDDEN(f"This token covers only the accounts {principal.only_accounts}.")
    elif principal.account_id is None:
        get_account(db, account_id)
    elif principal.account_id not in lineage(db, account_id):
        raise PlatformCode.FORBIDDEN(
            f"This token covers account {principal.account_id} and its descendants, which {account_id} is not.",
            fix=f"Run `remits-cli auth --account-id {account_id}`.",
        )


def confined_to(principal: Principal, account_id: int, data_mode: DataMode) -> Principal:
    """The same user within one account and data lane, both of which they must have been authorized for."""
    other = DataMode.TEST if data_mode is DataMode.PROD else DataMode.PROD
    return principal.model_copy(update={"account_id": account_id, other.value: Access.NONE})


def require_owner(principal: Principal, deed: str) -> None:
    if not (principal.is_owner and principal.account_id is None):
        raise PlatformCode.FORBIDDEN(f"Only the platform's owner, with a token for every account, may {deed}.")


def digest_of(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
