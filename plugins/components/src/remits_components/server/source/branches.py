"""Which branch each account's components come from, in a world."""

from sqlalchemy import BindParameter, bindparam, exists, select

from remits_cli import NextAction, Redactor, RemitsError, World
from remits_components.codes import ComponentCode
from remits_components.contract import BranchContext, BranchRole
from remits_components.server.source.versions import latest_revision
from remits_components.server.tables import TRUNK, Head, Subscription, Version
from remits_platform.server.accounts import Edge, get_account, lineage
from remits_platform.server.database import Transaction, remembered

NO_VARIANT = "none"

# Every request asks these, so they are built once.
_ACCOUNT: BindParameter[int] = bindparam("account")
_NAME: BindParameter[str] = bindparam("name")
_TRUNK_NAME = select(Head.git_branch).where(Head.account_id == _ACCOUNT, Head.branch == TRUNK)
_IS_VARIANT = select(
    exists().where(Version.account_id == _ACCOUNT, Version.branch == _NAME, Version.until.is_(None))
    | exists().where(Subscription.owner_id == _ACCOUNT, Subscription.branch == _NAME)
)
_SUBSCRIPTIONS = select(Subscription, Edge).join(Edge).where(Edge.child_id.in_(bindparam("accounts", expanding=True)))


@remembered
def trunk_name(db: Transaction, account_id: int) -> str | None:
    return db.scalar(_TRUNK_NAME, {"account": account_id})


@remembered
def is_variant(db: Transaction, account_id: int, name: str) -> bool:
    """Whether a git branch has variants or subscribers."""
    return bool(db.scalar(_IS_VARIANT, {"account": account_id, "name": name}))


def own_branch(db: Transaction, account_id: int, git_branch: str | None) -> str:
    """What a checkout of this git branch is measured against: itself if it is a variant, else trunk."""
    return git_branch if git_branch and is_variant(db, account_id, git_branch) else TRUNK


def head_of(db: Transaction, account_id: int, branch: str) -> Head | None:
    """Where the branch was last synced. A variant that git has not seen yet stands on trunk."""
    head = db.get(Head, (account_id, branch))
    return head if head and head.commit else db.get(Head, (account_id, TRUNK))


@remembered
def synced_commit(db: Transaction, account_id: int, git_branch: str | None) -> str | None:
    """What a checkout of this git branch works out its edits against."""
    head = head_of(db, account_id, own_branch(db, account_id, git_branch))
    return head.commit if head else None


def branches_in(db: Transaction, claim: World) -> dict[int, str]:
    """The execution account and its ancestors in the order of search, each with the branch that it resolves."""
    repo, acting, asked = claim.repo_account_id, claim.execution_account_id, claim.component_branch
    assert repo
    assert acting
    return dict(_branches_in(db, repo, acting, asked, claim.git_branch))


@remembered
def _branches_in(db: Transaction, repo: int, acting: int, asked: str | None, git_branch: str | None) -> dict[int, str]:
    accounts = list(lineage(db, acting))
    chosen = dict.fromkeys(accounts, TRUNK)
    if len(accounts) > 1:
        subscriptions = db.execute(_SUBSCRIPTIONS, {"accounts": accounts})
        # The nearest edge is applied last, and wins.
        for subscription, _ in sorted(
            subscriptions, key=lambda row: (accounts.index(row[1].child_id), row[1].id), reverse=True
        ):
            chosen[subscription.owner_id] = subscription.branch
    if asked is None:
        return chosen | {repo: own_branch(db, repo, git_branch)} if acting == repo else chosen
    if asked.lower() == NO_VARIANT:
        return chosen
    heads = db.execute(
        select(Head.account_id, Head.branch).where(Head.account_id.in_(accounts), Head.git_branch == asked)
    ).all()
    if not heads:
        raise no_such_branch(asked, repo)
    return chosen | dict(heads)


def component_branch(db: Transaction, claim: World) -> str | None:
    """The name for the world: the repository account's variant, else the nearest other one, else trunk's."""
    chosen = branches_in(db, claim)
    assert claim.repo_account_id
    return (
        chosen[claim.repo_account_id]
        or next(filter(None, chosen.values()), None)
        or trunk_name(db, claim.repo_account_id)
    )


def branch_context(db: Transaction, account_id: int, world: World) -> BranchContext:
    trunk, branch = trunk_name(db, account_id), own_branch(db, account_id, world.git_branch)
    head, repository = head_of(db, account_id, branch), get_account(db, account_id).repository
    on_trunk = trunk is None or world.git_branch == trunk
    return BranchContext(
        git_branch=world.git_branch,
        role=BranchRole.VARIANT if branch else BranchRole.TRUNK if on_trunk else BranchRole.FEATURE,
        component_branch=world.component_branch,
        trunk=trunk,
        repository=repository and Redactor().text(repository),
        synced_commit=head.commit if head else None,
        revision=latest_revision(db, account_id),
    )


def no_such_branch(name: str, account_id: int) -> RemitsError:
    return ComponentCode.BRANCH_NOT_FOUND(
        f"Account {account_id} has no variant branch {name}.",
        NextAction.of("See the variant branches", "components", "branches"),
    )
