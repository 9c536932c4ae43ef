"""`ticket land`."""

import secrets
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import click

from remits_cli import App, Code, Effect, Exit, RemitsError, command, poll
from remits_cli.options import wait_timeout
from remits_cli.text import clip, count
from remits_review import render
from remits_review.codes import ReviewCode
from remits_review.contract import (
    END_TURN,
    FETCH,
    TAKE_TURN,
    TURN_SECONDS,
    ChangeRef,
    LandingReport,
    LandingResult,
    LandingTurn,
    TicketWithChange,
    TurnRequest,
)
from remits_review.landing import LandingTry, Outcome
from remits_review.repository import Repository
from remits_tickets.api import ticket_option
from remits_tickets.contract import READ, ChangeState, TicketRef

MOST_TRIES = 5


@command(effect=Effect.PROD_WRITE, render=render.standing, follows=True, terminal=True)
@ticket_option()
@click.option("--expected-removed", multiple=True, metavar="FAMILY:ID", help="Approve these deletions, and no others.")
@click.option(
    "--expected-overwritten",
    multiple=True,
    metavar="FAMILY:ID",
    help="Approve overwriting these edits made on the platform.",
)
@click.option("--over-reservations", is_flag=True, help="Land files that somebody else has reserved or leased.")
@wait_timeout
def land(
    app: App,
    ticket_id: int,
    expected_removed: Sequence[str],
    expected_overwritten: Sequence[str],
    over_reservations: bool,
    wait_timeout: float,
) -> TicketWithChange:
    """Put an approved change on today's trunk, run every suite there, pass the gates, land, and resolve the ticket.

    Landings take turns, each in a working tree of its own, so this checkout stays as it is. A conflict or a failed test
    goes back to the worker. A protected trunk gets a pull request. If it is cut off, run it again.
    """
    ticket = app.client.call(READ, TicketRef(ticket_id=ticket_id))
    repository = Repository(app, ticket.implementation_account_id)
    approvals = [f"--expected-removed={each}" for each in expected_removed]
    approvals += [f"--expected-overwritten={each}" for each in expected_overwritten]
    approvals.append("--over-reservations")  # Taking the turn checks those, for all of the change's files.
    request = TurnRequest(ticket_id=ticket_id, landing_id=secrets.token_hex(8), over_reservations=over_reservations)
    ended: TicketWithChange = _wait_for_turn(app, request, wait_timeout)
    assert ended.change
    if ended.change.state is not ChangeState.LANDED:
        ended = _take(app, request, ended.change.number, repository, approvals)
    if ticket.failure and ticket.failure.replayable and ended.change and ended.change.state is ChangeState.LANDED:
        app.suggest(
            f"Replay its {count(ticket.failure.replayable, 'failed run')}",
            "ticket",
            "replay",
            "--ticket",
            ticket_id,
            "--apply",
        )
    elif ended.change and ended.change.state is ChangeState.PROPOSED:
        app.suggest("Once it is merged, unless a webhook or CI syncs it", "ticket", "land", "--ticket", ticket_id)
    else:
        app.suggest("See what else is waiting", "ticket", "queue")
    return ended


def _wait_for_turn(app: App, request: TurnRequest, seconds: float) -> LandingTurn:
    with app.progress() as progress:
        first = None
        for _ in poll(seconds, 0.5):
            if not (turn := app.client.call(TAKE_TURN, request)).ahead:
                return turn
            first = max(first or 0, turn.ahead)
            progress.show(first - turn.ahead, first, "landings that come first")
    raise Code.TIMEOUT(f"Other landings were still ahead after {seconds:g} seconds.", fix="Run it again.")


def _take(
    app: App, request: TurnRequest, number: int, repository: Repository, approvals: Sequence[str]
) -> TicketWithChange:
    def report(outcome: Outcome) -> TicketWithChange:
        return app.client.call(END_TURN, LandingReport(**dict(request), number=number, **outcome))

    try:
        with _keeping_the_turn(app, request):
            outcome = _try_until_it_holds(
                app, ChangeRef(ticket_id=request.ticket_id, number=number), repository, approvals
            )
    except (RemitsError, KeyboardInterrupt) as cause:
        error = cause if isinstance(cause, RemitsError) else Code.INTERRUPTED("The landing was interrupted.")
        if error.exit_code is not Exit.UNAVAILABLE:
            with suppress(RemitsError):
                report({"result": LandingResult.STOPPED, "cause": clip(f"{error.message}\n{error.fix or ''}", 4000)})
        raise RemitsError(error.code, error.message, error.exit_code, fix=error.fix) from cause
    ended = report(outcome)
    if outcome["result"] is LandingResult.SENT_BACK:
        app.suggest("See where it stands", "ticket", "read", "--ticket", request.ticket_id)
        raise ReviewCode.CHANGE_SENT_BACK(
            f"Nothing landed, and ticket {request.ticket_id} has gone back.", result=ended
        )
    return ended


def _try_until_it_holds(app: App, which: ChangeRef, repository: Repository, approvals: Sequence[str]) -> Outcome:
    stored = app.client.call(FETCH, which)
    for _ in range(MOST_TRIES - 1):
        attempt = LandingTry(app, repository, stored, approvals)
        try:
            return attempt.run()
        except RemitsError as error:
            if not attempt.is_worth_repeating(error):
                raise
    return LandingTry(app, repository, stored, approvals).run()


@contextmanager
def _keeping_the_turn(app: App, request: TurnRequest) -> Iterator[None]:
    over, world = threading.Event(), app.claim
    beating = app.elsewhere(app.cwd, host=world.host, account_id=world.repo_account_id, data_mode=world.data_mode)

    def beat() -> None:
        while not over.wait(TURN_SECONDS / 5):
            with suppress(RemitsError):
                beating.client.call(TAKE_TURN, request)

    (thread := threading.Thread(target=beat, daemon=True)).start()
    try:
        yield
    finally:
        over.set()
        thread.join()
