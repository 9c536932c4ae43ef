"""The app, which wires together what a command may need."""

import copy
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from remits_cli.commands.invocation import Invocation
from remits_cli.commands.suggestions import with_flags
from remits_cli.commands.traits import Traits
from remits_cli.envelope.codes import Code
from remits_cli.envelope.document import Envelope
from remits_cli.envelope.errors import NextAction, RemitsError
from remits_cli.envelope.progress import Progress
from remits_cli.envelope.streams import Streams, width, write
from remits_cli.local.checkout import ACCOUNT_INFO, Checkout
from remits_cli.local.processes import BackgroundProcess
from remits_cli.local.state import StateFolder, actor_folder
from remits_cli.plugins.capabilities import Adapters
from remits_cli.plugins.catalog import not_installed
from remits_cli.sessions.keychain import Keychain
from remits_cli.sessions.store import Session, Sessions
from remits_cli.world.layers import CONFIG, PROD_CEILING, WORLD_VARIABLES, read_layers
from remits_cli.world.preferences import RememberedFor, remember
from remits_cli.world.resolution import EMBEDDED, NAMED_BY_USER, DataMode, Layer, Source, World, resolve

if TYPE_CHECKING:
    from threading import Event

    from remits_cli.client.platform import Exchange, PlatformClient
    from remits_cli.client.protocol import PlatformEvent
    from remits_cli.sessions.authenticator import Authenticator


