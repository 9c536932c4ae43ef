from collections.abc import Iterator

from remits_cli.text import some, table
from remits_components.contract.inspection import Diff, Explanation


def diff(result: Diff) -> list[str]:
    return (
        result.diff.removesuffix("\n").split("\n")
        if result.diff
        else [f"No difference between {result.base} and {result.head}."]
    )


def explanation(result: Explanation) -> Iterator[str]:
    for search in result.searches:
        winner = search.winner
        yield (
            f"{winner} resolves from the {winner.layer} of account {winner.account_id}"
            if winner
            else f"{result.component} does not resolve"
        )
        rows = (
            (f"account {step.account_id}", f"{step.layer} {step.branch or ''}", step.signature, step.verdict)
            for step in search.steps
        )
        yield from table(rows, "  ")
    if result.unstaged:
        yield f"Edited here and not staged yet: {some(result.unstaged)}"
