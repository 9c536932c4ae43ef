"""The recall plugin's keys in the platform's `settings.json`."""

from typing import Annotated

from pydantic import Field

from remits_cli import Model
from remits_cli.fields import Label

PROVIDER = "provider:"


class RecallSettings(Model):
    embedding_model: Label | None = "Xenova/all-MiniLM-L6-v2"
    """A repository of the Hugging Face hub, a folder, or `provider:NAME` for a model at `aiUrl`. None is no model."""
    embedding_idle_minutes: Annotated[float, Field(gt=0, le=10_000)] = 5
