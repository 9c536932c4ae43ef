"""Starts the embedded platform on first need, and replaces it when this install has newer server code."""

import json
import os
import re
import signal
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from importlib.util import find_spec

from remits_cli import App, Code, poll
from remits_cli.hosting import PluginIndex, ProcessRecord, is_first_party, not_installed
from remits_daemon.api import BACKGROUND_SINCE, Daemon

OWNER_KEY = "platform/owner-key"
KEEP_ALIVE = "platform/keep-alive"
LEAVE_IF_IDLE = signal.SIGUSR1
HANDOVER_SECONDS = 0.25

# What Python, git and uv need to work as they do for the user. No token or cloud credential is among them.
_PASSED_ON = re.compile(
    r"PATH|HOME|USER|LOGNAME|LANG|TZ|TMPDIR|PYTHONPATH|(DY)?LD_LIBRARY_PATH|XDG_CONFIG_HOME"
    r"|SSH_AUTH_SOCK|GIT_SSH(_COMMAND|_VARIANT)?|GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|GIT_EXEC_PATH|GIT_SSL_CAINFO"
    r"|SSL_CERT_(FILE|DIR)|HF_(HOME|ENDPOINT|HUB_\w+)|(?i:(https?|all|no)_proxy)"
    r"|PIP_CERT|(PIP|UV)_(INDEX_URL|CONFIG_FILE)|UV_(DEFAULT_INDEX|INDEX|EXTRA_INDEX_URL|NATIVE_TLS|SYSTEM_CERTS)"
)

Build = Mapping[str, list[int]]
"""For each server half, the numbers of its version and then the time of its newest file."""


def can_serve() -> bool:
    return all(map(find_spec, ("fastapi", "uvicorn", "sqlalchemy", "alembic")))


def daemon_of(app: App) -> Daemon:
    return Daemon(app.home, app.embedded.name)


def ensure_running(app: App) -> ProcessRecord:
    record = app.embedded.find()
    if BACKGROUND_SINCE in app.env and daemon_of(app).was_dismissed(float(app.env[BACKGROUND_SINCE])):
        if record is None:
            raise Code.UNREACHABLE("The embedded platform was stopped.", fix="Run `remits-cli platform start`.")
        return record
    if record and not _gave_way(app, record):
        return record
    if not can_serve():
        raise not_installed("platform", "Starting a platform, with the [server] extra,")
    from remits_platform.contract import FEW_ARENAS  # Most commands find it running, and need none of the contract.

    env = {name: value for name, value in app.env.items() if _PASSED_ON.fullmatch(name)}
    build = json.dumps(installed_build(app.plugins))
    argv = [sys.executable, "-P", "-m", "remits_platform.server", str(app.home.root), build, *_disabled(app.plugins)]
    return daemon_of(app).start(argv, env | FEW_ARENAS)


@lru_cache(maxsize=1)
def installed_build(plugins: PluginIndex) -> Build:
    return {
        name: [*map(int, re.findall(r"\d+", half["version"])[:3]), half["changed"]]
        for name, half in plugins.server_halves.items()
    }


def supersedes(ours: Build, running: Build) -> bool:
    """Whether ours has every half that is running, none of them older, and something more."""
    return ours != running and all(name in ours and ours[name] >= theirs for name, theirs in running.items())


def _disabled(plugins: PluginIndex) -> list[str]:
    """The distributions whose server halves are left out."""
    off = (plugin["distribution"] for plugin in plugins.plugins if plugin["disabled"])
    return sorted(each for each in off if not is_first_party(each))


def _gave_way(app: App, record: ProcessRecord) -> bool:
    """Ask an outdated platform to leave. A busy one stays, and the next command asks again."""
    ours = installed_build(app.plugins)
    switched = ours == record["build"] and _disabled(app.plugins) != record.get("disabled", [])
    if not ((switched or supersedes(ours, record["build"])) and can_serve()):
        return False
    with suppress(ProcessLookupError):
        os.kill(record["pid"], LEAVE_IF_IDLE)
    return any(app.embedded.find() != record for _ in poll(HANDOVER_SECONDS, 0.005))
