"""Where the agents keep their transcripts, and whose each is."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from remits_cli import App, NextAction
from remits_cli.text import some
from remits_recall.codes import RecallCode
from remits_recall.contract import READABLE, SourceKeys
from remits_recall.transcripts.formats import PARSERS, records_in, runtime_of
from remits_recall.workers import WorkerClone, clone_at, platform_mark, require_not_worker

HEAD_RECORDS = 50
MOST_TICKETS = 5000
# For each agent: the variable that moves its folder, that folder, and its transcripts there.
_PLACES = {
    "claude": ("CLAUDE_CONFIG_DIR", ".claude", "projects/**/*.jsonl"),
    "codex": ("CODEX_HOME", ".codex", "*sessions/**/rollout-*.jsonl"),
    "gemini": ("GEMINI_CLI_HOME", "", ".gemini/tmp/*/chats/**/*.jsonl"),
}


class Transcript(NamedTuple):
    updated_at: datetime
    path: Path
    runtime: str
    session_id: str
    folder: str
    """Where the agent worked."""
    worker: WorkerClone | None


def transcripts_of(app: App, runtimes: Sequence[str], *, own: bool) -> list[Transcript]:
    """Newest first: the user's own, or else those of workers on the tickets that the world has."""
    require_not_worker(app, "read transcripts")
    found = sorted(_described(app, _files(app, runtimes)), reverse=True)
    return [each for each in found if not each.worker] if own else _in_world(app, found)


def transcript_named(app: App, name: str) -> Transcript:
    """By its path, or a part of its session's id. To name one of your own is to ask for it."""
    require_not_worker(app, "read transcripts")
    if "/" in name or name.endswith(".jsonl"):
        found = list(_described(app, [app.cwd / name]))
    else:
        found = [each for each in _described(app, _files(app, list(PARSERS))) if name in each.session_id]
    found = [each for each in found if not each.worker] + _in_world(app, found)
    if len(found) != 1:
        raise RecallCode.TRANSCRIPT_NOT_FOUND(
            f"{name!r} could be {some(each.path for each in found)}."
            if found
            else f"No transcript of yours, or of a worker in this account and data mode, is called {name!r}.",
            NextAction.of("See the workers", "agent", "workers"),
        )
    return found[0]


def _in_world(app: App, found: Sequence[Transcript]) -> list[Transcript]:
    """The platform is told only the tickets' numbers."""
    tickets = list(dict.fromkeys(str(each.worker.ticket_id) for each in found if each.worker))[:MOST_TICKETS]
    if not tickets:
        return []
    readable = app.client.call(READABLE, SourceKeys(category="ticket", keys=tickets)).keys
    mark = platform_mark(app)
    clones = {WorkerClone(mark, int(each)) for each in readable}
    return [each for each in found if each.worker in clones]


def _files(app: App, runtimes: Sequence[str]) -> Iterator[Path]:
    for variable, usual, pattern in (_PLACES[each] for each in runtimes):
        yield from Path(app.env.get(variable) or Path(app.env.get("HOME") or Path.home(), usual)).glob(pattern)


def _described(app: App, files: Iterable[Path]) -> Iterator[Transcript]:
    for file in files:
        try:
            if found := file.is_file() and _describe(app, file):
                yield found
        except OSError as error:
            app.warn(f"Could not read {file}: {error.strerror}.")


def _describe(app: App, file: Path) -> Transcript | None:
    runtime, session_id, folder = None, "", ""
    for _, record in islice(records_in(file), HEAD_RECORDS):
        runtime = runtime or runtime_of(record)
        facts = record["payload"] if isinstance(record.get("payload"), dict) else record
        session_id = session_id or str(facts.get("sessionId") or facts.get("id") or "")
        if (folder := str(facts.get("cwd") or "")) or runtime == "gemini":
            break
    for project in file.parents[:3] if runtime == "gemini" else ():
        with suppress(FileNotFoundError):
            folder = folder or (project / ".project_root").read_text("utf-8", "replace").strip()
    if runtime == "claude" and file.name.startswith("agent-"):  # A subagent has the id of the session that started it.
        session_id = file.stem
    updated_at = datetime.fromtimestamp(file.stat().st_mtime, UTC)
    return (
        Transcript(updated_at, file, runtime, session_id or file.stem, folder, clone_at(app, folder))
        if runtime
        else None
    )
