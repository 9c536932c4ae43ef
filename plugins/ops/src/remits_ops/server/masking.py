"""Masks what a request stores or shows, as a run in the same account would."""

from remits_cli import World
from remits_components.server.resolution import pin_of
from remits_platform.server.calls import Call
from remits_runtime.server.sanitizing import Sanitizer
from remits_runtime.server.survey import sanitizer_for


def sanitizer(call: Call, account_id: int) -> Sanitizer:
    with call.platform.database.read() as db:
        pin = pin_of(db, World(repo_account_id=account_id, execution_account_id=account_id), None)
    return sanitizer_for(call.platform, pin, account_id, call.world.data_mode)
