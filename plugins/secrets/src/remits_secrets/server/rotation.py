"""Changing the key while the platform runs. A row at a time, so it can be cut off anywhere and begun again."""

from collections import Counter
from collections.abc import Callable
from typing import Any, Literal

from sqlalchemy import inspect, select

from remits_cli import Model, RemitsError
from remits_platform.contract import Role
from remits_platform.server.calls import Call, require_platform_role
from remits_platform.server.database import Table
from remits_platform.server.hooks import Platform
from remits_platform.server.routing import Routes
from remits_runtime.server.api import SEALED_TABLES
from remits_secrets.codes import SecretCode
from remits_secrets.contract import KEYS, ROTATE_KEY, KeyRotation, KeyStatus
from remits_secrets.server import vault
from remits_secrets.server.tables import Secret

routes = Routes()


@routes.serve(KEYS)
def keys(call: Call, _: None) -> KeyStatus:
    """How many keys the process has. It fails if they do not open what is stored."""
    if problem := vault.key_problem(call.platform, call.db.scalar(select(Secret).limit(1))):
        raise problem
    return KeyStatus(keys=vault.key_count(call.platform))


@routes.serve(ROTATE_KEY, slow=True)
def rotate_key(call: Call, _: Model) -> KeyRotation:
    """Encrypt anew whatever is not under the first key. A platform that keeps its own key makes a new one first."""
    require_platform_role(call, Role.ADMIN, "rotate the key of the secrets")
    call.commit()
    platform, counts = call.platform, Counter[str]()
    is_new = vault.renew_key_file(platform)
    if not is_new and vault.key_count(platform) < 2:
        raise SecretCode.SECRETS_KEY_MISSING(
            "The platform has no second key to change from.",
            fix=f"Start each process with {vault.KEY_VARIABLE}=NEW,OLD. `openssl rand -base64 32` makes a key.",
        )
    sealed: dict[type[Table], Callable[[Any], str]] = {Secret: vault.label_of, **SEALED_TABLES}
    for table, label_of in sealed.items():
        with platform.database.read() as db:
            rows = db.execute(select(*inspect(table).primary_key)).all()
        counts.update(_reseal(platform, table, row, label_of) for row in rows)
    done = KeyRotation(made_key=is_new, changed=counts["changed"], unreadable=counts["unreadable"])
    return done.model_copy(update={"receipt_id": call.receipt("secrets_key", done.model_dump(exclude={"receipt_id"}))})


def _reseal(
    platform: Platform, table: type[Table], key: Any, label_of: Callable[[Any], str]
) -> Literal["changed", "current", "unreadable"]:
    label = label_of(key)
    with platform.database.write() as db:
        row: Any = db.get(table, tuple(key), with_for_update=True)
        if row is None or vault.is_under_first_key(platform, label, row.sealed):
            return "current"
        try:
            row.sealed = vault.encrypt(platform, db, label, vault.decrypt(platform, label, row.sealed))
        except RemitsError:
            return "unreadable"
    return "changed"
