"""Keeps tokens in the system's keyring."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import keyring
from keyring.errors import KeyringError, PasswordDeleteError

from remits_cli import App
from remits_kit.codes import KitCode


class SystemKeyring:
    def put(self, app: App, key: str, token: str) -> None:
        with _service(app) as service:
            keyring.set_password(service, key, token)

    def get(self, app: App, key: str) -> str | None:
        with _service(app) as service:
            return keyring.get_password(service, key)

    def delete(self, app: App, key: str) -> None:
        with _service(app) as service, suppress(PasswordDeleteError):
            keyring.delete_password(service, key)


@contextmanager
def _service(app: App) -> Iterator[str]:
    """Named for the state folder, since two of them may hold sessions under one key."""
    try:
        yield f"remits-cli {app.home.root}"
    except KeyringError as error:
        raise KitCode.KEYRING_UNAVAILABLE(
            f"The keyring: {error}", fix="Unlock it, or run `remits-cli auth --token-store file`."
        ) from error


STORE = SystemKeyring()
