"""Results as text."""

from collections.abc import Iterator

from remits_cli.text import some
from remits_components.contract import Staged


def staged_first(staged: Staged | None) -> Iterator[str]:
    """What a command staged on its way to running components."""
    if staged and (changed := [*staged.updated, *staged.deleted]):
        yield f"Staged: {some((ref.path for ref in changed), 3)}"
    if staged and staged.dropped:
        yield f"Unstaged: {some((ref.path for ref in staged.dropped), 3)}"
