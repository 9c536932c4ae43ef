"""`settings.json` in the platform's folder. Every setting has a default."""

from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from pydantic import ConfigDict, PositiveFloat, PositiveInt, ValidationError

from remits_cli import Model
from remits_cli.fields import explain
from remits_platform.codes import PlatformCode


class Settings(Model):
    model_config = ConfigDict(extra="forbid")

    database_url: str | None = None
    """A PostgreSQL URL, in place of the SQLite file."""
    idle_minutes: PositiveFloat = 60
    lane_minutes: PositiveFloat = 240
    concurrent_tasks: PositiveInt = 8
    ai_url: str | None = None
    """The base of an OpenAI-compatible API, up to and without `/chat/completions`."""
    ai_key: str | None = None
    ai_model: str | None = None
    allowed_hosts: list[str] | None = None
    """What components, webhooks and git may call. Unset, a team platform calls nothing, and an embedded one `*`."""
    repository_folders: list[str] = []
    """Folders of a team platform's own disk in which an account's git remote may lie."""
    private_hosts: list[str] = []
    """Hosts without a public address that anybody's components may call."""
    lease_minutes: PositiveFloat = 30
    claim_seconds: PositiveFloat = 60
    notifications: dict[str, dict[str, Any]] = {}
    """For each channel, its `adapter` and that adapter's settings."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / "settings.json"
        try:
            with suppress(FileNotFoundError):
                return cls.model_validate_json(path.read_text("utf-8-sig"))
        except ValidationError as error:
            raise PlatformCode.BAD_SETTINGS(f"{path}: {explain(error.errors())}") from error
        return cls()
