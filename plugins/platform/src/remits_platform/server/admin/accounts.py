"""Lists, creates, links and sets up accounts."""

from collections import defaultdict

from sqlalchemy import func, select

from remits_cli import Redactor
from remits_platform.codes import PlatformCode
from remits_platform.contract import (
    CHANGE_SETTINGS,
    CREATE_ACCOUNT,
    LINK_ACCOUNT,
    LIST_ACCOUNTS,
    AccountLink,
    AccountList,
    AccountSettings,
    AccountType,
    AccountView,
    NewAccount,
    Role,
    SettingsChange,
)
from remits_platform.server.access.authorization import readable_accounts
from remits_platform.server.access.hierarchy import get_account, lineage, parent_edges
from remits_platform.server.access.uids import inferred_uid
from remits_platform.server.host.outbound.hosts import require_allowed_remote
from remits_platform.server.requests.call import Call
from remits_platform.server.requests.live_changes import LiveChange, lock_hierarchy
from remits_platform.server.requests.roles import require_platform_role, require_role, subtree
from remits_platform.server.requests.routes import Routes
from remits_platform.server.store.engine import Transaction, batches
from remits_platform.server.store.tables import Account, DeletedAccount, Edge

FIRST_ID = 900_001
"""Clear of the numbers that the hosted service gives, so that a checkout of one is never taken for ours."""

routes = Routes()


@routes.serve(LIST_ACCOUNTS)
def list_accounts(call: Call, _: None) -> AccountList:
    """The world's account and its descendants or, without one, every account that the caller may read."""
    root = call.world.repo_account_id
    ids = subtree(call, root) if root else readable_accounts(call.db, call.principal, call.world.data_mode)
    views = [view for some in batches(sorted(ids)) for view in _views(call.db, some)]
    return AccountList(accounts=views, total=len(views))


@routes.serve(CREATE_ACCOUNT)
def create_account(call: Call, request: NewAccount) -> AccountView:
    """Create an account, with the next free number unless one is given."""
    if request.parent_id is None or request.account_id:
        require_platform_role(call, Role.ADMIN, "create an account without a parent, or choose its number")
    lock_hierarchy(call.db)
    if request.account_id and call.db.get(Account, request.account_id):
        raise PlatformCode.ACCOUNT_EXISTS(f"Account {request.account_id} exists already.")
    if request.account_id and call.db.get(DeletedAccount, request.account_id):
        raise PlatformCode.ACCOUNT_EXISTS(f"Account {request.account_id} was deleted, and no other gets its number.")
    highest = max(call.db.scalar(select(func.max(table.id))) or 0 for table in (Account, DeletedAccount))
    number = request.account_id or max(FIRST_ID, highest + 1)
    account = Account(id=number, name=request.name, type=request.type, settings=request.settings.model_dump())
    if request.account_id:
        account.uid = request.account_uid or inferred_uid(number, request.repository, request.folder)
    call.db.add(account)
    return _link(call, "account_create", account, request)


@routes.serve(LINK_ACCOUNT, slow=True)
def link_account(call: Call, request: AccountLink) -> AccountView:
    """Give an account another parent, or a repository."""

    def link(call: Call) -> AccountView:
        require_role(call, Role.ADMIN, "link it", request.account_id)
        return _link(call, "account_link", get_account(call.db, request.account_id), request)

    return LiveChange(call, request.account_id).make(link) if request.parent_id else link(call)


@routes.serve(CHANGE_SETTINGS)
def change_settings(call: Call, request: SettingsChange) -> AccountView:
    """Change some of an account's settings."""
    require_role(call, Role.ADMIN, "change its settings", request.account_id)
    lock_hierarchy(call.db)
    account = get_account(call.db, request.account_id)
    account.settings = account.settings | request.settings.model_dump(include=set(request.names))
    return _link(call, "account_set", account, AccountLink(account_id=account.id))


def _link(call: Call, kind: str, account: Account, link: NewAccount | AccountLink) -> AccountView:
    db = call.db
    if link.repository:
        # The platform fetches and pushes with credentials of its own, which open every account's repository.
        require_platform_role(call, Role.ADMIN, "attach a repository")
        require_allowed_remote(call.platform, link.repository)
        account.repository, account.folder = link.repository, link.folder
    if link.parent_id and link.parent_id not in (edge.parent_id for edge in parent_edges(db, [account.id])):
        require_role(call, Role.ADMIN, "put an account below it", link.parent_id)
        if account.id in lineage(db, link.parent_id):
            raise PlatformCode.BAD_HIERARCHY(f"Account {link.parent_id} is account {account.id}, or lies below it.")
        db.add(Edge(child_id=account.id, parent_id=link.parent_id))
    [view] = _views(db, [account.id])
    call.answer_in({"repoAccountId": account.id, "executionAccountId": account.id})
    return view.model_copy(update={"receipt_id": call.receipt(kind, view.model_dump(exclude={"receipt_id"}))})


def _views(db: Transaction, ids: list[int]) -> list[AccountView]:
    parents = defaultdict(list)
    for edge in parent_edges(db, ids):
        parents[edge.child_id].append(edge.parent_id)
    return [
        AccountView(
            account_id=account.id,
            account_uid=account.uid,
            name=account.name,
            type=AccountType(account.type),
            parent_ids=parents[account.id],
            repository=account.repository and Redactor().text(account.repository),
            folder=account.folder,
            settings=AccountSettings.model_validate(account.settings),
        )
        for account in db.scalars(select(Account).where(Account.id.in_(ids)).order_by(Account.id))
    ]
