"""Makes in a checkout the edits that a protected branch kept the platform from pushing."""

import os
from collections.abc import Iterator
from pathlib import Path

from remits_cli import ACCOUNT_INFO, App, Code, Effect, command
from remits_cli.options import BRANCH
from remits_cli.text import count, some
from remits_components.account_info import parse, regenerate
from remits_components.contract.landing import WAITING_EDITS, Reconciled, WaitingEdits
from remits_components.edits import in_own_checkout
from remits_components.installed import installed_layout
from remits_components.layout import digest, signature
from remits_components.worktree import worktree_of


def render(done: Reconciled) -> Iterator[str]:
    if not done.paths:
        yield "This checkout has all of the platform's edits."
        return
    yield f"Changed {count(len(done.paths) - len(done.renamed), 'file')}. Commit them with your work."
    yield from (f"  renamed   {old} to {Path(new).name}" for old, new in done.renamed.items())
    yield from (f"  reverted  {path}" for path in done.reverted)
    yield from [f"  updated   {ACCOUNT_INFO}"] * done.account_info


@command(effect=Effect.READ, render=render, world=[BRANCH], attended=True)
def reconcile(app: App) -> Reconciled:
    """Make in this checkout the edits that the platform could not push to a protected branch.

    It renames the `new_` files that have an id, reverts what was rolled back, and refreshes account-info.json.
    """
    if not (app.require_checkout() and in_own_checkout(app)):
        raise Code.NOT_IN_CHECKOUT(f"This is not a checkout of account {app.claim.repo_account_id}.")
    done = make_waiting_edits(app)
    app.suggest("See how the checkout stands", "components", "status")
    return done


def make_waiting_edits(app: App) -> Reconciled:
    root, waiting = app.require_checkout().root, app.client.call(WAITING_EDITS, None)
    renamed = _rename(app, waiting)
    reverted = _revert(app, waiting)
    text = waiting.account_info and regenerate(parse((root / ACCOUNT_INFO).read_bytes()), waiting.account_info)
    if text:
        (root / ACCOUNT_INFO).write_text(text, "utf-8")
    return Reconciled(renamed=renamed, reverted=reverted, account_info=bool(text))


def _rename(app: App, waiting: WaitingEdits) -> dict[str, str]:
    root, worktree, renamed = app.require_checkout().root, worktree_of(app), dict[str, str]()
    stems = {stem.key: stem for stem in worktree.everything()}
    for key, id in waiting.ids.items():
        if (old := stems.get(key)) and (new := old.numbered(id)).key not in stems:
            renamed |= {path: new.path + path.removeprefix(old.path) for path in worktree.read([old])}
    for before, after in renamed.items():
        os.rename(root / before, root / after)
    return renamed


def _revert(app: App, waiting: WaitingEdits) -> list[str]:
    """Only a component that is exactly what the rollback undid. Any other edit is somebody's work."""
    root, worktree, layout = app.require_checkout().root, worktree_of(app), installed_layout(app)
    stems, changed, edited = {stem.key: stem for stem in worktree.everything()}, set[str](), []
    for revert in waiting.reverts:
        stem = stems.get(revert.key)
        texts = worktree.read([stem]) if stem else {}
        if (stem and signature(stem, {path: digest(text) for path, text in texts.items()})) != revert.undone:
            edited += list(texts) if texts != revert.files else []
            continue
        for path in texts.keys() - revert.files.keys():
            (root / path).unlink()
        for path in filter(layout.place_of, revert.files):
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(revert.files[path], "utf-8")
        changed |= {path for path in texts | revert.files if texts.get(path) != revert.files.get(path)}
    if edited:
        app.warn(f"Rolled back on the platform, and left as you have edited them: {some(edited)}.")
    return sorted(changed)
