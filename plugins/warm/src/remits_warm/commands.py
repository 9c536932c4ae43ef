from collections.abc import Iterator

from remits_cli import App, Effect, Model, command, group
from remits_cli.text import count
from remits_warm.servers import all_of, running


class WarmServer(Model):
    pid: int
    ready: bool
    python: str


class WarmStatus(Model):
    running: bool
    servers: list[WarmServer]


class Stopped(Model):
    stopped: int


def render_status(status: WarmStatus) -> Iterator[str]:
    for server in status.servers:
        yield f"{'Ready' if server.ready else 'Starting'} (pid {server.pid}), for {server.python}."
    if not status.running:
        yield "Not running. On Linux, it starts after any command that is not in a sandbox."


@command(effect=Effect.READ, local=True, attended=True, render=render_status)
def status(app: App) -> WarmStatus:
    """List your warm servers: one for each install and confinement that you have called from lately."""
    servers = [WarmServer.model_validate(record) for record in running(app.home)]
    if servers:
        app.suggest("Stop them", "warm", "stop")
    return WarmStatus(running=bool(servers), servers=servers)


@command(local=True, attended=True, render=lambda result: [f"Stopped {count(result.stopped, 'warm server')}."])
def stop(app: App) -> Stopped:
    """Stop your warm servers. Commands in progress go on. Set REMITS_WARM=0 to keep another from starting."""
    return Stopped(stopped=sum(daemon.stop() is not None for daemon in all_of(app.home)))


warm = group(status, stop)
