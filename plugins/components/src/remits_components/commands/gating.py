"""The gate flags that `sync`, `commit` and `rollback` share, and what the checkout can tell the gates."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import click

from remits_cli import EMBEDDED, App, Effect, Endpoint, Git, RemitsError
from remits_cli.options import together
from remits_cli.text import parts_of
from remits_components.codes import ComponentCode
from remits_components.contract import BASELINE, TRUNK_BASELINE
from remits_components.contract.landing import ChangedSet, Gate, Gates, GitCredential, SyncRequest, SyncResult
from remits_components.worktree import worktree_of

_CONFIRMABLE = {Gate.REMOVAL: "expected_removed", Gate.OVERWRITE: "expected_overwritten"}


def _handles(_: click.Context, __: click.Parameter, values: Iterable[str]) -> list[str]:
    handles = parts_of(*values)
    for handle in handles:
        kind, _colon, which = handle.partition(":")
        if not (kind and which):
            raise click.BadParameter("expected FAMILY:ID, such as action:5")
    return handles


_NAMED: dict[str, Any] = {"multiple": True, "callback": _handles, "metavar": "FAMILY:ID"}
approvals = together(
    click.option(
        "--yes", "-y", is_flag=True, help="Confirm a landing on trunk, which goes live. It never approves a deletion."
    ),
    click.option("--expected-removed", **_NAMED, help="Approve these deletions, and no others."),
    click.option("--expected-overwritten", **_NAMED, help="Approve overwriting these edits made on the platform."),
    click.option("--force-tombstones", is_flag=True, help="On a variant, approve every deletion."),
    click.option("--over-reservations", is_flag=True, help="Land files that somebody else has reserved or leased."),
)
"""The flags that approve what a standing gate would refuse. Their names are fields of `Gates`."""


create_variant = click.option("--create-variant-branch", is_flag=True, help="Land a branch as a new variant.")
safe = click.option(
    "--safe", is_flag=True, help="Refuse errors, deletions, a wrong origin, and writes to what you did not change."
)


def as_flags(gates: Gates) -> list[str]:
    """The approvals among the gates, as a command line gives them."""
    switches = {
        "--yes": gates.yes,
        "--force-tombstones": gates.force_tombstones,
        "--over-reservations": gates.over_reservations,
        "--create-variant-branch": gates.create_variant_branch,
    }
    lists = {"--expected-removed": gates.expected_removed, "--expected-overwritten": gates.expected_overwritten}
    return [
        *filter(switches.get, switches),
        *(word for flag, handles in lists.items() if handles for word in (flag, ",".join(handles))),
    ]


def dry_run_narrows(options: Mapping[str, Any]) -> Effect:
    return Effect.DRY_RUN if options.get("dry_run") or options.get("names_only") else Effect.PROD_WRITE


def made_safe(app: App, gates: Gates, since: str | None = None) -> Gates:
    strict = dict.fromkeys(("fail_on_errors", "fail_on_removed", "require_origin", "trunk_needs_yes"), True)
    return gates.model_copy(update=strict | {"changed_only": changed_set(app, since, from_merge_base=True)})


def changed_set(app: App, since: str | None, *, from_merge_base: bool = False) -> ChangedSet:
    """Uncommitted edits, and the commits since `since` or the merge base with trunk. It never fetches."""
    if app.checkout is None or app.checkout.git_root is None:
        return ChangedSet(problem="this is not a git working tree.")
    git, worktree = app.checkout.git, worktree_of(app)
    bases = [worktree.head]
    if since:
        commit = git.commit(since)
        bases = [commit and worktree.head and git.optional("merge-base", commit, worktree.head)]
    elif from_merge_base:
        # The branch's own last sync counts too: going back to trunk's text is a change that this checkout made.
        histories = [app.client.call(endpoint, None).history for endpoint in (TRUNK_BASELINE, BASELINE)]
        if not histories[0]:
            return ChangedSet(paths=list(worktree.read(worktree.everything())))
        bases = [worktree.merge_base(history) for history in histories]
    if not bases[0]:
        return ChangedSet(problem=f"HEAD has no commit in common with {since or 'trunk'} in this clone.")
    differences = [worktree.since(base) for base in set(filter(None, bases))]
    return ChangedSet(
        paths=sorted({path for each in differences for path in (*worktree.read(each.changed), *each.deleted)})
    )


def origin_of(app: App) -> dict[str, Any]:
    """The fields of a `SyncRequest` that say where the checkout is from."""
    if app.checkout is None or app.checkout.git_root is None:
        return {}
    origin = app.checkout.origin or ""
    local = app.checkout.git_root / origin
    return {
        "origin": os.path.realpath(local) if origin and os.path.exists(local) else origin,
        "folder": app.checkout.subfolder,
    }


def send(app: App, endpoint: Endpoint[SyncRequest, SyncResult], request: SyncRequest) -> SyncResult:
    """The embedded platform lacks this terminal's credential helpers and askpass, so it is lent what they answer."""
    try:
        return app.client.call(endpoint, request.model_copy(update={"can_give_credential": app.claim.host == EMBEDDED}))
    except RemitsError as error:
        if not (ComponentCode.REMOTE_NEEDS_CREDENTIAL.matches(error) and app.claim.host == EMBEDDED):
            raise
        git = app.checkout.git if app.checkout else Git(app.cwd, app.env)
        filled = git.run("credential", "fill", stdin=f"url={error.result}\n\n".encode(), accept=(0, 128))
    given = dict(line.partition("=")[::2] for line in os.fsdecode(filled.stdout).splitlines())
    app.redactor.learn(given.get("password", ""))
    credential = GitCredential.model_validate(given) if "password" in given else None
    return app.client.call(endpoint, request.model_copy(update={"credential": credential}))


def require_branch(app: App) -> None:
    if app.checkout and app.checkout.git_root and app.claim.git_branch is None:
        raise ComponentCode.NO_BRANCH("HEAD is detached.", fix="Switch to a branch, or name one with --branch.")


def with_confirmation(
    app: App, request: SyncRequest, send: Callable[[SyncRequest], SyncResult]
) -> tuple[SyncResult, Gates]:
    """Where only deletions and overwrites stand in the way, let the person at the terminal approve exactly those."""
    try:
        return send(request), request.gates
    except RemitsError as error:
        plan = error.result
        if not isinstance(plan, SyncResult) or any(each.gate not in _CONFIRMABLE for each in plan.gate_violations):
            raise
        if not app.confirm(error.message):
            raise
    approved = {
        _CONFIRMABLE[each.gate]: [*getattr(request.gates, _CONFIRMABLE[each.gate]), *each.components]
        for each in plan.gate_violations
    }
    gates = request.gates.model_copy(update=approved)
    return send(held_to(plan, request.model_copy(update={"gates": gates}))), gates


def held_to(plan: SyncResult, request: SyncRequest) -> SyncRequest:
    """The request, to be refused if the remote or the platform has moved since the plan."""
    return request.model_copy(update={"expected_commit": plan.commit, "expected_revision": plan.base_revision})
