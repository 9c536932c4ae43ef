"""Takes a test ticket through a real supervisor and monitor, with a program that never ends in place of an agent."""

import secrets
import sys
import time
from contextlib import suppress

from remits_agents.launchers import CommandLine, Turn
from remits_agents.workers.expiry import remove_folder
from remits_agents.workers.folder import OUTCOME, RUN, WorkerFolder
from remits_agents.workers.supervisor import Supervisor, TicketSource
from remits_cli import ACCOUNT_INFO, App, Finding, Health, RemitsError, poll
from remits_tickets.contract import READ, TicketRef
from remits_tickets.contract.agents import CANARY, CanaryRequest, Mode, Registration, WorkerRights

TIME_LIMIT, PATIENCE = 2, 60
_PROGRAM = f"import os, time; print('started', os.path.exists({ACCOUNT_INFO!r}), flush=True); time.sleep({PATIENCE})"


def prove_dispatch(app: App) -> Finding:
    checkout, label = app.require_checkout(), f"canary-{secrets.token_hex(4)}"
    began, said = time.monotonic(), list[str]()
    place = {"host": str(app.claim.host), "account_id": checkout.info["accountId"], "data_mode": "test"}
    source = TicketSource(app, checkout, **place, actor=label)
    offer = Registration(label=label, serves=[label], supervisor=True)
    supervisor = Supervisor(app, offer, WorkerRights(mode=Mode.INVESTIGATE), said.append, keeps_house=False)
    ticket = source.app.client.call(CANARY, CanaryRequest(label=label, seconds=TIME_LIMIT))
    folder = supervisor.folder_of(source, ticket.ticket_id)
    try:
        supervisor.tick([source], ("canary", _launch))
        for _ in poll(PATIENCE, 0.2):
            if not (supervisor.tick([source], None) or (folder.path / RUN).exists()):
                break
        steps = _steps(source.app, ticket, folder)
    finally:
        supervisor.leave([source])
        _tidy_up(source.app, ticket, folder)
    details = {"ticketId": ticket.ticket_id, "steps": steps, "seconds": round(time.monotonic() - began, 1)}
    if failed := next((step for step, passed in steps.items() if not passed), None):
        summary = f"the canary failed at {failed}: {said[-1] if said else 'its ticket was given to nobody'}"
        fix = f"See `remits-cli ticket read --ticket {ticket.ticket_id} --data-mode test`."
        return Finding(health=Health.FAIL, summary=summary, fix=fix, details=details)
    return Finding(health=Health.OK, summary=f"the canary passed {', '.join(steps)}", details=details)


def _launch(_: Turn) -> CommandLine:
    return CommandLine([sys.executable, "-I", "-S", "-c", _PROGRAM])


def _steps(app: App, ticket: TicketRef, folder: WorkerFolder) -> dict[str, bool]:
    kinds = {entry.kind for entry in app.client.call(READ, ticket).history}
    printed = folder.log.read_text("utf-8") if folder.log.exists() else ""
    return {
        "routing": "routed" in kinds,
        "clone": folder.clone.exists() and "started False" not in printed,
        "start": "started" in printed,
        "time-out": "run_ended" in kinds and bool(folder.read(OUTCOME).get("timed_out")),
    }


def _tidy_up(app: App, ticket: TicketRef, folder: WorkerFolder) -> None:
    for verb, *flags in (
        ("answer", "--message", "It is only a canary.", "--route", "false"),
        ("accept",),
        ("complete", "--resolution", "The canary is over."),
    ):
        app.invoke(["ticket", verb, "--ticket", ticket.ticket_id, *flags])
    with suppress(RemitsError, OSError):
        if not folder.is_alive:
            remove_folder(folder.path, app.home.root)
