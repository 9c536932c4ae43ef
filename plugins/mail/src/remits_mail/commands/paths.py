import click

from remits_cli import App, Effect, RemitsError, command, poll
from remits_cli.options import Decorator
from remits_mail import contract, render
from remits_mail.contract import PathQuery, PathRelease, PathRenewal, PathRequest, ReservedPaths
from remits_tickets.api import TICKET_VARIABLE, paths_option, ticket_option, typed_paths

_SECONDS = click.IntRange(contract.SHORTEST_SECONDS, contract.LONGEST_SECONDS)


def own_ticket(app: App) -> int | None:
    """A worker's."""
    return int(number) if (number := app.env.get(TICKET_VARIABLE, "")).isdecimal() else None


def wait_option(awaited: str) -> Decorator:
    about = f"How many seconds to wait for {awaited} (default: 0)."
    return click.option("--wait", type=click.FloatRange(0, 86400), default=0, metavar="SECONDS", help=about)


def _seconds_option(spelling: str, help: str) -> Decorator:
    about = f"{help} (default: {contract.USUAL_SECONDS}; at least {contract.SHORTEST_SECONDS})."
    return click.option(spelling, type=_SECONDS, default=contract.USUAL_SECONDS, metavar="N", help=about)


@command(render=render.reserved, examples=["--paths 'components/actions/*Invoice*,components/lib' --wait 60"])
@paths_option("What you will edit", required=True)
@click.option("--shared", is_flag=True, help="Let others share them too, and only keep out an exclusive reservation.")
@_seconds_option("--ttl-seconds", "After how many seconds they end, unless renewed")
@click.option("--reason", metavar="TEXT", help="What you are doing, in a line that others see.")
@ticket_option(required=False)
@wait_option("others to release them")
def reserve(
    app: App,
    paths: tuple[str, ...],
    shared: bool,
    ttl_seconds: int,
    reason: str | None,
    ticket_id: int | None,
    wait: float,
) -> ReservedPaths:
    """Reserve all of these paths, or none. Nobody else can then reserve or land them.

    With --ticket, as for a worker, work on the ticket renews them, and they end when you let go of it.
    """
    request = PathRequest(
        ticket_id=ticket_id or own_ticket(app),
        paths=typed_paths(app, paths),
        exclusive=not shared,
        ttl_seconds=ttl_seconds,
        reason=reason,
        checkout=str(app.checkout.root) if app.checkout else None,
    )
    for _ in poll(wait, 0.5):
        try:
            taken = app.client.call(contract.RESERVE, request)
        except RemitsError as error:
            if (refusal := error).code != "PATH_RESERVED":
                raise
        else:
            app.suggest("Once your edits are handed in or have landed", "mail", "release")
            return taken
    raise refusal


@command(render=render.reserved)
@paths_option("Only these (default: all of yours)")
@_seconds_option("--extend-seconds", "How many seconds to add")
def renew(app: App, paths: tuple[str, ...], extend_seconds: int) -> ReservedPaths:
    """Keep your reservations for longer, up to a day from now."""
    request = PathRenewal(ticket_id=own_ticket(app), paths=typed_paths(app, paths), extend_seconds=extend_seconds)
    renewed = app.client.call(contract.RENEW, request)
    app.suggest("See who holds which paths", "mail", "locks")
    return renewed


@command(render=render.released)
@paths_option("Only these (default: all)")
@click.option("--holder", metavar="WHO", help="End this holder's, as `mail locks` names them. Only an operator may.")
def release(app: App, paths: tuple[str, ...], holder: str | None) -> ReservedPaths:
    """Give up your reservations."""
    request = PathRelease(ticket_id=own_ticket(app), paths=typed_paths(app, paths), holder=holder)
    released = app.client.call(contract.RELEASE, request)
    app.suggest("See who holds which paths", "mail", "locks")
    return released


@command(effect=Effect.READ, render=render.reserved)
@paths_option("Only the reservations that touch these")
def locks(app: App, paths: tuple[str, ...]) -> ReservedPaths:
    """Show who holds which paths of the repository. A ticket's lease is the reservation of `**`."""
    found = app.client.call(contract.LOCKS, PathQuery(paths=typed_paths(app, paths)))
    app.suggest("See whom you can write to", "mail", "status")
    return found


COMMANDS = (reserve, renew, release, locks)
