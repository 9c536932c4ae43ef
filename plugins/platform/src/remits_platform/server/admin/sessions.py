"""Who the caller is, and the sessions of an embedded platform's owner."""

from sqlalchemy import select

from remits_cli import Model
from remits_cli.hosting import GRANT, WHOAMI, Grant, Identity
from remits_platform.codes import PlatformCode
from remits_platform.contract import (
    CLOSE_SESSION,
    OPEN_SESSION,
    Access,
    MintedToken,
    Role,
    TokenKind,
    TokenRequest,
    Tokens,
)
from remits_platform.server.access.hierarchy import descendants, get_account
from remits_platform.server.access.tokens import revoke_token_tree
from remits_platform.server.admin.tokens import mint, views
from remits_platform.server.requests.call import Call
from remits_platform.server.requests.routes import Routes
from remits_platform.server.store.engine import Transaction
from remits_platform.server.store.memory import remembered
from remits_platform.server.store.tables import Token

SESSION_SECONDS = 90 * 86400

routes = Routes()


@routes.serve(WHOAMI)
def whoami(call: Call, _: None) -> Identity:
    """The caller, and the account that they act as."""
    acting = call.world.execution_account_id
    with call.platform.database.read(call.memory) as db:
        name, kind = _name_and_type(db, acting) if acting else (None, None)
    return Identity(email=call.principal.email, account_id=acting, account_name=name, account_type=kind)


@remembered
def _name_and_type(db: Transaction, account_id: int) -> tuple[str, str]:
    account = get_account(db, account_id)
    return account.name, account.type


@routes.serve(GRANT)
def grant(call: Call, _: None) -> Grant:
    """The account that a session with this token is for, and its descendants."""
    account_id, expiry = call.world.repo_account_id or call.principal.account_id, call.principal.expires_at
    return Grant(
        email=call.principal.email,
        account_id=account_id,
        descendants=descendants(call.db, account_id) if account_id else [],
        expires_at=expiry.isoformat(timespec="seconds") if expiry else None,
    )


@routes.serve(OPEN_SESSION, keep_answer=False)
def open_session(call: Call, _: Model) -> MintedToken:
    """A session of the embedded platform's owner, for the world's account. It takes the owner's key."""
    if not call.principal.is_owner or call.principal.expires_at:
        raise PlatformCode.FORBIDDEN("Only the key of an embedded platform's owner opens a session.")
    everything = TokenRequest(role=Role.ADMIN, prod=Access.WRITE, seconds=SESSION_SECONDS)
    return mint(call, call.account_id, everything, TokenKind.SESSION)


@routes.serve(CLOSE_SESSION, keep_answer=False)
def close_session(call: Call, _: Model) -> Tokens:
    """Revoke the token that the caller came with, if it is a session."""
    own = Token.id == call.principal.token_id, Token.kind == TokenKind.SESSION
    closed = views(call.db, select(Token).where(*own))
    for each in closed:
        revoke_token_tree(call.db, each.id)
    return Tokens(tokens=closed, total=len(closed), truncated=False)
