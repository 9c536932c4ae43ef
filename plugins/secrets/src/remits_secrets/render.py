import shlex
from collections.abc import Iterator

from remits_cli.text import count, some, table, timestamp
from remits_secrets.contract import EnvFile, KeyRotation, Revoked, SecretAudit, SecretChanged, Vault


def changed(found: SecretChanged) -> list[str]:
    return [f"Deleted {found.name}." if found.deleted else f"Stored {found.name}, version {found.version}."]


def vault(found: Vault) -> Iterator[str]:
    yield f"{count(found.total, 'secret')}, {count(len(found.leases), 'open lease')}."
    yield from table(
        (each.name, f"v{each.version}", timestamp(each.updated_at), each.updated_by) for each in found.secrets
    )
    yield from table(
        (each.lease_id, some(each.names), each.holder, timestamp(each.expires_at)) for each in found.leases
    )


def env(found: EnvFile) -> Iterator[str]:
    yield f"{'Wrote' if found.lease_id else 'Would write'} {some(found.names, 20) or 'nothing'} to {found.path}"
    if found.lease_id:
        yield f"Leased until {timestamp(found.expires_at)}. Load it with: . {shlex.quote(found.path)}"


def revoked(found: Revoked) -> Iterator[str]:
    yield f"Revoked {count(found.total, 'lease')}."
    if names := sorted({name for each in found.leases for name in each.names}):
        yield f"If a holder may have kept {some(names)}, set a new value."


def audit(found: SecretAudit) -> Iterator[str]:
    yield f"{'The last ' if found.truncated else ''}{count(found.total, 'use')}."
    yield from table(
        (timestamp(each.at), each.action, some(each.names), each.user, each.component or each.lease_id or "")
        for each in found.entries
    )


def rotation(done: KeyRotation) -> Iterator[str]:
    yield f"Encrypted {count(done.changed, 'value')} with the new key."
    if done.made_key:
        yield "It is the first in the platform's file secrets-key, of which you need a new copy."
    yield "The old key is still needed to open backups from before now."
