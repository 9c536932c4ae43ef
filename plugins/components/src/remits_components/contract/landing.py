"""Landing: one plan, the gates on it, and the history that it leaves."""

from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum
from types import NoneType
from typing import Annotated, Any

from pydantic import Field, StringConstraints

from remits_cli import ACCOUNT_INFO, Effect, Endpoint, Listing, Model, NextAction, RemitsError
from remits_cli.fields import Id, Label
from remits_cli.text import some
from remits_components.codes import ComponentCode
from remits_components.contract import BrokenDocument, Commit, ComponentRef, Files, Problem, RepoPath


class Gate(StrEnum):
    WRONG_ACCOUNT = "wrong_account"
    WRONG_ORIGIN = "wrong_origin"
    FEATURE_BRANCH = "feature_branch_landing"
    SHARED_WORKTREE = "shared_branch_worktrees"
    IGNORED_COMPONENT = "ignored_component"
    ALTERED_BY_GIT = "altered_by_git"
    BEHIND_REMOTE = "behind_remote"
    TOMBSTONES_ON_TRUNK = "force_tombstones_on_trunk"
    GIT_UNANSWERED = "git_unanswered"
    BEHIND_TRUNK = "behind_trunk"
    CHANGED_ONLY = "changed_only"
    FAIL_ON_ERRORS = "fail_on_errors"
    FAIL_ON_REMOVED = "fail_on_removed"
    SCHEMA_VIOLATIONS = "schema_violations"
    TESTS_REQUIRED = "tests_required"
    TESTS_FAILED = "tests_failed"
    RESERVED = "reserved_by_another"
    TRUNK_CONFIRMATION = "trunk_confirmation"
    REMOVAL = "removal_not_approved"
    OVERWRITE = "overwrite_not_approved"


class Violation(Model):
    """One gate's reason to refuse."""

    gate: Gate
    message: str
    fix: str
    components: list[str] = []
    flags: list[str] = []
    """What to add to the command line to approve it, where approval is the usual way on."""
    count: int | None = None
    """How many stored documents would break their Schema."""
    examples: list[BrokenDocument] = []


class Refusal(Model):
    """Of a change that has no plan, such as a subscription."""

    gate_violations: list[Violation] = []
    refusal: Gate | None = None


class ChangedSet(Model):
    """The component files that the checkout changed, or why git could not say."""

    paths: list[RepoPath] = []
    problem: str | None = None


class Gates(Model):
    """What the caller asks to be checked, and what they approve."""

    changed_only: ChangedSet | None = None
    fail_on_errors: bool = False
    fail_on_removed: bool = False
    require_origin: bool = False
    trunk_needs_yes: bool = False
    yes: bool = False
    expected_removed: list[Label] = []
    expected_overwritten: list[Label] = []
    force_tombstones: bool = False
    create_variant_branch: bool = False
    allow_failing_tests: bool = False
    over_reservations: bool = False


class Rehearsal(Model):
    """Files that are not pushed yet, to be planned and gated as the real landing will be."""

    files: Files
    trunk_base: Commit | None


class Rollback(Model):
    to: Id | None = None


_OneLine = Annotated[str, StringConstraints(pattern=r"^[^\x00\r\n]*$", max_length=20_000)]


class GitCredential(Model):
    """What the user's own git would give the remote. It serves one request, and is never stored."""

    username: _OneLine
    password: _OneLine


class SyncRequest(Model):
    gates: Gates = Gates()
    origin: RepoPath | None = None
    """The checkout's `origin`: empty if it has none, None if there is no checkout."""
    folder: RepoPath | None = None
    """Where the checkout is within its repository."""
    can_give_credential: bool = False
    credential: GitCredential | None = None
    expected_commit: Commit | None = None
    expected_revision: int | None = None
    push: bool = True
    summary: bool = False
    rehearsal: Rehearsal | None = None
    rollback: Rollback | None = None


class ComponentChange(ComponentRef):
    fields: list[str] = Field(default_factory=list)
    previous_name: str | None = None
    previous_path: str | None = None
    overwrites: bool = False
    """It replaces an edit that git never had."""
    reason: str | None = None


class Buckets(Model):
    added: list[ComponentChange] = []
    updated: list[ComponentChange] = []
    renamed: list[ComponentChange] = []
    removed: list[ComponentChange] = []
    skipped: list[ComponentChange] = []
    unchanged: list[ComponentRef] = []

    def writes(self) -> list[tuple[str, ComponentChange]]:
        return [
            (bucket, change)
            for bucket in ("added", "updated", "renamed", "removed")
            for change in getattr(self, bucket)
        ]


