"""Which token a request carries, how a new one becomes a session, and how that is renewed and ended."""

from typing import Protocol

from remits_cli.app import App
from remits_cli.codes import Code
from remits_cli.contract import GRANT
from remits_cli.errors import NextAction, RemitsError
from remits_cli.hosts import chosen_host, locate
from remits_cli.sessions import Credentials, Session, best_session
from remits_cli.token_store import credentials_of, keep
from remits_cli.world import NAMED_BY_USER


class Keeper(Protocol):
    """What a `SessionKeeper` names. Each method first checks that the credentials are of a kind that it serves."""

    def renew(self, app: App, credentials: Credentials) -> Credentials | None: ...

    def revoke(self, app: App, credentials: Credentials) -> bool: ...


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
        token = credentials_of(app, session).token if session and fits else None
        return token if token != rejected else None

    if token := stored():
        return token
    # Whoever gets the lock renews the token, and those who waited find it in the file.
    with app.home.lock("sign-in"):
        if token := stored() or _renewed(app, rejected):
            return token
        if credentials := obtain_credentials(app, attended=False):
            if app.claim.repo_account_id is not None:
                establish(app, credentials)
            return credentials.token
    if (session := current_session(app)) and (token := credentials_of(app, session).token) and token != rejected:
        return token
    locate(app)  # Where there is no platform at all, that is the thing to say.
    raise not_signed_in(app)


def _renewed(app: App, rejected: str | None) -> str | None:
    session = current_session(app)
    if session and (old := credentials_of(app, session)).token == rejected:
        for keeper in _keepers(app):
            if new := keeper.renew(app, old):
                keep(app, session._replace(token=new.token, refresh_token=new.refresh_token), store=session.store)
                return new.token
    return None


def revoke(app: App, session: Session) -> bool:
    """End a session on its host. Returns False for a token that the user supplied, which others may share."""
    credentials = credentials_of(app, session)
    there = app.elsewhere(app.home.root, host=session.host, data_mode=session.data_mode)
    return any(keeper.revoke(there, credentials) for keeper in _keepers(app))


def _keepers(app: App) -> list[Keeper]:
    return [each.load() for each in app.plugins.extensions("session_keepers")]


def obtain_credentials(app: App, *, attended: bool) -> Credentials | None:
    """Ask in turn the sign-in plugins that need a person, or those that do not."""
    for method in app.plugins.extensions("sign_ins"):
        if attended == method.fields["needs_person"] and (found := method.load()(app)):
            return found if isinstance(found, Credentials) else Credentials(str(found))
    return None


def establish(app: App, credentials: Credentials) -> None:
    """Store a session, once the host has declared our protocol and accepted the token."""
    base_url = app.client.require_protocol()
    grant = app.client.call(GRANT, None, token=credentials.token)
    session = Session(
        host=chosen_host(app),
        base_url=base_url,
        account_id=grant.account_id,
        data_mode=app.claim.data_mode,
        token=credentials.token,
        refresh_token=credentials.refresh_token,
        email=grant.email,
        descendants=tuple(grant.descendants),
        expires_at=grant.expires_at,
    )
    keep(app, session)


def not_signed_in(app: App) -> RemitsError:
    possible = any(method.fields["needs_person"] for method in app.plugins.extensions("sign_ins"))
    step = "Run" if possible else "Install the signin plugin and run"
    return Code.NOT_SIGNED_IN(
        f"You are not signed in to {app.claim.host}, or the session has expired.",
        NextAction.of("Sign in", "auth", "--base-url", app.claim.host),
        fix=f"{step} `auth`, or set REMITS_TOKEN to a token of that platform.",
    )
