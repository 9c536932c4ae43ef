from collections.abc import Iterator

from remits_cli.text import count, listing, table
from remits_components.contract.variants import BranchList, BranchReport, BranchView


def branches(result: BranchList) -> Iterator[str]:
    yield count(result.total, "variant branch", "variant branches")
    yield from table(((each.name, _summary(each)) for each in result.branches), "  ")


def branch(result: BranchReport, verbose: bool = False, subscribers: bool = False) -> Iterator[str]:
    if result.outcome:
        yield f"Would {result.outcome}." if result.dry_run else f"Done: {result.outcome}."
    elif result.diff is not None:
        yield from result.diff.removesuffix("\n").split("\n") if result.diff else ["No difference from trunk."]
    else:
        yield f"{result.name}, of account {result.owner_account_id}: {_summary(result)}"
        kinds = (
            {} if subscribers else {"overridden": result.overridden, "added": result.added, "removed": result.removed}
        )
        overlays = [
            (kind, each.handle, each.name, "DRIFTED" if each.drifted else "")
            for kind, found in kinds.items()
            for each in found
        ]
        yield from listing(overlays, verbose)
        followers = [
            ("subscriber", each.account_id, each.name, f"through {each.parent_account_id}", each.domain or "")
            for each in result.subscribers
        ]
        yield from listing(followers, verbose or subscribers)


def _summary(view: BranchView) -> str:
    overlays = f"{len(view.overridden)} overridden, {len(view.added)} added, {len(view.removed)} removed"
    return f"{overlays}, {view.drifted} drifted; {count(len(view.subscribers), 'subscriber')}"
