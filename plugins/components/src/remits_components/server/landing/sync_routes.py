"""Plans and lands a branch, and lists what has landed."""

from dataclasses import replace

from sqlalchemy import select

from remits_cli import Code, RemitsError, counts
from remits_components.codes import ComponentCode
from remits_components.contract.landing import (
    HISTORY,
    PLAN,
    SYNC,
    WAITING_EDITS,
    Gates,
    HistoryRequest,
    RevisionList,
    RevisionView,
    SyncRequest,
    SyncResult,
    WaitingEdits,
    WaitingRevert,
)
from remits_components.server.landing.account_info import describe
from remits_components.server.landing.mirror import open_mirror
from remits_components.server.landing.rollback import with_texts
from remits_components.server.landing.sync import Landing
from remits_components.server.source.branches import own_branch, trunk_name
from remits_components.server.source.layers import live
from remits_components.server.source.unpushed import unpushed_on
from remits_components.server.source.versions import committed_layer
from remits_components.server.tables import TRUNK, Revision
from remits_platform.server.accounts import User, get_account
from remits_platform.server.calls import Call, authorize
from remits_platform.server.hooks import TaskFamily
from remits_platform.server.routing import Routes
from remits_platform.server.tasks import Job, TaskOutcome, enqueue

MOST_TRIES = 3

routes = Routes()


@routes.serve(PLAN, slow=True)
@routes.serve(SYNC, slow=True)
def sync(call: Call, request: SyncRequest) -> SyncResult:
    """Plan how the remote's branch changes committed source. Only the sync endpoint goes on to write."""
    if request.rehearsal and (call.effect.writes or request.rollback):
        raise Code.USAGE("Files that are not pushed can only be planned.")
    with call.platform.database.read() as db:
        if request.rehearsal:
            # A push comes next, and whatever is pushed goes live with the next person's landing.
            authorize(db, call.principal, SYNC.effect, call.account_id, call.world.data_mode)
        account = get_account(db, call.account_id)
        repository, folder = account.repository, account.folder
    if repository is None:
        raise ComponentCode.NO_REPOSITORY(
            f"Account {call.account_id} has no repository to sync from.",
            fix=f"Run `remits-cli accounts link {call.account_id} --repository URL`.",
        )
    mirror = call.hold(open_mirror(call.platform, call.account_id, repository, folder))
    call.stop_if_answered()
    return Landing(call, request, mirror).run()


def queue_sync(call: Call, branch: str) -> str | None:
    """Have trunk synced in the background, if this is its name. Returns the task's id."""
    if branch != trunk_name(call.db, call.account_id):
        return None
    # It is merged already, and nobody would sync again after a refusal.
    return enqueue(call, QUEUED_SYNC.name, SyncRequest(summary=True, gates=Gates(over_reservations=True)), {}).id


def _sync_in_background(job: Job) -> TaskOutcome:
    request = SyncRequest.model_validate(job.task.payload)
    for _ in range(MOST_TRIES):
        try:
            with Call(
                job.platform, SYNC.effect, replace(job.world, git_branch=None), job.principal, job.trace_id
            ) as call:
                return TaskOutcome("passed", {"revision": sync(call, request).revision})
        except RemitsError as error:
            problem = f"{error.message} {error.fix or ''}".strip()
            if not ComponentCode.SYNC_MOVED.matches(error):
                break
    return TaskOutcome("failed", error=problem)


QUEUED_SYNC = TaskFamily("merge", _sync_in_background, rewind=lambda *_: None, recover=lambda *_: None)


@routes.serve(WAITING_EDITS)
def waiting_edits(call: Call, _: None) -> WaitingEdits:
    """What the platform could not push to the world's branch, or to trunk if that is no variant."""
    db, account_id = call.db, call.account_id
    unpushed = unpushed_on(db, account_id, branch := own_branch(db, account_id, call.claim.git_branch))
    texts = with_texts(db, account_id, {key: each.files for key, each in unpushed.reverts.items()})
    components = (each.as_renamed for each in live(committed_layer(db, account_id, TRUNK)).values())
    return WaitingEdits(
        ids=unpushed.ids,
        reverts=[
            WaitingRevert(key=key, undone=each.undone, files=texts[key]) for key, each in unpushed.reverts.items()
        ],
        account_info=describe(db, account_id, components, {}) if branch == TRUNK else None,
    )


@routes.serve(HISTORY)
def history(call: Call, request: HistoryRequest) -> RevisionList:
    """The revisions of the world's branch, newest first."""
    db, trunk = call.db, trunk_name(call.db, call.account_id)
    scope = [Revision.account_id == call.account_id]
    if request.revision:
        scope.append(Revision.number == request.revision)
    elif not request.all_branches:
        scope.append(Revision.branch == own_branch(db, call.account_id, call.claim.git_branch))
    rows = db.execute(
        select(Revision, User.email)
        .join(User)
        .where(*scope)
        .order_by(Revision.number.desc())
        .offset(request.offset)
        .limit(request.limit)
    )
    views = [
        RevisionView(
            revision=each.number,
            branch=trunk or "trunk" if each.branch == TRUNK else each.branch,
            kind=each.kind,
            commit=each.commit,
            message=each.message,
            changes=each.changes,
            user=email,
            created_at=each.created_at,
        )
        for each, email in rows
    ]
    return RevisionList(revisions=views, **counts(views, db.count(*scope), request.offset))
