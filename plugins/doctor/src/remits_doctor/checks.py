"""The checks of what every install has. A coded error from a check is a failed check."""

import re

from remits_cli import EMBEDDED, App, Checkout, Finding, Git, Health
from remits_cli.hosting import WHOAMI
from remits_cli.text import count, some

OLDEST_GIT = (2, 34)


def session(app: App) -> Finding:
    if app.authenticator.environment_token():
        return Finding(health=Health.OK, summary="using REMITS_TOKEN")
    if found := app.authenticator.current_session():
        return Finding(
            health=Health.OK, summary=f"{found.email} on {found.host}", details={"expiresAt": found.expires_at}
        )
    if app.world.host == EMBEDDED:
        return Finding(health=Health.OK, summary="none yet; the embedded platform signs you in on first need")
    return Finding(health=Health.WARN, summary=f"not signed in to {app.world.host}", fix="Run `remits-cli auth`.")


def plugins(app: App) -> Finding:
    if broken := [plugin["name"] for plugin in app.plugins.plugins if plugin["problems"]]:
        return Finding(health=Health.WARN, summary=f"problems in {some(broken)}", fix="Run `remits-cli plugins list`.")
    return Finding(health=Health.OK, summary=f"{count(len(app.plugins.plugins), 'plugin')} installed")


def checkout(app: App) -> Finding | None:
    if app.checkout is None:
        return None
    if foreign := foreign_files(app.checkout):
        return Finding(
            health=Health.WARN,
            summary=f"ignoring state that came with the repository: {some(foreign)}",
            fix="Run `remits-cli doctor local-state`.",
        )
    return Finding(health=Health.OK, summary=str(app.checkout.root))


def git(app: App) -> Finding:
    version = Git(app.cwd, app.env).text("--version")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_GIT:
        return Finding(health=Health.WARN, summary=f"{version} is older than 2.34", fix="Install a newer git.")
    return Finding(health=Health.OK, summary=version)


def state(app: App) -> Finding:
    app.home.require_writable()
    return Finding(health=Health.OK, summary=f"{app.home.root} is writable")


def connection(app: App) -> Finding:
    identity = app.client.call(WHOAMI, None)
    return Finding(health=Health.OK, summary=f"{app.world.base_url} knows you as {identity.email}")


def repository(app: App) -> Finding | None:
    """A team's platform has git credentials of its own, so the user's own push shows nothing."""
    if not app.checkout or app.claim.host == EMBEDDED or "components sync" not in app.plugins.commands:
        return None
    error = app.invoke(["components", "sync", "--dry-run"]).error
    if error and error.code in ("GIT_FAILED", "HOST_REFUSED"):
        raise error
    return None if error else Finding(health=Health.OK, summary="the platform can read it")


def foreign_files(checkout: Checkout) -> list[str]:
    """The state files that came with the repository, relative to it."""
    state = checkout.state.root
    inside = () if state.is_symlink() else state.rglob("*")
    links = (path.relative_to(checkout.root).as_posix() for path in (state, *inside) if path.is_symlink())
    return sorted({*checkout.state.tracked(), *links})
