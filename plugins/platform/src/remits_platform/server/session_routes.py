"""Who the caller is, and tokens."""

from datetime import timedelta

from remits_cli.contract import GRANT, WHOAMI, Grant, Identity
from remits_platform.contract import MINT_TOKEN, MintedToken, Role, TokenRequest
from remits_platform.server.access import issue_token, require_role
from remits_platform.server.calls import Call
from remits_platform.server.database import now
from remits_platform.server.hierarchy import descendants, get_account
from remits_platform.server.rights import least
from remits_platform.server.routing import Routes
from remits_platform.server.tables import Token

routes = Routes()


@routes.serve(WHOAMI)
def whoami(call: Call, _: None) -> Identity:
    """The caller, and the account that they act as."""
    acting = call.world.execution_account_id
    account = get_account(call.db, acting) if acting else None
    return Identity(
        email=call.principal.email,
        account_id=acting,
        account_name=account.name if account else None,
        account_type=account.type if account else None,
    )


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


@routes.serve(MINT_TOKEN, keep_answer=False)
def mint_token(call: Call, request: TokenRequest) -> MintedToken:
    """A token for the world's account and its descendants."""
    require_role(call, Role.ADMIN, "mint tokens")
    maker, expires_at = call.principal, now() + timedelta(seconds=request.seconds)
    # A person's session may make a token that outlasts it. Another token cannot prolong or multiply itself so.
    derived = maker.expires_at and not call.db.get_one(Token, maker.token_id).stale_at
    if derived and maker.expires_at:
        expires_at = min(expires_at, maker.expires_at)
    token = issue_token(
        call.db,
        maker.user_id,
        call.account_id,
        least(request.test, maker.test),
        least(request.prod, maker.prod),
        expires_at,
        name=request.name,
        role=request.role,
        parent_id=maker.token_id if derived else None,
    )
    return MintedToken(token=token, expires_at=expires_at, receipt_id=call.receipt("token", request.model_dump()))
