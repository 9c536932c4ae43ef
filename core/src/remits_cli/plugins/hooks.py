"""The hooks of the entry-point group `remits_cli`.

Each yields declarations that name their code as `module:attribute`. Declarations are kept in the
index, so a run imports only the code that concerns its command.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

import pluggy

API_VERSION = 1
"""A plugin module may set `REMITS_API` to the version that it was written for."""

hookspec = pluggy.HookspecMarker("remits_cli")
"""Marks a method as a hook that other plugins may implement. It takes no arguments, and yields dataclasses."""
hookimpl = pluggy.HookimplMarker("remits_cli")
"""Marks a function of a plugin's module as a hook."""


class HelpSection(StrEnum):
    """The headings of `remits-cli --help`, in their order."""

    MAIN_LOOP = "Edit, run, prove and land"
    TICKETS = "Tickets and agents"
    INVESTIGATING = "Find out what happened"
    OPERATING = "Operate a platform"
    SETUP = "Sign in and set up"
    EXTENDING = "Plugins and integrations"


@dataclass(frozen=True)
class Command:
    """A click command or group. A name of several words adds it to another plugin's group."""

    name: str
    summary: str
    target: str
    section: str = "Other commands"
    """Its heading in `remits-cli --help`: a `HelpSection`, or one of your own."""


@dataclass(frozen=True)
class Options:
    """A list of `click.Option` to add to other commands. Their values are in `app.options`."""

    target: str
    commands: tuple[str, ...]
    """Shell-style patterns, such as `components *`."""
    evidence_only: bool = False
    """Of those, only the commands that declare `evidence`."""


@dataclass(frozen=True)
class Guard:
    """`target(app)` runs before a command, and refuses it by raising. If it crashes, a write is refused."""

    target: str
    commands: tuple[str, ...] = ("*",)
    writes_only: bool = False
    evidence_only: bool = False


@dataclass(frozen=True)
class Observer:
    """`target(app, envelope)` runs after a command. It can add warnings, and cannot change the outcome."""

    target: str
    commands: tuple[str, ...] = ("*",)


@dataclass(frozen=True)
class RequestObserver:
    """`target(app, exchange)` runs after each request that a command in a checkout sends. It must not raise."""

    target: str


@dataclass(frozen=True)
class Completer:
    """`target(index, words)` returns what may come next on a command line, whose last word is unfinished."""

    target: str


@dataclass(frozen=True)
class DefaultHost:
    """`target(app)` makes sure that the embedded platform runs, and returns its record, with `url` and `id`."""

    target: str


@dataclass(frozen=True)
class SignIn:
    """`target(app)` returns a new token or `Credentials` for the app's world, or None if it cannot serve that host."""

    target: str
    needs_person: bool = False
    """If so, only `auth` uses it. The others also replace a missing or rejected token."""


@dataclass(frozen=True)
class SessionKeeper:
    """`target` is a `remits_cli.token_store.Keeper`, which renews and revokes the sessions that a `SignIn` began."""

    target: str


@dataclass(frozen=True)
class HealthCheck:
    """`target(app)` returns a `Finding`, or None if it has nothing to say here."""

    name: str
    target: str
    in_status: bool = True
    """`doctor` runs every check; `status` only those that are quick and start nothing."""


@dataclass(frozen=True)
class Adapter:
    """One way to provide a capability. What `target` must be is up to the capability.

    One without a target is served by the platform, which learns the choice from the world.
    """

    capability: str
    name: str
    target: str = ""
    default: bool = False


@dataclass(frozen=True)
class Panel:
    """A table in the console's overview: the list under `rows` in the result of a command that only reads."""

    title: str
    command: tuple[str, ...]
    rows: str
    columns: dict[str, str]
    """Each heading, and the field of a row that it shows. Dots go deeper."""
    page: str | None = None
    """The account's page that a row leads to, with its fields in braces, such as `tests/{taskId}`."""


class CoreHooks:
    @hookspec
    def remits_hookspecs(self) -> object:
        """Return a class of further hooks. `app.plugins.extensions` gives what plugins declare through them."""

    @hookspec
    def remits_commands(self) -> Iterable[Command]:
        """Declare commands."""

    @hookspec
    def remits_options(self) -> Iterable[Options]:
        """Add options to other plugins' commands."""

    @hookspec
    def remits_guards(self) -> Iterable[Guard]:
        """Check commands before they run."""

    @hookspec
    def remits_observers(self) -> Iterable[Observer]:
        """See the outcome of commands."""

    @hookspec
    def remits_request_observers(self) -> Iterable[RequestObserver]:
        """See each request and its response."""

    @hookspec
    def remits_completers(self) -> Iterable[Completer]:
        """Complete command lines for a shell."""

    @hookspec
    def remits_default_hosts(self) -> Iterable[DefaultHost]:
        """Start the platform that is used when no other is named."""

    @hookspec
    def remits_sign_ins(self) -> Iterable[SignIn]:
        """Obtain tokens."""

    @hookspec
    def remits_session_keepers(self) -> Iterable[SessionKeeper]:
        """Renew and revoke sessions."""

    @hookspec
    def remits_health_checks(self) -> Iterable[HealthCheck]:
        """Add lines to `status` and `doctor`."""

    @hookspec
    def remits_adapters(self) -> Iterable[Adapter]:
        """Offer adapters for capabilities."""

    @hookspec
    def remits_panels(self) -> Iterable[Panel]:
        """Add tables to the console's overview."""
