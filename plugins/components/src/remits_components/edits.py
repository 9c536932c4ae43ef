"""Sends a checkout's changes with a request: digests, and only the text that the platform is likely to lack."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TypeVar

import click
from pydantic import ValidationError

from remits_cli import App, DataMode, RemitsError, Source, StateFolder
from remits_cli.text import some
from remits_components.codes import ComponentCode
from remits_components.contract import BASELINE, PROD_SOURCE, Baseline, Changes, Files, OnProd, RunSource
from remits_components.layout import REQUIREMENTS, digest
from remits_components.worktree import Difference, Worktree, worktree_of

CACHE = "baseline.json"
SENT = "sent.json"
MOST_SENT_AHEAD = 64 << 10
ATTEMPTS = 4

T = TypeVar("T")

no_stage = click.option(
    "--no-stage", is_flag=True, help="Do not stage your edits first; only name those that the run will miss."
)
"""For a command that stages edits before it runs them."""
staged_option = click.option(
    "--staged",
    "on_prod",
    is_flag=True,
    callback=lambda _, __, given: OnProd.ANY if given else OnProd.NOTHING,
    help="On prod data, run what is staged in this lane in place of what has landed.",
)
"""Gives a command `--staged`, as the `OnProd` parameter `on_prod`."""


class Edits:
    """How a checkout differs from its merge base with the last synced commit."""

    def __init__(self, worktree: Worktree, baseline: Baseline, state: StateFolder, warn: Callable[[str], None]) -> None:
        self.worktree, self._baseline, self._state, self._warn = worktree, baseline, state, warn
        self._base = worktree.merge_base(baseline.history)
        worktree.undeclared.clear()  # An earlier attempt compared with another commit.

    @property
    def behind(self) -> bool:
        return self._base not in (None, self._baseline.commit)

    def difference(self) -> Difference:
        return self.worktree.since(self._base, also=self._baseline.unsynced)

    def send(
        self, request: Callable[[Changes], T], difference: Difference | None = None, *, ahead: bool | Difference = False
    ) -> T:
        """`ahead` is for a request that stores edits, all or those: text that is new since the last goes unasked."""
        changed, deleted = difference or self.difference()
        facts = Changes(deleted=deleted, baseline=self._baseline.commit, behind=self.behind)
        texts = self.worktree.read(changed)
        early = self.worktree.read(ahead.changed) if isinstance(ahead, Difference) else texts if ahead else {}

        def ask(files: Files) -> T:
            answer = request(facts.model_copy(update={"files": files}))
            if early and files.texts:
                self._state.write_cache(SENT, {path: files.digests.get(path) for path in early})
            return answer

        answer = send_files(texts, self.worktree.undeclared, ask, self._unsent(early) if early else [])
        if self._baseline.commit and not self._base:
            self._warn(
                "This checkout shares no commit with what the account has landed, so every file counts as an edit. "
                "If it was cloned from another platform's account of the same number, run `auth --base-url URL`."
            )
        return answer

    def _unsent(self, texts: Mapping[str, str]) -> list[str]:
        sent = self._state.read_cache(SENT)
        fresh = [text for path, text in texts.items() if sent.get(path) != digest(text)]
        return fresh if sum(map(len, fresh)) <= MOST_SENT_AHEAD else []


def send_files(
    texts: Mapping[str, str], undeclared: Iterable[str], request: Callable[[Files], T], ahead: Sequence[str] = ()
) -> T:
    digests = {path: digest(text) for path, text in texts.items()}
    files = Files(digests=digests, texts=list(ahead), undeclared=sorted(undeclared))
    try:
        return request(files)
    except RemitsError as error:
        if not ComponentCode.CONTENT_MISSING.matches(error) or not isinstance(error.result, list):
            raise
        by_digest = {each: texts[path] for path, each in digests.items()}
        return request(files.model_copy(update={"texts": [*ahead, *(by_digest[each] for each in error.result)]}))


def with_edits(app: App, use: Callable[[Edits], T]) -> T:
    """Work from the remembered baseline, which saves a request, and again if the platform says it has moved."""
    checkout = app.require_checkout()
    worktree, baseline = worktree_of(app), None
    with suppress(ValidationError, RemitsError):
        baseline = Baseline.model_validate_json(checkout.state.read_text(CACHE) or "")
    for _ in range(ATTEMPTS - 1):
        try:
            return use(Edits(worktree, baseline or _fetch_baseline(app), checkout.state, app.warn))
        except RemitsError as error:
            if not ComponentCode.BASELINE_MOVED.matches(error):
                raise
            baseline = None
    return use(Edits(worktree, _fetch_baseline(app), checkout.state, app.warn))


def in_own_checkout(app: App) -> bool:
    """Whether there is a checkout, and its files belong to the world's account."""
    return bool(app.checkout and app.checkout.info["accountId"] == app.claim.repo_account_id)


def prepare_packages(app: App, *, landing: bool = False) -> None:
    """Before staging: lock and install the checkout's requirements. Most checkouts have none, and load no more."""
    if os.path.lexists(app.require_checkout().root / REQUIREMENTS):
        from remits_components.packages.installing import prepare

        prepare(app, landing=landing)


def with_changes(app: App, request: Callable[[Changes | None], T], *, ahead: bool = False) -> T:
    """Make a request with the checkout's edits, or without where there is no checkout of the account."""
    return with_edits(app, lambda edits: edits.send(request, ahead=ahead)) if in_own_checkout(app) else request(None)


def with_run_source(
    app: App, request: Callable[[RunSource], T], *, no_stage: bool, on_prod: OnProd = OnProd.NOTHING
) -> T:
    """Make a request that runs components. In the plain case it stages the edits first; otherwise it names them.

    On prod data it stages nothing, and a banner names the entries that `on_prod` lets the run use.
    """
    if app.checkout and not in_own_checkout(app):
        app.warn(f"This checkout is account {app.checkout.info['accountId']}'s, so none of its files were staged.")
    elif not app.checkout and app.claim.sources.get("repo_account_id") is Source.SESSION:
        app.warn("This folder is in no account repository, so no edits were staged.")
    is_prod = app.claim.data_mode is DataMode.PROD
    stage = not (no_stage or is_prod or app.options.get("branch") or app.options.get("variant_branch"))
    if stage and in_own_checkout(app):
        prepare_packages(app)

    def ask(changes: Changes | None) -> T:
        source = RunSource(changes=changes, stage=stage, on_prod=on_prod)
        may_use_lane = is_prod and on_prod is not OnProd.NOTHING
        if may_use_lane and (staged := app.client.call(PROD_SOURCE, source).staged_on_prod):
            app.output.note(f"*** STAGED SOURCE ON PROD DATA: {some(staged, 50)} ***")
        return request(source)

    return with_changes(app, ask, ahead=stage)


def _fetch_baseline(app: App) -> Baseline:
    baseline = app.client.call(BASELINE, None)
    with suppress(RemitsError):
        app.require_checkout().state.write_text(CACHE, baseline.model_dump_json())
    return baseline
