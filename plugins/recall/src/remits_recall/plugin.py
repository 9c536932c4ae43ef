from collections.abc import Iterator

from remits_cli import Command, HelpSection, hookimpl


@hookimpl
def remits_commands() -> Iterator[Command]:
    for name, summary, module in (
        ("recall", "Search tickets, landings, notes, docs and more.", "search"),
        ("memory", "Sum up what was done and learned.", "search"),
        ("knowledge", "Keep lessons for whoever comes next.", "notes"),
        ("docs", "Add documents to the search, and read them.", "docs"),
        ("transcripts", "Search what coding agents did on this machine.", "transcripts"),
    ):
        yield Command(name, summary, f"remits_recall.commands.{module}:{name}", HelpSection.INVESTIGATING)


@hookimpl(optionalhook=True)
def remits_pages() -> Iterator[object]:
    from remits_console.api import ConsolePage

    yield ConsolePage("/search", "remits_recall.pages:search", "Search", 5)
    yield ConsolePage("/search/doc/{doc_id:int}", "remits_recall.pages:doc")
    yield ConsolePage("/search/note/{note_id:int}", "remits_recall.pages:note")
    yield ConsolePage("/search/guide/{family}", "remits_recall.pages:guide")
    yield ConsolePage("/search/transcript/{session}", "remits_recall.pages:transcript")


@hookimpl(optionalhook=True)
def remits_page_parts() -> Iterator[object]:
    from remits_console.api import PagePart

    yield PagePart("header", "remits_recall.pages:search_box")
