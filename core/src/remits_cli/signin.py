"""Which token a request carries, and how a new one becomes a session."""

from remits_cli.app import App
from remits_cli.codes import Code
from remits_cli.contract import GRANT
from remits_cli.errors import NextAction, RemitsError
from remits_cli.hosts import chosen_host, locate
from remits_cli.sessions import Session, best_session
from remits_cli.token_store import keep, token_of
from remits_cli.world import NAMED_BY_USER


def environment_token(app: App) -> str | None:
    """`REMITS_TOKEN`, but only for a host that the user named: no checkout or default may receive it."""
    named = app.claim.sources.get("host") in NAMED_BY_USER
    token = app.env.get("REMITS_TOKEN", "").strip() if named else ""
    if not (token.isascii() and token.isprintable()):
        raise Code.USAGE("REMITS_TOKEN holds characters that no token has.")
    return token or None


def current_session(app: App) -> Session | None:
    return best_session(app.sessions.all(), chosen_host(app), app.claim.repo_account_id, app.claim.data_mode)


def token_for(app: App, rejected: str | None = None) -> str:
    """The token to send. Name one that the host `rejected` to get another, if one can be had unattended."""
    if token := environment_token(app):
        if rejected:
            raise Code.NOT_SIGNED_IN(f"{app.claim.host} does not accept REMITS_TOKEN: it is wrong or has expired.")
        return token

    def stored() -> str | None:
        session, account = current_session(app), app.claim.repo_account_id
        fits = session and (session.account_id is None or (account is not None and session.covers(account)))
        token = token_of(app, session) if session and fits else None
        return token if token != rejected else None

    if token := stored():
        return token
    # Whoever gets the lock renews the token, and those who waited find it in the file.
    with app.home.lock("sign-in"):
        if token := stored():
            return token
        if token := obtain_token(app, attended=False):
            if app.claim.repo_account_id is not None:
                establish(app, token)
            return token
    if (session := current_session(app)) and (token := token_of(app, session)) and token != rejected:
        return token
    locate(app)  # Where there is no platform at all, that is the thing to say.
    raise not_signed_in(app)


def obtain_token(app: App, *, attended: bool) -> str | None:
    """Ask the sign-in plugins in turn. Those that need a person are asked only when one is there."""
    for method in app.plugins.extensions("sign_ins"):
        if (attended or not method.fields["needs_person"]) and (token := method.load()(app)):
            return str(token)
    return None


def establish(app: App, token: str) -> None:
    """Store a session, once the host has declared our protocol and accepted the token."""
    base_url = app.client.require_protocol()
    grant = app.client.call(GRANT, None, token=token)
    session = Session(
        host=chosen_host(app),
        base_url=base_url,
        account_id=grant.account_id,
        data_mode=app.claim.data_mode,
        token=token,
        email=grant.email,
        descendants=tuple(grant.descendants),
        expires_at=grant.expires_at,
    )
    keep(app, session)


def not_signed_in(app: App) -> RemitsError:
    return Code.NOT_SIGNED_IN(
        f"You are not signed in to {app.claim.host}, or the session has expired.",
        NextAction.of("Sign in", "auth", "--base-url", app.claim.host),
        fix="Set REMITS_TOKEN to a token of that platform, then run `auth` with --base-url.",
    )
