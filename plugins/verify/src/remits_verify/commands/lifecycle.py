from contextlib import suppress

import click

from remits_cli import App, Code, Effect, Model, NextAction, RemitsError, command
from remits_cli.options import AS_ACCOUNT, PLATFORM_FLAGS
from remits_verify import pointers
from remits_verify.codes import VerifyCode
from remits_verify.commands.manifests import read_manifest, with_suites
from remits_verify.commands.parameters import LANE
from remits_verify.contract import VerificationRef
from remits_verify.contract.verifications import CLOSE, FIND, START, Close, Start, Verification, VerificationState
from remits_verify.render import text as render

_PLACE = {"repoAccountId", "gitBranch", "workspace", "laneId"}

closing = click.option("--envelope", required=True, metavar="ID", help="The verification to close.")


class PointerCleared(Model):
    cleared: list[str]


@command(
    render=render.verification,
    world=[*LANE, AS_ACCOUNT],
    prod_by_flag_only=True,
    examples=["--summary 'Invoices carry tax'"],
)
@click.option("--summary", metavar="TEXT", help="What you set out to prove (default: the manifest's summary).")
@click.option("--manifest", metavar="FILE", help="A JSON file with the claims, and the evidence that they need.")
@click.option("--ticket", metavar="ID", help="The ticket that this verification is for.")
def start(app: App, summary: str | None, manifest: str | None, ticket: str | None) -> Verification:
    """Open a verification in this world, and make it your active one.

    It is for a verdict that somebody else will rely on. To see what you have run, `evidence` needs nothing started.
    The data mode is test unless --data-mode says prod.
    """
    contract = None if manifest is None else read_manifest(app, manifest)
    if not (summary := summary or (contract.summary if contract else None)):
        raise Code.USAGE("Say what is to be shown, with --summary.")
    request = Start(summary=summary, manifest=contract, ticket=ticket)
    started = with_suites(
        app,
        contract.requirements if contract else [],
        lambda changes: app.client.call(START, request.model_copy(update={"changes": changes})),
    )
    try:
        pointers.activate(app, started.envelope_id)
    except RemitsError as error:
        app.warn(f"It is not active, so name it with --envelope. {error.message}")
    if started.manifest.requirements:
        app.suggest("See what is needed", "verify", "status")
    else:
        app.suggest("Say what must be true", "verify", "claim", "works", "--text", started.summary)
    return started


@command(effect=Effect.READ, render=render.verification, world=LANE, examples=["env_0123456789ab"])
@click.argument("envelope_id", metavar="ID")
def use(app: App, envelope_id: str) -> Verification:
    """Make an open verification your active one in this world."""
    found = app.client.call(FIND, VerificationRef(envelope_id=envelope_id))
    if found.status is not VerificationState.OPEN:
        successor = [NextAction.of("Use its successor", "verify", "use", found.superseded_by)]
        raise VerifyCode.VERIFICATION_CLOSED(
            f"Verification {found.envelope_id} is {found.status}.", *(successor if found.superseded_by else [])
        )
    here = app.world.to_json()
    if differing := [field for field in found.world.keys() & _PLACE if found.world[field] != here[field]]:
        app.warn(f"Evidence from here will not count: its {' and '.join(sorted(differing))} is another.")
    pointers.activate(app, found.envelope_id)
    app.suggest("See how its claims stand", "verify", "status")
    return found


@command(effect=Effect.READ, render=render.verification, world=LANE)
def current(app: App) -> Verification:
    """Show your active verification in this world."""
    found = app.client.call(FIND, VerificationRef(envelope_id=pointers.chosen(app, None)))
    app.suggest("See how its claims stand", "verify", "status")
    return found


@command(
    local=True,
    world=[*PLATFORM_FLAGS, *LANE],
    render=lambda done: [f"No longer active: {', '.join(done.cleared) or 'nothing'}."],
)
@click.option(
    "--all", "everywhere", is_flag=True, help="Clear your active verification in every world. Other actors keep theirs."
)
def clear(app: App, everywhere: bool) -> PointerCleared:
    """Stop attaching your commands to the active verification. It stays open."""
    cleared = pointers.forget(app, everywhere=everywhere)
    if cleared and not everywhere:
        app.suggest("Undo", "verify", "use", cleared[0])
    return PointerCleared(cleared=cleared)


@command(render=render.verification, examples=["--envelope env_0123456789ab --reason 'No longer wanted'"])
@closing
@click.option("--reason", required=True, metavar="TEXT", help="Why it will not be finished.")
def abandon(app: App, envelope: str, reason: str) -> Verification:
    """Close a verification that will not be finished. Its evidence stays."""
    return _close(app, Close(envelope_id=envelope, reason=reason))


@command(render=render.verification, examples=["--envelope env_0123456789ab --superseded-by env_ba9876543210"])
@closing
@click.option("--superseded-by", required=True, metavar="ID", help="The open verification that takes its place.")
@click.option("--reason", metavar="TEXT", help="Why it is being replaced.")
def supersede(app: App, envelope: str, superseded_by: str, reason: str | None) -> Verification:
    """Close a verification in favour of another. Its evidence stays, and is not carried over."""
    return _close(app, Close(envelope_id=envelope, superseded_by=superseded_by, reason=reason))


def _close(app: App, request: Close) -> Verification:
    closed = app.client.call(CLOSE, request)
    # A pointer that stays is dropped by the next command that meets it.
    with suppress(RemitsError):
        pointers.forget(app, only=closed.envelope_id)
    if closed.superseded_by:
        app.suggest("Continue its successor", "verify", "use", closed.superseded_by)
    else:
        app.suggest("See the open ones", "verify", "list")
    return closed
