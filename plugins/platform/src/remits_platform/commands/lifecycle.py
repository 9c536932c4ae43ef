import signal
from collections import deque
from collections.abc import Iterator

import click

from remits_cli import App, Effect, Finding, Health, Model, command, group
from remits_cli.hosting import ProcessRecord
from remits_platform.commands.backups import backup, restore
from remits_platform.commands.team import serve, worker
from remits_platform.contract import EXAMINE
from remits_platform.embedded import KEEP_ALIVE, daemon_of, ensure_running


class PlatformStatus(Model):
    running: bool
    base_url: str | None = None
    platform_id: str | None = None
    pid: int | None = None
    database: str | None = None
    server_halves: list[str] = []
    problems: list[str] = []
    folder: str
    stopped: bool = False
    """By this command."""


class PlatformLog(Model):
    lines: list[str]
    file: str


def render_status(status: PlatformStatus) -> Iterator[str]:
    if status.running:
        halves = ", ".join(status.server_halves)
        yield f"Running at {status.base_url} (pid {status.pid}, {status.database}), with {halves}."
    else:
        yield f"{'Stopped' if status.stopped else 'Not running'}. It starts on first need."
    yield from (f"  problem: {problem}" for problem in status.problems)
    yield f"Data: {status.folder}"


def _status(app: App, record: ProcessRecord | None) -> PlatformStatus:
    if record is None:
        return PlatformStatus(running=False, folder=str(app.embedded.folder))
    return PlatformStatus(
        running=True,
        base_url=record["url"],
        platform_id=record["id"],
        pid=record["pid"],
        database=record["database"],
        server_halves=sorted(record["build"]),
        problems=record["problems"],
        folder=str(app.embedded.folder),
    )


def health(app: App) -> Finding:
    now = _status(app, app.embedded.find())
    summary = " ".join([next(render_status(now)), *now.problems])
    return Finding(health=Health.WARN if now.problems else Health.OK, summary=summary, details=now.model_dump())


def server_health(app: App) -> Finding:
    found = app.client.call(EXAMINE, None)
    if found.lacks_workers:
        fix = "On a server, start `remits-cli platform worker`."
        return Finding(health=Health.FAIL, summary="no worker is running, so tests and Events wait for ever", fix=fix)
    if found.problems:
        fix = "Mend the plugin or the setting, or turn the plugin off with `remits-cli plugins disable NAME`."
        return Finding(health=Health.WARN, summary=" ".join(found.problems), fix=fix)
    return Finding(health=Health.OK, summary=f"no fault in its {found.database} database or its plugins")


@command(local=True, render=render_status, attended=True)
def start(app: App) -> PlatformStatus:
    """Start the embedded platform, and keep it running until `platform stop`."""
    record = ensure_running(app)
    app.home.write_text(KEEP_ALIVE, str(record["pid"]))
    app.suggest("When you are done", "platform", "stop")
    return _status(app, record)


@command(local=True, render=render_status, attended=True)
@click.option("--force", is_flag=True, help="Interrupt running work at once.")
def stop(app: App, force: bool) -> PlatformStatus:
    """Stop the embedded platform. Its data and its queue stay.

    Running work gets 25 seconds (the setting shutdownSeconds) to finish, and then ends as interrupted.
    """
    stopped = daemon_of(app).stop(signal.SIGINT if force else signal.SIGTERM)
    app.suggest("Start it again", "platform", "start")
    return _status(app, None).model_copy(update={"stopped": stopped is not None})


@command(effect=Effect.READ, local=True, render=render_status)
def status(app: App) -> PlatformStatus:
    """Say whether the embedded platform runs, and where."""
    found = _status(app, app.embedded.find())
    if found.running:
        app.suggest("See its log", "platform", "logs")
    else:
        app.suggest("Start it now", "platform", "start")
    return found


@command(effect=Effect.READ, local=True, render=lambda log: log.lines)
@click.option(
    "--lines",
    type=click.IntRange(1),
    default=50,
    show_default=True,
    metavar="N",
    help="How many of the last lines to show.",
)
def logs(app: App, lines: int) -> PlatformLog:
    """Show the end of the embedded platform's log."""
    text = app.home.read_text(str(daemon_of(app).log.relative_to(app.home.root))) or ""
    app.suggest("See whether it runs", "platform", "status")
    return PlatformLog(lines=list(deque(text.splitlines(), lines)), file=str(daemon_of(app).log))


platform = group(start, stop, status, logs, serve, worker, backup, restore)
