"""Who gets mail: a registered name, an agent's label, an actor, a person, or `ticket:N` for that ticket's worker."""

import re
from functools import cached_property

from sqlalchemy import func, select

from remits_cli import NextAction, RemitsError
from remits_mail.codes import MailCode
from remits_mail.server.tables import Mailbox
from remits_platform.server.accounts import User, lineage, rights_of
from remits_platform.server.calls import Call
from remits_tickets.api import did_you_mean
from remits_tickets.server.api import Claim, Reservations, Ticket, agent_labels, identity, own_label

_WORKER = re.compile(r"(?:.* as ticket|ticket|worker)?[-:# ]*(\d{1,9})", re.ASCII)


def ticket_of(address: str | None) -> int | None:
    return int(found[1]) if (found := _WORKER.fullmatch(address or "")) else None


def own_addresses(call: Call) -> list[str]:
    """A worker has only its ticket's. Any other session also gets what is sent to its user."""
    if call.principal.subject:
        return [call.principal.subject]
    named = select(Mailbox.name).filter_by(**call.row_scope, holder=identity(call)).order_by(Mailbox.used_at.desc())
    addresses = *call.db.scalars(named), own_label(call), identity(call), call.principal.email
    return list(dict.fromkeys(each.lower() for each in addresses if each and not ticket_of(each.lower())))


class Directory:
    """Those who can be written to, in one account and data mode."""

    def __init__(self, call: Call) -> None:
        self._call, self._db = call, call.db
        self._tickets = Ticket.implementation_account_id == call.account_id, Ticket.data_mode == call.world.data_mode

    @cached_property
    def known(self) -> dict[str, list[str]]:
        """Each name and role, with the addresses that it stands for. Of tickets, those that are being worked."""
        holders = (each.holder.lower() for each in Reservations(self._call, self._call.account_id).standing())
        found = {holder.rpartition(" as ")[2]: [holder] for holder in holders}
        found |= {label.lower(): [label.lower()] for label in agent_labels(self._call)}
        found = {name: addresses for name, addresses in found.items() if not ticket_of(name)}
        for box in self._db.scalars(select(Mailbox).filter_by(**self._call.row_scope).order_by(Mailbox.name)):
            found[box.name] = [box.name]
            for role in box.roles:
                found.setdefault(f"role:{role}", []).append(box.name)
        worked = select(Ticket.id, Ticket.work_order).where(*self._tickets, Ticket.id.in_(select(Claim.ticket_id)))
        for ticket_id, order in self._db.execute(worked.order_by(Ticket.id)):
            address = f"ticket:{ticket_id}"
            found[address] = [address]
            if order and order["role"]:
                found.setdefault(f"role:{order['role']}", []).append(address)
        return found

    def resolve(self, typed: str) -> list[str]:
        """It also takes a holder, as a reservation names one."""
        name = re.sub(r"\s*:\s*", ":", typed.lower())
        if ticket_id := ticket_of(name):
            if self._db.count(Ticket.id == ticket_id, *self._tickets):
                return [f"ticket:{ticket_id}"]
        elif found := self.known.get(name) or self.known.get(f"role:{name}"):
            return found
        elif self._is_member(name.partition(" as ")[0]):
            return [typed.lower()]
        raise self._unknown(typed)

    def _is_member(self, email: str) -> bool:
        user_id = self._db.scalar(select(User.id).where(func.lower(User.email) == email))
        places = None, self._call.account_id, *lineage(self._db, self._call.account_id)
        return user_id is not None and any(right.account_id in places for right in rights_of(self._db, user_id))

    def _unknown(self, typed: str) -> RemitsError:
        return MailCode.UNKNOWN_RECIPIENT(
            f"Nobody here is {typed!r}. {did_you_mean(typed.lower(), self.known)}",
            NextAction.of("See who is here", "mail", "status"),
        )
