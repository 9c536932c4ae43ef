"""The endpoints that every platform has, whichever plugins it runs."""

from types import NoneType

from remits_cli.effects import Effect
from remits_cli.wire import Endpoint, Model

META_PATH = "/cli/meta"
EVENTS_PATH = "/cli/events"
EVERY_TOPIC = "*"
FROM_NOW = -1
"""To follow events after this is to skip the stored ones, and begin with one of the kind `ready`."""


class Identity(Model):
    email: str
    account_id: int | None
    account_name: str | None
    account_type: str | None


class Grant(Model):
    """What a token is good for."""

    email: str
    account_id: int | None
    descendants: list[int]
    expires_at: str | None


WHOAMI = Endpoint("whoami", NoneType, Identity, Effect.READ)
GRANT = Endpoint("grant", NoneType, Grant, Effect.READ)
