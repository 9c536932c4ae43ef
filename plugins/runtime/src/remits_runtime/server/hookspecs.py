"""How other server halves add languages and model providers to the platform."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from remits_components.server.api import Language
from remits_platform.server.calls import Call
from remits_platform.server.database import Transaction
from remits_platform.server.hooks import Platform, hookspec


@dataclass(frozen=True)
class Runner:
    """A program that speaks the worker protocol. It gets its three pipes and its memory limit as further arguments."""

    language: str
    extension: str
    """With its dot, in lower case. The platform stages and lands such files wherever a family holds code."""
    argv: Sequence[str]
    reads: Sequence[str]
    """The files and folders that it needs to see when confined, beyond the system's own."""
    stays_warm: bool = False
    """It serves run after run, for as long as it answers the op `reset` with true."""
    missing: str | None = None
    """What to install, where it cannot run."""
    script: str | None = None
    """The platform's own source, which it runs in place of a component's."""
    precompile: Callable[[str, str], str | None] | None = None
    """From a path and its source, what the worker gets as `compiled` beside the source."""
    decimals: bool = False
    """Whether it reads `{"$remits.decimal": "12.50"}` as a decimal. If not, it is sent a number, or text."""
    parent: Sequence[str] | None = None
    """A program that forks its workers, as `remits._forks` does. Where that cannot isolate them, `argv` is used."""
    packages: str | None = None
    """A folder that its confined workers see as `/packages`."""

    def __post_init__(self) -> None:
        Language(self.language, self.extension)  # It refuses what is no extension.

    @property
    def identity(self) -> tuple[str, str]:
        """Runners share workers only if this is the same."""
        return self.language, self.extension


@dataclass(frozen=True)
class ModelProvider:
    """`ask` gets the `Run` and a chat request, and returns a completion. Both are in OpenAI's shape."""

    name: str
    ask: Callable[[Any, dict[str, Any]], Any]


@dataclass(frozen=True)
class Cipher:
    """Encrypts with the platform's key. Both take a label and the content, and raise `RemitsError` without the key."""

    seal: Callable[[Transaction, str, bytes], bytes]
    unseal: Callable[[str, bytes], bytes]


@dataclass(frozen=True)
class SecretStore:
    """An account's stored secrets, for the platform's own use."""

    read: Callable[[Any, str, str], str | None]
    """From an account's id, a data mode and a name, the value if there is one."""
    note_read: Callable[[Call, list[str], str], None]
    """Records that the secrets of these names are used for this component."""
    replace: Callable[[Call, str, str, str], bool]
    """From a name, an old value and a new one. False, and no change, if the secret no longer has the old."""


def secret_store(platform: Platform) -> SecretStore | None:
    return next(iter(platform.gather("remits_secret_stores", platform=platform)), None)


def cipher_of(platform: Platform) -> Cipher | None:
    return next(iter(platform.gather("remits_ciphers", platform=platform)), None)


class RuntimeHooks:
    @hookspec
    def remits_secret_stores(self, platform: Platform) -> Iterable[SecretStore]:
        """Give the secrets with which signatures are checked and OAuth tokens fetched."""

    @hookspec
    def remits_ciphers(self, platform: Platform) -> Iterable[Cipher]:
        """Give the means to keep OAuth tokens, and Readers' requests for a replay. Without any, none is kept."""

    @hookspec
    def remits_model_providers(self) -> Iterable[ModelProvider]:
        """Add an adapter of the capability `model-provider`."""

    @hookspec
    def remits_runners(self) -> Iterable[Runner]:
        """Add a language."""

    @hookspec
    def remits_secret_values(self, platform: Platform, account_id: int, data_mode: str) -> Iterable[str]:
        """Give the values that must be masked in whatever is kept of this account's runs, from their start."""

    @hookspec
    def remits_index_hits(
        self, call: Call, account_id: int, query: str, category: str | None, limit: int
    ) -> Iterable[Any]:
        """Give `mcp_index_search` what matches besides documents, as JSON data. Leave `call.db` alone."""

    @hookspec
    def remits_run_failed(self, failed: Any) -> None:
        """Look at a `FailedRun`, while its journal is at hand. No transaction is open."""

    @hookspec
    def remits_open_approval(
        self, call: Call, account_id: int, key: str, question: str, choices: Sequence[str], run_id: str
    ) -> Iterable[int]:
        """Put a run's question to a person, and yield its ticket's id. `remits_approval_answered` takes the answer."""

    @hookspec
    def remits_close_approval(
        self, platform: Platform, db: Transaction, account_id: int, data_mode: str, key: str, reason: str
    ) -> Iterable[int]:
        """Withdraw such a question."""
