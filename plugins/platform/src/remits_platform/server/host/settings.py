"""`settings.json` in the platform's folder. Every setting has a default."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, ConfigDict, Field, PositiveFloat, PositiveInt, PrivateAttr, ValidationError
from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError

from remits_cli import Model, RemitsError
from remits_cli.fields import explain
from remits_cli.hosting import MAX_BODY_BYTES, travels_in_clear
from remits_platform.codes import PlatformCode

FILE = "settings.json"


def _postgresql(url: str) -> str:
    with suppress(ArgumentError):
        if (parsed := make_url(url.strip())).get_backend_name() in ("postgres", "postgresql"):
            return parsed.set(drivername="postgresql").render_as_string(hide_password=False)
    raise ValueError("it must be a postgresql:// URL")


def _safe_origin(url: str) -> str:
    if not re.fullmatch(r"https?://[^/?#@\s]+/?", url) or travels_in_clear(url):
        raise ValueError("it must be https://HOST[:PORT], or http:// on loopback")
    return url.removesuffix("/")


def _host_pattern(pattern: str) -> str:
    if not re.fullmatch(
        r"(\*|(\*\.)?[a-z0-9_][a-z0-9_.-]*|\[[0-9a-f:]+\])(:[0-9]+)?", plain := pattern.strip().lower()
    ):
        raise ValueError("it must be NAME, *.NAME or *, with or without :PORT, and no URL")
    return plain


class Settings(Model):
    """The platform's own settings, as `platform.settings`. A plugin declares its own with `remits_settings`."""

    # The keys of plugins are kept as they are, until the plugins are loaded.
    model_config = ConfigDict(extra="allow")
    _source: str = PrivateAttr(FILE)

    database_url: Annotated[str, AfterValidator(_postgresql)] | None = None
    """A PostgreSQL URL, in place of the SQLite file."""
    public_url: Annotated[str, AfterValidator(_safe_origin)] | None = None
    """Where users reach a team's platform. A replica that is not told takes its own address."""
    stalled_seconds: PositiveFloat = 30
    """How long a process may go unheard before its tasks end as interrupted."""
    shutdown_seconds: PositiveInt = 25
    event_days: PositiveFloat = 30
    test_run_days: Annotated[float, Field(gt=0, le=36_500)] = 30
    """When finished work on test data is deleted, with its results and its receipt."""
    request_mebibytes: Annotated[int, Field(gt=0, le=MAX_BODY_BYTES >> 20)] = MAX_BODY_BYTES >> 20
    requests_per_minute: PositiveInt = 12_000
    runs_per_account: PositiveInt = 32
    idle_minutes: PositiveFloat = 60
    concurrent_tasks: PositiveInt = 8
    allowed_hosts: list[Annotated[str, AfterValidator(_host_pattern)]] | None = None
    """What components, webhooks and git may call. Unset, a team platform calls nothing, and an embedded one `*`."""
    repository_folders: list[str] = []
    """Folders of a team platform's own disk in which an account's git remote may lie."""
    notifications: dict[str, dict[str, Any]] = {}
    """For each channel, its `adapter` and that adapter's settings."""

    @property
    def expiry_seconds(self) -> float:
        """How often what has had its time is deleted: hourly, unless test data is kept for less than four hours."""
        return max(1, min(3600, self.test_run_days * 86_400 / 4))

    @classmethod
    def read(cls, path: Path, *, required: bool = False) -> Self:
        try:
            found = cls.model_validate_json(path.read_text("utf-8-sig")) if required or path.exists() else cls()
        except ValidationError as error:
            raise PlatformCode.BAD_SETTINGS(f"{path}: {explain(error.errors())}") from error
        except (OSError, UnicodeError) as error:
            raise PlatformCode.BAD_SETTINGS(f"{path} cannot be read as UTF-8 text: {error}.") from error
        found._source = str(path)
        return found

    def changed(self, values: dict[str, str]) -> Self:
        try:
            changed = self.model_validate(dict(self) | values)
        except ValidationError as error:
            raise PlatformCode.BAD_SETTINGS(explain(error.errors())) from error
        changed._source = self._source
        return changed

    @property
    def others(self) -> dict[str, Any]:
        """The keys that are not the platform's own, unchecked."""
        return self.model_extra or {}

    def refusal(self, reason: str) -> RemitsError:
        return PlatformCode.BAD_SETTINGS(f"{self._source}: {reason}")

    def store(self, folder: Path) -> str:
        """The database's URL."""
        return self.database_url or f"sqlite:///{folder / 'platform.sqlite'}"
