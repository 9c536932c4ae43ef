"""The runtime's keys in the platform's `settings.json`."""

from typing import Annotated, Self

from pydantic import Field, NonNegativeFloat, model_validator

from remits_cli import Model, Strict
from remits_cli.hosting import travels_in_clear

Days = Annotated[float, Field(gt=0, le=36_500)]


class ModelPrice(Strict):
    """Of a million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat


class RuntimeSettings(Model):
    """Read them with `platform.settings_of`."""

    ai_url: str | None = None
    """The base of an OpenAI-compatible API, up to and without `/chat/completions`."""
    ai_key: str | None = None
    ai_model: str | None = None
    ai_prices: dict[str, ModelPrice] = {}
    """By model, for a provider that reports no cost."""
    upload_mebibytes: Annotated[int, Field(gt=0, le=1024)] = 256
    """How large a request to a Reader or a page may be."""
    log_days: Days = 30
    suite_data_days: Days = 7
    """When what a finished suite run wrote for itself is dropped."""
    record_days: Days | None = None
    """When settled records and model turns are dropped. They are business data, so by default never."""

    @model_validator(mode="after")
    def _keep_the_key_private(self) -> Self:
        if self.ai_key and travels_in_clear(self.ai_url or ""):
            raise ValueError("aiKey would travel in clear: aiUrl must be https://, or on loopback")
        return self
