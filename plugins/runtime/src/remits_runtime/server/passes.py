"""A pass is the token in a URL. It opens one Embeddable or Reader, in one world, until it expires."""

from sqlalchemy import select

from remits_cli import Model
from remits_components.server.layers import Held
from remits_components.server.resolution import Pin
from remits_platform.server.access import Principal, digest_of
from remits_platform.server.database import Transaction
from remits_runtime.server.tables import Pass

PREFIX = "rmp_"


class Terms(Model):
    principal: Principal
    component: Held
    pin: Pin | None
    """None for live traffic, which meets what is committed at the time of each request."""
    variant_branch: str | None = None
    """What a live pass resolves in place of the account's subscription."""
    watched: bool = False


def by_token(db: Transaction, token: str) -> Pass | None:
    return db.scalar(select(Pass).where(Pass.digest == digest_of(token)))
