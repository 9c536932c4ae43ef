"""Keeps secrets out of whatever is shown or stored: by the name of a key, and by known value."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

MASK = "[REDACTED]"
_SHORTEST_SECRET = 6
_SENSITIVE_KEY = (
    r"(?i)(password|passwd|secret|token|authorization|cookie|credentials?|device_code"
    r"|(api|private|access|secret)[-_ ]?key)$"
)
_URL_CREDENTIALS = r"(?<=://)[^/@\s:\"\\]*:[^/\s\"\\]+(?=@)|(?<=https://)[^/@\s:\"\\]{20,}(?=@)"


class Redactor:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._secrets: set[str] = set()
        for secret in secrets:
            self.learn(secret)

    def learn(self, secret: str) -> None:
        """Mask this value from now on. A very short one would mask ordinary words, and is left alone."""
        if len(secret) >= _SHORTEST_SECRET:
            self._secrets.add(secret)

    def text(self, text: str) -> str:
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = text.replace(secret, MASK)
        return re.sub(_URL_CREDENTIALS, MASK, text) if "@" in text else text

    def data(self, value: Any) -> Any:
        """A copy of JSON-like data with secret keys and values masked."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, Mapping):
            return {self.text(key): MASK if _is_sensitive(key) else self.data(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.data(item) for item in value]
        return value


@lru_cache(maxsize=1024)
def _is_sensitive(key: str) -> bool:
    return bool(re.search(_SENSITIVE_KEY, key))