class App:
    """What a command receives: its environment, world, client and state, each made on first use."""

    def __init__(self, invocation: Invocation, command: str, traits: Traits, options: Mapping[str, Any]) -> None:
        self.argv, self.env, self.cwd = invocation.argv, invocation.env, invocation.cwd
        self.streams, self.output, self.redactor = invocation.streams, invocation.output, invocation.redactor
        self.home, self.plugins, self.warn = invocation.home, invocation.plugins, invocation.warn
        self.command = command
        """The command's words, such as `test run`."""
        self.options = options
        """Every parsed option, including those that core and other plugins added."""
        self.traits = traits
        self.effect = traits.narrow(options) if traits.narrow else traits.effect
        self.sessions = Sessions(self.home)
        self.embedded = BackgroundProcess(self.home, "platform")
        self.next_actions: list[NextAction] = []
        self.result: object = None
        """What the command returned, once it has run."""
        self._invocation = invocation
        self._completed: World | None = None

    @cached_property
    def checkout(self) -> Checkout | None:
        return Checkout.find(self.cwd, self.env, self.warn, self.home)

    def require_checkout(self) -> Checkout:
        if self.checkout is None:
            raise Code.NOT_IN_CHECKOUT(
                f"There is no {ACCOUNT_INFO} in {self.cwd} or above it.",
                NextAction.of("Create a sample account", "init", "acme"),
                fix="Run this inside an account repository.",
            )
        return self.checkout

    @property
    def local_state(self) -> StateFolder:
        """The checkout's state folder, or the user's outside a checkout."""
        return self.checkout.state if self.checkout else self.home

    def actor_file(self, name: str) -> str:
        """The name, within `local_state`, of a file that is this actor's alone."""
        return f"{actor_folder(str(self.claim.actor))}/{name}"

    @cached_property
    def _layers(self) -> list[Layer]:
        flags = {flag.field: self.options.get(flag.name) for flag in self.traits.world}
        return read_layers(flags, self.env, self.checkout, self.home.read(CONFIG))

    @cached_property
    def _sessions_at_start(self) -> list[Session]:
        """Those that the world was chosen by. Tokens are always read afresh, from `sessions`."""
        return self.sessions.all()

    @cached_property
    def claim(self) -> World:
        """The world as this machine sees it. Every request of the command is made in it."""
        flags, *others = self._layers
        floor: list[Layer] = [(Source.DEFAULT, {"data_mode": DataMode.TEST})] if self.traits.prod_by_flag_only else []
        world = resolve([flags, *floor, *others], [each for each in self._sessions_at_start if each.ours])
        named, everywhere = world.sources.get("repo_account_id") is Source.FLAG, self.options.get("all_accounts")
        if named and everywhere:
            raise Code.USAGE("Give --account-id or --all-accounts, not both.")
        if everywhere or not (self.traits.inherits_account or named):
            world = replace(world, repo_account_id=None, execution_account_id=None)
        if world.host in (EMBEDDED, None) or world.host != self.embedded.last_seen().get("url"):
            return replace(world, base_url=None if world.host == EMBEDDED else world.host)
        return replace(world, host=EMBEDDED)

    @property
    def world(self) -> World:
        """The claim, with what the platform has added so far."""
        return self._completed or self.claim

    @property
    def prod_ceiling(self) -> str | None:
        """`none`, `read` or `write`: the most that this process may do in prod, whatever its token allows."""
        if (ceiling := self.env.get(PROD_CEILING)) not in (None, "none", "read", "write"):
            raise Code.USAGE(f"{PROD_CEILING} must be none, read or write.")
        return ceiling

    def complete_world(self, facts: Mapping[str, Any], warnings: Sequence[str] = ()) -> None:
        """Take in what the platform said."""
        self._completed = self.world.completed(facts)
        for warning in warnings:
            self.warn(warning)

    @cached_property
    def adapters(self) -> Adapters:
        """Chooses the adapter of a capability."""
        return Adapters(self.plugins, self.env, self.home, self.checkout)

    @cached_property
    def client(self) -> "PlatformClient":
        """Calls the world's platform."""
        from remits_cli.client.platform import PlatformClient

        chosen = ",".join(f"{name}={adapter}" for name, (adapter, _) in self.adapters.served_elsewhere().items())
        info = self.checkout.info if self.checkout else {}
        return PlatformClient(
            replace(self.claim, adapters=chosen or None),
            self.env,
            self.redactor,
            self.output.minted,
            timeout=(self.options.get("timeout_ms") or 60_000) / 1000,
            prod_ceiling=self.prod_ceiling,
            account_uid=info.get("accountUid") if info.get("accountId") == self.claim.repo_account_id else None,
            locate=self._locate,
            token_for=lambda rejected: self.authenticator.token(rejected),
            on_answer=self.complete_world,
            on_exchange=self._observe,
        )

    @cached_property
    def keychain(self) -> Keychain:
        """Keeps the tokens of sessions."""
        return Keychain(self.sessions, self.adapters, self.options.get("token_store"), self)

    @cached_property
    def authenticator(self) -> "Authenticator":
        """Signs in to the world's host."""
        from remits_cli.sessions.authenticator import Authenticator, chosen_host

        host = chosen_host(self.claim, self._sessions_at_start, self.argv)
        return Authenticator(self.client, host, self.home, self.keychain, self.plugins, self)

    def events(
        self, topic: str, *, after: int = 0, until: float = math.inf, stop: "Event | None" = None, resume: bool = True
    ) -> "Iterator[PlatformEvent]":
        """Each event of a topic once, in order, up to the `time.monotonic()` deadline or until `stop` is set."""
        if "events" not in (plugin["name"] for plugin in self.plugins.plugins):
            raise not_installed("events", "Following events")
        yield from self.adapters.choose("event-stream").adapter.load()(
            self.client, topic, after, until, stop, resume=resume
        )

    def remember(self, *, everywhere: bool, **settings: object) -> RememberedFor:
        """Store settings for this checkout, or drop those given as None. A global choice replaces the checkout's."""
        return remember(self.home, self.checkout, settings, everywhere=everywhere)

    @property
    def world_flags(self) -> dict[str, str]:
        """The flags that keep another command in this one's world."""
        given = {flag.spelling: self.options.get(flag.name) for flag in self.traits.world}
        # A command that ignored a remembered prod mode must not hand over to one that obeys it.
        if self.traits.prod_by_flag_only and given["--data-mode"] is None:
            with suppress(RemitsError):
                if any(str(layer.get("data_mode")).lower() == DataMode.PROD for _, layer in self._layers):
                    given["--data-mode"] = DataMode.TEST
        return {flag: str(value) for flag, value in given.items() if value is not None}

    def in_same_world(self, argv: Sequence[object]) -> list[str]:
        """A command line, with those of this command's world flags that it takes."""
        return with_flags(self.plugins, [str(word) for word in argv], self.world_flags)

    def suggest(self, description: str, *argv: object) -> None:
        """Offer a command to run next."""
        self.next_actions.append(NextAction.of(description, *argv))

    def emit(self, kind: str, **data: object) -> None:
        """Send an event to a caller that asked for `--ndjson`."""
        self.output.event(kind, data)

    def progress(self) -> Progress:
        """Long work begins, so the warnings so far are shown now: one may say why it takes so long."""
        self.output.warn(self._invocation.warnings)
        return Progress(self.streams.stderr, width(self.streams.stderr, self.env))

    def confirm(self, question: str) -> bool:
        """Ask the person at the terminal. Without a terminal the answer is no, at once."""
        if not (self.streams.stdin and self.streams.stdin.isatty() and self.streams.stderr.isatty()):
            return False
        self.output.note(*question.split("\n"))
        write(self.streams.stderr, "Type yes to go on: ")
        return self.streams.stdin.readline().strip().lower() in ("y", "yes")

    def invoke(self, argv: Sequence[object], *, cwd: Path | None = None, streams: Streams | None = None) -> Envelope:
        """Run another command in this world. Its output is dropped unless `streams` are given."""
        env = {**self.env, "REMITS_HOME": str(self.home.root)}
        return self._invocation.invoke(self.in_same_world(argv), env=env, cwd=cwd or self.cwd, streams=streams)

    def forward(self, words: Sequence[str], *added: str) -> Envelope:
        """Hand this command's arguments and streams to another command, which answers in its place."""
        return self.invoke([*words, *self.plugins.route(self.argv)[1], *added], streams=self.streams)

    def elsewhere(
        self,
        cwd: Path,
        *,
        host: str | None = None,
        account_id: int | None = None,
        data_mode: str | None = None,
        actor: str | None = None,
    ) -> "App":
        """An app for another world, with a client of its own, for a command that serves several.

        Given a host, it has only the account that is named.
        """
        invocation = copy.copy(self._invocation)
        env = {name: value for name, value in self.env.items() if name not in WORLD_VARIABLES.values()}
        if host != self.claim.host or self.claim.sources.get("host") not in NAMED_BY_USER:
            env.pop("REMITS_TOKEN", None)
        invocation.cwd, invocation.env = cwd, env | ({WORLD_VARIABLES["actor"]: actor} if actor else {})
        flags = {"base_url": host, "account_id": account_id, "data_mode": data_mode}
        return App(invocation, self.command, Traits(inherits_account=host is None), flags)

    def _locate(self) -> str:
        url = self.authenticator.host
        if url == EMBEDDED:
            starters = self.plugins.extensions("default_hosts")
            if not (record := starters[0].load()(self) if starters else self.embedded.find()):
                raise not_installed("platform", "No platform is running here, and starting one")
            if self.checkout and self.claim.sources["host"] is Source.CHECKOUT:
                self.authenticator.require_same_platform(self.checkout, record["id"])
            url = record["url"]
        self.complete_world({"baseUrl": url})
        return url

    def _observe(self, exchange: "Exchange") -> None:
        for observer in self.plugins.extensions("request_observers") if self.checkout else ():
            observer.load()(self, exchange)
