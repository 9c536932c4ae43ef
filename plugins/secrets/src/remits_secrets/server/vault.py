"""Secrets at rest: AES-256-GCM, bound to their account, data mode and name, under a key kept outside the store.

There may be several keys, with commas between them. The first encrypts, and each decrypts.
"""

import base64
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from sqlalchemy import bindparam, select

from remits_cli import NextAction, RemitsError, StateFolder
from remits_platform.server.database import Transaction, remembered
from remits_platform.server.hooks import Platform
from remits_secrets.codes import SecretCode
from remits_secrets.server.settings import SecretsSettings
from remits_secrets.server.tables import Secret

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

KEY_FILE, KEY_VARIABLE = "secrets-key", "REMITS_SECRETS_KEY"
KEY_BYTES, NONCE_BYTES = 32, 12

_IN_MODE = select(Secret).filter_by(account_id=bindparam("account"), data_mode=bindparam("mode")).order_by(Secret.name)
_CHECK = NextAction.of("Check again", "secrets", "status")


def label_of(secret: Any) -> str:
    return f"{secret.account_id}/{secret.data_mode}/{secret.name}"


def stored_in(db: Transaction, account_id: int, data_mode: str) -> list[Secret]:
    return list(db.scalars(_IN_MODE, {"account": account_id, "mode": data_mode}))


@remembered
def _remembered(db: Transaction, account_id: int, data_mode: str) -> list[Secret]:
    """Sealed as they are stored, and outside any transaction."""
    for each in (stored := stored_in(db, account_id, data_mode)):
        db.expunge(each)
    return stored


def seal(platform: Platform, db: Transaction, secret: Secret, value: str) -> None:
    """A process with the wrong key must not add to the store, so the key is first tried on what is there."""
    db.lock("secrets")
    if other := db.scalar(select(Secret).limit(1)):
        unseal(platform, other)
    secret.sealed = encrypt(platform, db, label_of(secret), value.encode())


def unseal(platform: Platform, secret: Secret) -> str:
    return decrypt(platform, label_of(secret), secret.sealed).decode()


def encrypt(platform: Platform, db: Transaction, label: str, content: bytes) -> bytes:
    """A laptop gets its key with the first use, unless it has lost one."""
    if not (platform.team or _key_text(platform)):
        db.lock("secrets")
        if not (_key_text(platform) or db.scalar(select(Secret.name).limit(1))):
            _folder(platform).write_text(KEY_FILE, f"{_new_key()}\n")
    nonce = os.urandom(NONCE_BYTES)
    return nonce + _ciphers(platform)[0].encrypt(nonce, content, label.encode())


def decrypt(platform: Platform, label: str, sealed: bytes) -> bytes:
    for cipher in _ciphers(platform):
        if (content := _opened(cipher, label, sealed)) is not None:
            return content
    raise SecretCode.SECRETS_KEY_WRONG(
        "The platform's key does not open the stored secrets.", _CHECK, fix=_key_fix(platform)
    )


def is_under_first_key(platform: Platform, label: str, sealed: bytes) -> bool:
    return _opened(_ciphers(platform)[0], label, sealed) is not None


def key_count(platform: Platform) -> int:
    return len(_ciphers(platform)) if _key_text(platform) else 0


def renew_key_file(platform: Platform) -> bool:
    """Put a new key before the others, which older backups need. False unless the keys are in the platform's file."""
    if platform.team or _given_keys(platform):
        return False
    with platform.database.write() as db:
        db.lock("secrets")
        if problem := key_problem(platform, db.scalar(select(Secret).limit(1))):
            raise problem
        _folder(platform).write_text(KEY_FILE, f"{_new_key()},{_key_text(platform)}".removesuffix(",") + "\n")
    return True


def key_problem(platform: Platform, secret: Secret | None) -> RemitsError | None:
    try:
        _ = secret and unseal(platform, secret)
    except RemitsError as error:
        return error
    return None


def has_secret(db: Transaction, account_id: int, data_mode: str, name: str) -> bool:
    """Whether the account has a secret of this name in this data mode."""
    return db.get(Secret, (account_id, data_mode, name)) is not None


def secret_keeper(db: Transaction, account_id: int, data_mode: str, name: str) -> str | None:
    """The address of the user who last stored it."""
    secret = db.get(Secret, (account_id, data_mode, name))
    return secret.updated_by if secret else None


def secret_value(platform: Platform, account_id: int, data_mode: str, name: str) -> str | None:
    """For the platform's own use, so it leaves no receipt. None if it is absent, or the key does not open it."""
    with platform.database.read() as db:
        secret = db.get(Secret, (account_id, data_mode, name))
    return unseal(platform, secret) if secret and not key_problem(platform, secret) else None


def values(platform: Platform, account_id: int, data_mode: str) -> Iterator[str]:
    """For masking. Without the right key there are none, and nobody can have been given one either."""
    with platform.database.read() as db:
        stored = _remembered(db, account_id, data_mode)
    for secret in stored:
        with suppress(RemitsError):
            yield unseal(platform, secret)


def _opened(cipher: "AESGCM", label: str, sealed: bytes) -> bytes | None:
    from cryptography.exceptions import InvalidTag

    with suppress(InvalidTag):
        return cipher.decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], label.encode())
    return None


def _ciphers(platform: Platform) -> list["AESGCM"]:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    if not (text := _key_text(platform)):
        raise SecretCode.SECRETS_KEY_MISSING("The platform has no key for secrets.", _CHECK, fix=_key_fix(platform))
    with suppress(ValueError):
        keys = [base64.b64decode(each, validate=True) for each in text.replace(",", " ").split()]
        if {len(each) for each in keys} == {KEY_BYTES}:
            return list(map(AESGCM, keys))
    raise SecretCode.SECRETS_KEY_WRONG(
        f"The platform's key for secrets is not {KEY_BYTES} bytes in base64.", _CHECK, fix=_key_fix(platform)
    )


def _new_key() -> str:
    return base64.b64encode(os.urandom(KEY_BYTES)).decode()


def _given_keys(platform: Platform) -> str | None:
    return platform.settings_of(SecretsSettings).secrets_key or os.environ.get(KEY_VARIABLE)


def _key_text(platform: Platform) -> str:
    found = _given_keys(platform) or (not platform.team and _folder(platform).read_text(KEY_FILE))
    return (found or "").strip("\ufeff \r\n")


def _key_fix(platform: Platform) -> str:
    if platform.team:
        return (
            f"Start every replica and worker with one {KEY_VARIABLE}: the key that the secrets were stored with or, "
            "before the first, the output of `openssl rand -base64 32`."
        )
    return f"Put the key back in {platform.folder / KEY_FILE}. If it is lost, `secrets delete` each and set it anew."


def _folder(platform: Platform) -> StateFolder:
    return StateFolder(platform.folder, lambda _: None)
