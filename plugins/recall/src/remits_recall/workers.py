"""What recall must know of the agents plugin's workers, which need not be installed."""

import re
import zlib
from pathlib import Path
from typing import NamedTuple

from remits_cli import EMBEDDED, App
from remits_recall.codes import RecallCode


class WorkerClone(NamedTuple):
    platform: str
    ticket_id: int


def clone_at(app: App, folder: str) -> WorkerClone | None:
    """By its name alone, since a transcript outlasts the folder that it was made in."""
    workers = "|".join(re.escape(str(each / "workers")) for each in (app.home.root, Path(app.home.root).resolve()))
    found = re.match(rf"(?:{workers})/(\w+)-ticket-(\d{{1,9}})/clone(/|$)", folder)
    return WorkerClone(found[1], int(found[2])) if found else None


def platform_mark(app: App) -> str:
    """How the name of a worker's folder stands for the world's platform. Ask after a request to that."""
    if app.world.host == EMBEDDED:
        return str(app.embedded.last_seen()["id"][:8])
    return f"{zlib.crc32(str(app.world.base_url).encode()):08x}"


def require_not_worker(app: App, deed: str) -> None:
    """Its agent may run our commands unasked, and they must not read for it what it could not read itself."""
    if "REMITS_RUN_ID" in app.env:
        raise RecallCode.NOT_FOR_WORKERS(f"A worker may not {deed}.")
