"""Gives users their roles and takes them away. Commands, tools and sign-in all come this way."""

from sqlalchemy import delete, select

from remits_platform.codes import PlatformCode
from remits_platform.contract import Access, Role, RoleChange
from remits_platform.server.access import require_role
from remits_platform.server.calls import Call
from remits_platform.server.database import Transaction
from remits_platform.server.tables import Membership, Token, User


def find_user(db: Transaction, email: str) -> User | None:
    return db.scalar(select(User).where(User.email == email))


def membership_of(db: Transaction, email: str, account_id: int | None) -> Membership | None:
    return db.scalar(select(Membership).join(User).where(User.email == email, Membership.account_id == account_id))


def appoint(db: Transaction, account_id: int | None, change: RoleChange) -> Membership:
    """Make the user if need be. Without an account, the role is in every account. It checks nobody's rights."""
    db.lock("users")
    user = find_user(db, change.email) or User(email=change.email, is_owner=False)
    db.add(user)
    db.flush()
    member = membership_of(db, change.email, account_id) or Membership(
        account_id=account_id, user_id=user.id, role=Role.DEVELOPER, test=Access.WRITE, prod=Access.NONE
    )
    # Administering is a prod write, so that role brings the right, and takes it along when it goes.
    if change.role and (change.role is Role.ADMIN) != (member.role == Role.ADMIN):
        member.prod = Access.WRITE if change.role is Role.ADMIN else Access.NONE
    for name, value in change.model_dump(exclude={"email"}, exclude_none=True, by_alias=False).items():
        setattr(member, name, value)
    db.add(member)
    db.flush()
    return member


def set_role(call: Call, account_id: int | None, change: RoleChange) -> tuple[Membership, str]:
    """As an administrator of the account. Returns the receipt's id too."""
    require_role(call, Role.ADMIN, "manage users", account_id)
    member = appoint(call.db, account_id, change)
    _keep_an_administrator(call, account_id)
    facts = {"email": change.email, "accountId": account_id, "role": member.role}
    return member, call.receipt("user_set", facts | {"test": member.test, "prod": member.prod})


def remove_roles(call: Call, account_id: int | None, email: str) -> tuple[list[Membership], str]:
    """The role in one account or, without one, every role. Whoever is left with none loses their tokens."""
    require_role(call, Role.ADMIN, "manage users", account_id)
    db = call.db
    db.lock("users")
    held = db.scalars(select(Membership).join(User).where(User.email == email)).all()
    going = [each for each in held if account_id in (None, each.account_id)]
    if not going:
        where = f"of their own in account {account_id}" if account_id else "on this platform"
        raise PlatformCode.USER_NOT_FOUND(f"{email} has no role {where}.", fix="See `remits-cli platform users`.")
    db.execute(delete(Membership).where(Membership.id.in_([each.id for each in going])))
    if len(going) == len(held):
        db.execute(delete(Token).where(Token.user_id == held[0].user_id))
    _keep_an_administrator(call, account_id)
    return going, call.receipt("user_remove", {"email": email, "accountIds": [each.account_id for each in going]})


def _keep_an_administrator(call: Call, account_id: int | None) -> None:
    able = select(Membership).filter_by(account_id=None, role=Role.ADMIN, prod=Access.WRITE).limit(1)
    if call.platform.team and account_id is None and not call.db.scalar(able):
        raise PlatformCode.LAST_ADMINISTRATOR(
            "That would leave the platform without an administrator.", fix="Appoint another first."
        )
