"""The machines that have reported, and the platform's own processes."""

from datetime import timedelta

from sqlalchemy import select

from remits_cli import Health, __version__
from remits_cli.text import clip
from remits_fleet.contract import MACHINES, REPORT, MachineFacts, MachineKind, MachineList, MachineView
from remits_fleet.server.tables import MachineReport
from remits_platform.server.accounts import User
from remits_platform.server.calls import Call, subtree
from remits_platform.server.database import batches, now
from remits_platform.server.routing import Routes
from remits_platform.server.tasks import Node, node_is_alive

LONGEST_SILENCE = timedelta(minutes=25)
"""Two reports have been missed by then."""

routes = Routes()


@routes.serve(REPORT, keep_answer=False, routine=True)
def report(call: Call, facts: MachineFacts) -> MachineView:
    """Store how the caller's machine is."""
    key = {"account_id": call.account_id, "user_id": call.principal.user_id, "host": facts.host}
    call.db.lock(f"fleet:{call.account_id}")
    return _view(call.db.merge(MachineReport(**key, facts=facts.model_dump(), seen_at=now())), call.principal.email)


@routes.serve(MACHINES)
def machines(call: Call, _: None) -> MachineList:
    """The platform's processes, and the machines of the account and its descendants."""
    nodes = call.db.execute(select(Node, node_is_alive()).order_by(Node.host, Node.started_at))
    found = [_process(node, is_alive) for node, is_alive in nodes]
    reports = select(MachineReport, User.email).join(User)
    accounts = batches(subtree(call, call.account_id))
    rows = (row for some in accounts for row in call.db.execute(reports.where(MachineReport.account_id.in_(some))))
    latest = {(row.host, email): row for row, email in sorted(rows, key=lambda each: each[0].seen_at)}
    found += [_view(latest[key], key[1]) for key in sorted(latest)]
    return MachineList(version=__version__, machines=found, total=len(found))


def _view(row: MachineReport, email: str) -> MachineView:
    available = now() - row.seen_at < LONGEST_SILENCE
    return MachineView(**row.facts, kind=MachineKind.AGENTS, runs=email, available=available, seen_at=row.seen_at)


def _process(node: Node, is_alive: bool) -> MachineView:
    facts = node.facts or {}
    problems = [clip(" ".join(each.split()), 200) for each in facts.get("problems", [])[:50]]
    return MachineView(
        host=node.host,
        version=node.version,
        python=facts.get("python"),
        plugins=facts.get("halves", {}),
        health=Health.WARN if problems else Health.OK,
        problems=problems,
        kind=MachineKind.PLATFORM,
        runs=node.role,
        available=is_alive,
    )
