from collections.abc import Iterator

from remits_cli import Command, Guard, HelpSection, Observer, Options, Panel, hookimpl


@hookimpl
def remits_commands() -> Iterator[Command]:
    yield Command(
        "evidence", "Show what you have run, by world.", "remits_verify.commands.trails:evidence", HelpSection.MAIN_LOOP
    )
    yield Command(
        "verify",
        "Prove claims for somebody else to rely on.",
        "remits_verify.commands.family:verify",
        HelpSection.MAIN_LOOP,
    )
    yield Command(
        "activity",
        "See what is going on in an account.",
        "remits_verify.commands.activity:activity",
        HelpSection.TICKETS,
    )
    yield Command(
        "workstream",
        "See a piece of work across actors.",
        "remits_verify.commands.trails:workstream",
        HelpSection.TICKETS,
    )


@hookimpl
def remits_options() -> Iterator[Options]:
    yield Options("remits_verify.producers:OPTIONS", ("*",), evidence_only=True)


@hookimpl
def remits_guards() -> Iterator[Guard]:
    yield Guard("remits_verify.collecting:preflight", evidence_only=True)


@hookimpl
def remits_observers() -> Iterator[Observer]:
    yield Observer("remits_verify.collecting:collect")


@hookimpl
def remits_panels() -> Iterator[Panel]:
    columns = {"Summary": "summary", "State": "status", "Verdict": "verdict", "Last evidence": "lastPacketAt"}
    yield Panel(
        "Verifications",
        ("verify", "list", "--this-mode", "--max", "8"),
        "envelopes",
        columns,
        "verifications/{envelopeId}",
    )


@hookimpl(optionalhook=True)
def remits_pages() -> Iterator[object]:
    from remits_console.api import ConsolePage

    yield ConsolePage("/verifications", "remits_verify.pages:verifications", "Verifications", 55)
    yield ConsolePage("/verifications/{envelope_id}", "remits_verify.pages:verification")
    yield ConsolePage("/verifications/{envelope_id}/{packet_id}", "remits_verify.pages:artifact")


@hookimpl(optionalhook=True)
def remits_page_parts() -> Iterator[object]:
    from remits_console.api import PagePart

    yield PagePart("ticket", "remits_verify.pages:of_ticket", 30)
    yield PagePart("proof", "remits_verify.pages:proof")
