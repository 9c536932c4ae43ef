"""`transcripts`: what workers, or your own coding agents, did on this machine."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial

import click

from remits_cli import App, Code, Effect, Listing, Model, Redactor, command, counts, group
from remits_cli.options import limit
from remits_cli.text import count, count_shown, timestamp
from remits_recall.commands.search import query_argument, query_of
from remits_recall.doc_files import sendable
from remits_recall.text.masking import is_secret_variable, masked
from remits_recall.text.terms import query_terms
from remits_recall.transcripts.finding import Transcript, transcript_named, transcripts_of
from remits_recall.transcripts.formats import PARSERS, RawStep, StepKind, steps_in
from remits_recall.transcripts.reading import Extraction, Mask, TranscriptStep, extraction, shares, shown

LEAST_SHARE = 0.5
INSPECTED_BYTES = 1000
EXTRACTED_WITH_HIT = 5

_session = click.argument("session", metavar="SESSION")


class TranscriptFacts(Model):
    session_id: str
    runtime: str
    path: str
    folder: str
    ticket_id: int | None
    updated_at: datetime


class TranscriptHit(TranscriptFacts):
    score: float
    step: TranscriptStep
    extraction: Extraction | None


class TranscriptHits(Listing):
    hits: list[TranscriptHit]


class Extracted(TranscriptFacts, Extraction):
    pass


class Inspected(TranscriptFacts, Listing):
    """`total` counts the steps that match."""

    steps: list[TranscriptStep]
    matched_lines: list[int]


def _heading(facts: TranscriptFacts) -> str:
    whose = f"ticket {facts.ticket_id}" if facts.ticket_id else facts.folder
    return f"{facts.runtime} {facts.session_id} ({whose}, {timestamp(facts.updated_at)})"


def _line(step: TranscriptStep) -> str:
    return f"line {step.line}, {step.kind}: {step.text}"


def _sections(found: Extraction, indent: str = "") -> Iterator[str]:
    for name in ("commands", "files", "decisions", "blockers"):
        if steps := getattr(found, name):
            yield from (f"{indent}{name.title()}", *(f"{indent}  {_line(each)}" for each in steps))
    if found.left_out:
        yield f"{indent}{found.left_out} earlier ones are left out, which `transcripts extract --limit` shows."


def render_hits(found: TranscriptHits) -> Iterator[str]:
    yield count_shown(len(found.hits), found.total, "transcript") if found.hits else "Nothing relevant was found."
    for hit in found.hits:
        yield from (_heading(hit), f"  {_line(hit.step)}", *(_sections(hit.extraction, "  ") if hit.extraction else ()))


def render_extracted(found: Extracted) -> Iterator[str]:
    yield from (_heading(found), found.path, *(list(_sections(found)) or ["Nothing was found to extract."]))


def render_inspected(found: Inspected) -> Iterator[str]:
    yield from (_heading(found), count(found.total, "match", "matches") + " (--limit shows more)" * found.truncated)
    yield from (f"{'>' if each.line in found.matched_lines else ' '} {_line(each)}" for each in found.steps)


def _mask(app: App) -> Mask:
    known = Redactor(value for name, value in app.env.items() if is_secret_variable(name))
    return lambda text: masked(app.redactor.text(sendable(text)), known)


def _facts(found: Transcript) -> dict[str, object]:
    texts = {name: sendable(str(getattr(found, name))) for name in ("session_id", "runtime", "path", "folder")}
    return texts | {"ticket_id": found.worker and found.worker.ticket_id, "updated_at": found.updated_at}


def _steps(app: App, found: Transcript) -> list[RawStep]:
    try:
        return steps_in(found.path, found.runtime)
    except OSError as error:
        app.warn(f"Could not read {found.path}: {error.strerror}.")
        return []


@command(effect=Effect.READ, render=render_hits, examples=["'rounding' --extract", "'flaky import' --own"])
@query_argument
@click.option(
    "--runtime",
    type=click.Choice(["claude", "claude-code", "codex", "gemini", "all"], case_sensitive=False),
    default="all",
    help="Only this agent's.",
)
@click.option("--own", is_flag=True, help="Search your own conversations, in any folder, in place of the workers'.")
@click.option("--extract", is_flag=True, help="Add to each hit what `transcripts extract` gives for the query.")
@limit(5)
def search(app: App, words: Sequence[str], runtime: str, own: bool, extract: bool, limit: int) -> TranscriptHits:
    """Search the transcripts of the workers that ran on this machine, for this account's tickets in this data mode.

    They are read where the agents keep them, and nothing of them is sent anywhere.
    """
    runtimes = list(PARSERS) if runtime == "all" else [runtime.removesuffix("-code")]
    terms, mask, matches = query_terms(query_of(words)), _mask(app), []
    for each in transcripts_of(app, runtimes, own=own):
        found = shares(steps := _steps(app, each), terms, mask)
        best = max(found, key=partial(_worth, steps, found), default=None)
        if best is not None and found[best] >= LEAST_SHARE:
            matches.append((found[best], each, steps[best]))
    hits = [
        TranscriptHit.model_validate(
            _facts(each)
            | {
                "score": round(share, 2),
                "step": shown(step, mask, terms),
                "extraction": extraction(_steps(app, each), terms, mask, EXTRACTED_WITH_HIT) if extract else None,
            }
        )
        for share, each, step in sorted(matches, key=lambda match: -match[0])[:limit]
    ]
    if hits:
        app.suggest("See what the first did", "transcripts", "extract", hits[0].session_id)
    else:
        app.suggest("Search the tickets, notes and docs", "recall", "--", query_of(words))
    return TranscriptHits(hits=hits, **counts(hits, len(matches)))


def _worth(steps: Sequence[RawStep], found: dict[int, float], place: int) -> tuple[float, bool, int]:
    """Of equal matches, the last thing that the agent said about it."""
    return found[place], steps[place].kind is StepKind.AGENT, place


@command(effect=Effect.READ, render=render_extracted, examples=["9cc0bc3f --query rounding"])
@_session
@click.option("--query", default="", metavar="TEXT", help="Only what was done around the steps that have these words.")
@limit(20)
def extract(app: App, session: str, query: str, limit: int) -> Extracted:
    """Give a transcript's commands, files, decisions and blockers, masked and with their line numbers.

    SESSION is its path, or a part of its id. Decisions and blockers are picked by their wording, not by a model.
    """
    found = transcript_named(app, session)
    extracted = extraction(_steps(app, found), query_terms(query), _mask(app), limit)
    app.suggest("See what went wrong", "transcripts", "inspect", session, "--around", "error|denied")
    return Extracted.model_validate(_facts(found) | dict(extracted))


@command(effect=Effect.READ, render=render_inspected, examples=["9cc0bc3f --around 'test run' --after 3"])
@_session
@click.option("--around", required=True, metavar="REGEX", help="What to look for, in any letter case.")
@click.option("--before", type=click.IntRange(0, 100), default=2, metavar="N", help="Steps before each (default: 2).")
@click.option("--after", type=click.IntRange(0, 100), default=2, metavar="N", help="Steps after each (default: 2).")
@limit(5)
def inspect(app: App, session: str, around: str, before: int, after: int, limit: int) -> Inspected:
    """Show the steps of a transcript around the first matches of a regular expression."""
    try:
        pattern = re.compile(around, re.IGNORECASE)
    except (re.error, OverflowError, RecursionError) as error:
        raise Code.USAGE(f"--around is not a regular expression: {error}.") from None
    found, mask, terms = transcript_named(app, session), _mask(app), query_terms(around)
    steps = _steps(app, found)
    matches = [place for place, step in enumerate(steps) if pattern.search(mask(step.text))]
    near = {each for place in matches[:limit] for each in range(max(place - before, 0), place + after + 1)}
    app.suggest("See what it did", "transcripts", "extract", session)
    return Inspected.model_validate(
        _facts(found)
        | counts(matches[:limit], len(matches))
        | {
            "steps": [shown(step, mask, terms, INSPECTED_BYTES) for place, step in enumerate(steps) if place in near],
            "matched_lines": [steps[place].line for place in matches[:limit]],
        }
    )


transcripts = group(search, extract, inspect)
