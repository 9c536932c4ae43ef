from datetime import UTC, datetime

from remits_cli import EMBEDDED, App, Finding, Health, Repair
from remits_cli.text import timestamp
from remits_secrets import env_file
from remits_secrets.contract import KEYS


def secrets_file(app: App) -> Finding | None:
    if (written := env_file.header(app)) is None:
        return None
    path = app.local_state.root / env_file.NAME
    if written.expires_at > datetime.now(UTC):
        return Finding(health=Health.OK, summary=f"{path} is leased until {timestamp(written.expires_at)}")
    return Finding(
        health=Health.WARN,
        summary=f"{path} holds secrets whose lease has expired.",
        fix=f"Run `remits-cli secrets revoke {written.lease_id}`.",
        repairs=[Repair(argv=["secrets", "revoke", written.lease_id], description="Remove the file")],
    )


def secrets_key(app: App) -> Finding | None:
    """The embedded platform makes its own when it needs one."""
    if app.client.call(KEYS, None).keys or app.claim.host == EMBEDDED:
        return None
    return Finding(
        health=Health.WARN,
        summary="the platform has no key, so it stores no secrets, and keeps no failed request for a replay",
        fix="Start every replica and worker with one REMITS_SECRETS_KEY. `openssl rand -base64 32` makes one.",
    )
