"""How recall masks what it stores and shows."""

from collections.abc import Callable
from functools import cache

from remits_cli import DataMode
from remits_platform.server.hooks import Platform
from remits_recall.text.masking import masked
from remits_runtime.server.api import Sanitizer, live_sanitizer


class TextMasks:
    """By today's secrets and Schemas of some accounts, in one data mode."""

    def __init__(self, platform: Platform, data_mode: str) -> None:
        self.sanitizer: Callable[[int], Sanitizer] = cache(
            lambda each: live_sanitizer(platform, each, DataMode(data_mode))
        )

    def text(self, text: str, *account_ids: int) -> str:
        """Line by line, since prose whose first line ends in "password" is no table with such a column."""
        text = text.replace("\0", " ")
        for mask in (self.sanitizer(each) for each in dict.fromkeys(account_ids)):
            if mask.sensitive or "<" in text:
                mask = mask.copy()
                text = "\n".join(map(mask.fields_masked, mask.text(text).split("\n")))
            text = masked(text, mask)
        return text
