"""Where a session's token is kept: in `sessions.json`, or with an adapter of the capability `token-store`."""

from typing import Protocol

from remits_cli.app import App
from remits_cli.capabilities import choose_adapter
from remits_cli.sessions import IN_FILE, Credentials, Session
from remits_cli.world import Source

CAPABILITY = "token-store"


class TokenStore(Protocol):
    """`key` names the session within the state folder. Failures are `RemitsError`s."""

    def put(self, app: App, key: str, token: str) -> None: ...

    def get(self, app: App, key: str) -> str | None: ...

    def delete(self, app: App, key: str) -> None: ...


def keep(app: App, session: Session, store: str | None = None) -> None:
    choice = choose_adapter(app, CAPABILITY, store or app.options.get("token_store"))
    before = next((each for each in app.sessions.all() if each.ours and each.key == session.key), None)
    # A new token stays where the user put the first one.
    store = before.store if before and choice.source is Source.DEFAULT else choice.name
    if store != IN_FILE:
        _store(app, store).put(app, session.key, f"{session.token} {session.refresh_token}".strip())
    app.sessions.save(session if store == IN_FILE else session._replace(token="", refresh_token="", store=store))
    if before and before.store != store:
        forget(app, before)


def credentials_of(app: App, session: Session) -> Credentials:
    """Empty ones, where an adapter has lost them."""
    if session.store == IN_FILE:
        return Credentials(session.token, session.refresh_token)
    token, _, refresh_token = (_store(app, session.store).get(app, session.key) or "").partition(" ")
    return Credentials(token, refresh_token)


def forget(app: App, session: Session) -> None:
    if session.store != IN_FILE:
        _store(app, session.store).delete(app, session.key)


def _store(app: App, name: str) -> TokenStore:
    store: TokenStore = choose_adapter(app, CAPABILITY, name).adapter.load()
    return store
