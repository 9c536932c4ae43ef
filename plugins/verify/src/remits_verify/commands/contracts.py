from typing import Any

import click

from remits_cli import App, Code, Effect, command
from remits_verify import pointers
from remits_verify.commands.manifests import read_manifest, with_suites
from remits_verify.commands.parameters import LANE, envelope
from remits_verify.contract import VerificationRef
from remits_verify.contract.manifest import Requirement, SourceLayer
from remits_verify.contract.verifications import AMEND, FIND, INVALIDATE, Amendment, Invalidate, Verification
from remits_verify.producers import listed
from remits_verify.render import text as render


@command(narrow=lambda options: Effect.WRITE if options["file"] else Effect.READ, world=LANE, examples=["--print"])
@click.option("--file", metavar="FILE", help="The new manifest. Claims made with `verify claim` stay.")
@click.option("--print", "show", is_flag=True, help="Only print the claims and requirements, as a manifest.")
@envelope
def manifest(app: App, file: str | None, show: bool, envelope: str | None) -> dict[str, Any]:
    """Replace the proof contract, or print it."""
    if show == bool(file):
        raise Code.USAGE("Give either --file or --print.")
    app.output.stdout_is_a_document = True
    name = pointers.chosen(app, envelope)
    if file:
        contract = read_manifest(app, file)
        found = _amend(app, contract.requirements, envelope_id=name, manifest=contract)
    else:
        found = app.client.call(FIND, VerificationRef(envelope_id=name))
    app.suggest("See what is needed", "verify", "status", "--envelope", name)
    return found.manifest.model_dump(mode="json", exclude_defaults=True)


@command(render=render.verification, world=LANE, examples=["taxed --text 'Tax is added' --test 'Invoice Tests'"])
@click.argument("name", metavar="ID")
@click.option("--text", required=True, metavar="TEXT", help="What must be true.")
@click.option("--test", metavar="ID|NAME", help="Only this suite, run whole, proves it.")
@click.option("--names", multiple=True, metavar="A|B", help="With --test: passing these cases is enough.")
@click.option("--packet-type", metavar="TYPE", help="Only this kind of evidence proves it, such as `browser_step`.")
@click.option(
    "--source-layer",
    type=click.Choice(list(map(str, SourceLayer)), False),
    help="Whether it must be proven on staged, variant or trunk source.",
)
@envelope
def claim(app: App, name: str, names: tuple[str, ...], envelope: str | None, **shape: str | None) -> Verification:
    """Declare something that must be true. Declaring an id again replaces it.

    Without a shape, any successful packet that names it with --claim proves it.
    """
    cases = [case for each in names for case in each.split("|")]
    declared = Requirement.model_validate({"id": name, "cases": cases, **shape})
    amended = _amend(app, [declared], envelope_id=pointers.chosen(app, envelope), claim=declared)
    if argv := render.proving(declared, is_claim=True):
        app.suggest("Prove it", *argv, *(["--envelope", envelope] if envelope else []))
    else:
        app.suggest("See what is needed", "verify", "status", "--envelope", amended.envelope_id)
    return amended


@command(render=render.verification, world=LANE, examples=["--reason 'The rates have changed'"])
@click.option(
    "--reason", required=True, metavar="TEXT", help="What has changed, such as a fixture or an outside service."
)
@click.option("--claim", multiple=True, metavar="ID,ID", help="Only for these claims.")
@envelope
def invalidate(app: App, reason: str, envelope: str | None, **_: object) -> Verification:
    """Make the evidence so far stale, for a change that the platform cannot see. A fresh run proves it again."""
    request = Invalidate(envelope_id=pointers.chosen(app, envelope), reason=reason, claims=listed(app, "claim"))
    invalidated = app.client.call(INVALIDATE, request)
    app.suggest("See what to run again", "verify", "status", "--envelope", invalidated.envelope_id)
    return invalidated


def _amend(app: App, requirements: list[Requirement], **fields: Any) -> Verification:
    return with_suites(app, requirements, lambda changes: app.client.call(AMEND, Amendment(**fields, changes=changes)))
