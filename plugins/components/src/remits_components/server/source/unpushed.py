"""What the platform has made live although a protected branch refused its commit: ids, and rollbacks."""

from collections.abc import Iterable, Mapping

from sqlalchemy import BindParameter, bindparam, select

from remits_cli import Model
from remits_components.layout import Layout
from remits_components.server.source.installed import layout_of
from remits_components.server.tables import TRUNK, Head
from remits_platform.server.calls import Call
from remits_platform.server.database import Transaction, remembered

_ACCOUNT: BindParameter[int] = bindparam("account")
_OF_BRANCH = (
    select(Head.unpushed)
    .where(Head.account_id == _ACCOUNT, Head.branch.in_([TRUNK, bindparam("branch")]))
    .order_by(Head.branch)
)


class Revert(Model):
    """The rollback of one component. It stands for as long as git has the content that it undid."""

    undone: str | None
    """That content's hash. None if git lacks the component."""
    files: dict[str, str]
    """What is live in its place, as digests by path."""


class Unpushed(Model):
    ids: dict[str, int] = {}
    """By the key that a `new_` file has by itself."""
    reverts: dict[str, Revert] = {}


def unpushed_on(db: Transaction, account_id: int, branch: str | None) -> Unpushed:
    """Any branch may hold trunk's `new_` files, so trunk's ids count too."""
    head = db.get(Head, (account_id, branch or TRUNK))
    own = Unpushed.model_validate(head.unpushed or {}) if head else Unpushed()
    return Unpushed(ids=_ids(db, account_id, branch), reverts=own.reverts)


def layout_in(call: Call) -> Layout:
    """The layout for a checkout's files."""
    with call.platform.database.read(call.memory) as db:
        return layout_of(call.platform).with_ids(_ids(db, call.account_id, call.claim.git_branch))


def ids_in_use(layout: Layout, ids: Mapping[str, int], paths: Iterable[str]) -> dict[str, int]:
    """Those whose `new_` files are among the paths. Once a file has the id in its name, no other can have it."""
    stems = {stem.key: stem for stem in layout.by_stem(paths)} if ids else {}
    return {key: id for key, id in ids.items() if key in stems and stems[key].numbered(id).key not in stems}


@remembered
def _ids(db: Transaction, account_id: int, branch: str | None) -> dict[str, int]:
    stored = db.scalars(_OF_BRANCH, {"account": account_id, "branch": branch or TRUNK})
    return {key: id for each in stored if each for key, id in each["ids"].items()}
