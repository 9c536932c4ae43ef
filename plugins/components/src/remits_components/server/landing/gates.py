"""The gates on a plan: those that always stand, and those that the caller asks for."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from remits_cli import NextAction, RemitsError
from remits_cli.text import count, some
from remits_components.contract import BrokenDocument
from remits_components.contract.landing import (
    ChangedSet,
    ComponentChange,
    Gate,
    Gates,
    Refusal,
    SyncResult,
    Violation,
    refuse,
)
from remits_components.layout import Layout
from remits_components.names import family_key, name_key
from remits_components.server.landing.planning import BEHIND_TRUNK


class GateFacts(NamedTuple):
    account_id: int
    account_in_tree: int | None
    is_namesake: bool
    """The tree is that of an account which another platform has given the same number."""
    trunk_name: str
    is_feature_branch: bool
    layout: Layout


def standing_gates(plan: SyncResult, gates: Gates, facts: GateFacts) -> Iterator[Violation]:
    """These need no flag. A dry run only warns of them."""
    if facts.account_in_tree not in (None, facts.account_id):
        yield Violation(
            gate=Gate.WRONG_ACCOUNT,
            message=f"The branch's account-info.json names account {facts.account_in_tree}, not {facts.account_id}.",
            fix="Check the account's repository. If the files were copied on purpose, delete that one and push.",
        )
    elif facts.is_namesake:
        yield Violation(
            gate=Gate.WRONG_ACCOUNT,
            message=f"The branch's account-info.json names another platform's account {facts.account_id}.",
            fix="Check the account's repository. If it is the same account, delete that file's accountUid and push.",
        )
    if facts.is_feature_branch and not gates.create_variant_branch:
        yield Violation(
            gate=Gate.FEATURE_BRANCH,
            message=f"{plan.branch} is a feature branch: it has no variants and no subscribers.",
            fix=f"Merge it into {facts.trunk_name} and land there, or start a variant with --create-variant-branch.",
        )
    if plan.trunk and gates.trunk_needs_yes and not gates.yes:
        yield Violation(
            gate=Gate.TRUNK_CONFIRMATION,
            message=f"{plan.branch} is trunk, so this goes live at once: {count(len(plan.writes()), 'change')}.",
            fix="Add --yes.",
            flags=["--yes"],
        )
    if (removed := _unapproved(plan.removed, gates.expected_removed)) and (plan.trunk or not gates.force_tombstones):
        yield _about(Gate.REMOVAL, removed, "This would delete", "--expected-removed")
    if overwritten := _unapproved((each for _, each in plan.writes() if each.overwrites), gates.expected_overwritten):
        deed = "This would overwrite edits that were made on the platform, which git never had, to"
        yield _about(Gate.OVERWRITE, overwritten, deed, "--expected-overwritten")


def requested_gates(plan: SyncResult, gates: Gates, facts: GateFacts) -> Iterator[Violation]:
    check = plan.repository_check
    if gates.require_origin and check and not check.matches:
        yield Violation(
            gate=Gate.WRONG_ORIGIN,
            message=f"This checkout's origin is {check.origin or 'not set'}; the platform syncs {check.repository}.",
            fix="Work in a clone of that repository, or attach this one with `accounts link`.",
        )
    if plan.trunk and gates.force_tombstones:
        yield Violation(
            gate=Gate.TOMBSTONES_ON_TRUNK,
            message="--force-tombstones is only for variant branches.",
            fix="On trunk, name each deletion in --expected-removed.",
        )
    if gates.changed_only:
        yield from _changed_only(plan, gates.changed_only, facts.trunk_name, facts.layout)
    if gates.fail_on_errors and plan.errors:
        yield Violation(
            gate=Gate.FAIL_ON_ERRORS, message=f"Components have errors: {some(plan.errors)}", fix="Mend them and push."
        )
    if (gates.fail_on_removed or gates.expected_removed) and (
        removed := _unapproved(plan.removed, gates.expected_removed)
    ):
        yield _about(Gate.FAIL_ON_REMOVED, removed, "The plan removes", "--expected-removed")


def reservation_gate(clashes: list[str]) -> Iterator[Violation]:
    if clashes:
        yield Violation(
            gate=Gate.RESERVED,
            message=f"{some(clashes)}.",
            fix="Wait until that is released. If its holder agrees, add --over-reservations.",
        )


def schema_violations(
    message: str, total: int, examples: list[BrokenDocument], next_actions: Iterable[NextAction]
) -> RemitsError:
    """What a `LiveCheck` raises where stored documents would break a Schema. A sync adds its plan to it."""
    fix = "Write an Action that returns the changes to one document, and run it on them all with `data migrate`."
    violation = Violation(gate=Gate.SCHEMA_VIOLATIONS, message=message, fix=fix, count=total, examples=examples)
    return refuse(Refusal(), violation, next_actions=next_actions)


def _changed_only(plan: SyncResult, changed: ChangedSet, trunk: str, layout: Layout) -> Iterator[Violation]:
    if changed.problem:
        yield Violation(
            gate=Gate.GIT_UNANSWERED,
            message=f"git could not say what this checkout changed: {changed.problem}",
            fix="Run `git fetch origin` (with --unshallow in a shallow clone), or name a commit in --changed-since.",
        )
        return
    if stale := [each for each in plan.skipped if each.reason == BEHIND_TRUNK]:
        yield Violation(
            gate=Gate.BEHIND_TRUNK,
            message=f"{plan.branch} is behind trunk, which has since changed {some(stale)}.",
            fix=f"Run `git fetch origin && git merge origin/{trunk} && git push`, then sync again.",
            components=[each.handle for each in stale],
        )
    touched = {identity for path in changed.paths for identity in _identities(layout, path)}
    if foreign := _distinct(each for _, each in plan.writes() if touched.isdisjoint(_identities(layout, each.path))):
        hint = "Without --changed-since only uncommitted edits count, and there are none. " if not changed.paths else ""
        yield Violation(
            gate=Gate.CHANGED_ONLY,
            message=f"The plan writes what this checkout did not change: {some(foreign)}.",
            fix=f"{hint}Pass --changed-since with the commit that your work started from, or review it with --dry-run.",
            components=[each.handle for each in foreign],
        )


def _identities(layout: Layout, path: str) -> tuple[str, ...]:
    """By id, and by title too, since a `new_` file has another path once it has its id."""
    place = layout.place_of(path)
    return (place.stem.key, f"{place.stem.family}/{name_key(place.stem.title)}") if place else ()


def _unapproved(changes: Iterable[ComponentChange], approvals: Iterable[str]) -> list[ComponentChange]:
    """An approval is `family:id` or `family:name`."""
    approved = {
        (family_key(family), name_key(which)) for family, _, which in (each.partition(":") for each in approvals)
    }
    return _distinct(
        each
        for each in changes
        if approved.isdisjoint(
            (family_key(each.component_type), name_key(which)) for which in (each.handle.partition(":")[2], each.name)
        )
    )


def _distinct(changes: Iterable[ComponentChange]) -> list[ComponentChange]:
    return list({each.path: each for each in changes}.values())


def _about(gate: Gate, changes: list[ComponentChange], deed: str, flag: str) -> Violation:
    handles = [each.handle for each in changes]
    flags = [flag, ",".join(handles)]
    message, fix = f"{deed} {some(changes, 10)}.", f"If that is meant, add {' '.join(flags)}"
    return Violation(gate=gate, message=message, fix=fix, components=handles, flags=flags)
