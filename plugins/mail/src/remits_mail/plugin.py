from collections.abc import Iterator

from remits_cli import Command, HelpSection, hookimpl


@hookimpl
def remits_commands() -> Iterator[Command]:
    yield Command("mail", "Write to other agents, and reserve paths.", "remits_mail.commands:mail", HelpSection.TICKETS)


@hookimpl(optionalhook=True)
def remits_pages() -> Iterator[object]:
    from remits_console.api import ConsolePage

    yield ConsolePage("/mail", "remits_mail.pages:mail", "Paths and mail", 26)
    yield ConsolePage("/mail/{message_id:int}", "remits_mail.pages:thread")


@hookimpl(optionalhook=True)
def remits_page_parts() -> Iterator[object]:
    from remits_console.api import PagePart

    yield PagePart("inbox", "remits_mail.pages:waiting", 25)
    yield PagePart("workload", "remits_mail.pages:paths")