class RepositoryCheck(Model):
    matches: bool
    origin: str
    repository: str


class TestedState(StrEnum):
    """Whether content has passed its tests."""

    PASSED = "passed"
    FAILED = "failed"
    NOT_RUN = "not_run"


class TestedContent(Model):
    """What earlier test runs say of exactly the content that would land."""

    state: TestedState
    failed: list[str] = []
    """Cases, each after its suite's name."""
    not_run: list[str] = []
    """The suites that have not passed as a whole."""
    task_ids: list[str] = []
    """The runs that say so."""

    def __str__(self) -> str:
        if self.state is TestedState.PASSED:
            return f"Tests: passed, in {some(self.task_ids, 3)}."
        if self.state is TestedState.FAILED:
            return f"Tests: FAILED, in {some(self.task_ids, 3)}: {some(self.failed, 5)}."
        if not self.not_run:
            return "Tests: not run; there are none."
        return f"Tests: not run in full on this content: {some(self.not_run, 5)}."


class SyncResult(Buckets):
    branch: str
    trunk: bool
    dry_run: bool
    commit: str | None
    """The remote's tip when the plan was made."""
    base_revision: int
    counts: dict[str, int]
    errors: list[Problem]
    gate_violations: list[Violation] = []
    refusal: Gate | None = None
    repository_check: RepositoryCheck | None
    tests: TestedContent | None = None
    synced: bool = False
    push_refused: str | None = None
    """What the remote said, if it refused the platform's commit. Everything is live all the same."""
    post_sync_sha: str | None = None
    revision: int | None = None
    receipt_id: str | None = None


class Phase(StrEnum):
    STAGE = "stage"
    GIT = "git"
    SYNC = "sync"
    PULL = "pull"
    COMPLETE = "complete"
    PROPOSED = "proposed"
    """The branch is protected, so the commit waits in a pull request."""


class PullRequest(Model):
    branch: str
    url: str | None = None
    """Of the pull request if `gh` has opened it, or else where the remote says to open one."""
    opened: bool = False


class CommitOutcome(Model):
    """How far `components commit` came."""

    phase: Phase = Phase.STAGE
    branch: str
    git_committed: bool = False
    pushed: bool = False
    pushed_sha: str | None = None
    synced: bool = False
    post_sync_sha: str | None = None
    pulled: bool = False
    sync: SyncResult | None = None
    pull_request: PullRequest | None = None
    tests: TestedContent | None = None
    left_untracked: list[str] = []
    shared_branch_worktrees: list[str] = []
    gate_violations: list[Violation] = []
    refusal: Gate | None = None
    error: str | None = None
    next_step: str | None = None


def refuse(
    result: SyncResult | CommitOutcome | Refusal, *violations: Violation, next_actions: Iterable[NextAction] = ()
) -> RemitsError:
    """`GATE_REFUSED`, with the violations in its result."""
    return ComponentCode.GATE_REFUSED(
        "\n".join(each.message for each in violations),
        *next_actions,
        fix="\n".join(each.fix for each in violations),
        result=result.model_copy(update={"gate_violations": list(violations), "refusal": violations[0].gate}),
    )


class HistoryRequest(Model):
    limit: Annotated[int, Field(gt=0, le=1000)] = 20
    offset: Annotated[int, Field(ge=0, le=10**6)] = 0
    all_branches: bool = False
    revision: Id | None = None


class RevisionView(Model):
    revision: int
    branch: str
    kind: str
    commit: str | None
    message: str
    changes: list[str]
    user: str
    created_at: datetime


class RevisionList(Listing):
    revisions: list[RevisionView]


class WaitingRevert(Model):
    key: str
    undone: str | None
    files: dict[str, str]
    """The text of each."""


class WaitingEdits(Model):
    """What the platform would have pushed."""

    ids: dict[str, int]
    reverts: list[WaitingRevert]
    account_info: dict[str, Any] | None


class Reconciled(Model):
    renamed: dict[str, str] = {}
    reverted: list[str] = []
    account_info: bool = False
    """Whether `account-info.json` was rewritten."""

    @property
    def paths(self) -> list[str]:
        return [*self.renamed, *self.renamed.values(), *self.reverted, *[ACCOUNT_INFO] * self.account_info]


WAITING_EDITS = Endpoint("components/waiting-edits", NoneType, WaitingEdits, Effect.READ)
PLAN = Endpoint("components/plan", SyncRequest, SyncResult, Effect.DRY_RUN)
SYNC = Endpoint("components/sync", SyncRequest, SyncResult, Effect.PROD_WRITE)
HISTORY = Endpoint("components/history", HistoryRequest, RevisionList, Effect.READ)
