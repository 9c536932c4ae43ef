import secrets
import threading
import time
from typing import Any

import click

from remits_agents import render
from remits_agents.workers.briefing import RUN_VARIABLE
from remits_agents.workers.folder import WorkerFolder
from remits_agents.workers.handover import last_report
from remits_agents.workers.listener import POLL_SECONDS, Listener
from remits_cli import App, Code, command
from remits_cli.options import given
from remits_tickets.api import TICKET_VARIABLE, ticket_option
from remits_tickets.contract.agents import (
    NEXT_WORK,
    REGISTER,
    RELEASE,
    REPORT,
    WORKER_REPORT,
    AgentReport,
    AgentState,
    AgentView,
    Registration,
    Work,
    WorkerReport,
    WorkRequest,
)

label = click.option(
    "--label", metavar="NAME", help="The agent's name, as others see it (default: your actor, as `whoami` shows it)."
)
serves = click.option(
    "--serves", metavar="A,B", help="Take only tickets with one of these `--workstream` labels, separated by commas."
)
max_concurrent = click.option(
    "--max-concurrent", type=int, metavar="N", help="How many tickets to work on at once (default: 1)."
)


def registration(app: App, **fields: Any) -> Registration:
    return Registration.model_validate(given(fields | {"checkout": str(app.checkout.root) if app.checkout else None}))


@command(render=render.agent)
@label
@serves
@max_concurrent
def register(app: App, **fields: Any) -> AgentView:
    """Offer this session for the account's tickets in this data mode. Any `agent` command keeps it present."""
    registered = app.client.call(REGISTER, registration(app, **fields))
    app.suggest("Wait for a ticket", "agent", "work", "--wait", 60)
    return registered


@command(render=render.work)
@click.option(
    "--wait",
    type=click.FloatRange(0, 86400),
    default=0,
    metavar="SECONDS",
    help="How many seconds to wait for a ticket (default: 0).",
)
def work(app: App, wait: float) -> Work:
    """Get the next ticket that is routed to you. It stays yours for 15 minutes, in which to accept it."""
    request, deadline = WorkRequest(run_id=secrets.token_hex(8)), time.monotonic() + wait
    found, news, listener = app.client.call(NEXT_WORK, request), threading.Event(), None
    try:
        while found.ticket is None and (left := deadline - time.monotonic()) > 0:
            listener = listener or Listener(app, str(app.claim.host), news.set, lambda _: None)
            news.wait(min(left, POLL_SECONDS))
            news.clear()
            found = app.client.call(NEXT_WORK, request)
    finally:
        if listener:
            listener.stop.set()
    if found.ticket:
        app.suggest("Take it", "ticket", "accept", "--ticket", found.ticket_id)
    else:
        app.suggest("Wait for a ticket", "agent", "work", "--wait", 60)
    return Work(agent=found.agent, ticket=found.ticket, ticket_id=found.ticket_id)


@command(render=render.agent)
@click.option(
    "--state", type=click.Choice(AgentState, False), help="The agent's new state. A paused agent is offered no tickets."
)
@ticket_option(required=False)
@click.option("--activity", metavar="TEXT", help="What you are doing now, in a few words that others see.")
@click.option("--step", metavar="TEXT", help="The step that you have reached, in a few words that others see.")
def status(
    app: App, state: AgentState | None, ticket_id: int | None, activity: str | None, step: str | None
) -> AgentView:
    """Say what you are doing, and that you are still there."""
    if not (own := _own_run(app)):
        view = app.client.call(REPORT, AgentReport(state=state, ticket_id=ticket_id, activity=activity, step=step))
        if view.tickets:
            app.suggest("See what is new", "ticket", "read", "--ticket", view.tickets[0])
        elif view.state is AgentState.PAUSED:
            app.suggest("Take tickets again", "agent", "status", "--state", AgentState.IDLE)
        else:
            app.suggest("Wait for a ticket", "agent", "work", "--wait", 60)
        return view
    if state not in (None, AgentState.WORKING) or ticket_id not in (None, own.ticket_id):
        raise Code.USAGE(f"A worker is working on ticket {own.ticket_id} until its turn ends.")
    view = app.client.call(
        WORKER_REPORT, WorkerReport(ticket_id=own.ticket_id, run_id=own.run_id, activity=activity, step=step)
    )
    app.suggest("See what is new", "ticket", "read", "--ticket", own.ticket_id)
    return view


@command(render=lambda view: [f"{view.label} has left."])
@click.option(
    "--reason",
    metavar="TEXT",
    help="Your reason, which is kept in the history of each ticket that goes back to the queue.",
)
def release(app: App, reason: str | None) -> AgentView:
    """Stop being an agent. Tickets that you have not finished go back to the queue. In a worker, this ends its run."""
    if own := _own_run(app):
        report = last_report(WorkerFolder(app.home.root.parent), own.ticket_id, own.run_id, reason or "the agent left")
        return app.client.call(WORKER_REPORT, report)
    left = app.client.call(RELEASE, AgentReport(activity=reason))
    app.suggest("See what is waiting", "ticket", "queue")
    return left


def _own_run(app: App) -> WorkerReport | None:
    if RUN_VARIABLE not in app.env:
        return None
    return WorkerReport.model_validate({"ticket_id": app.env.get(TICKET_VARIABLE), "run_id": app.env[RUN_VARIABLE]})
