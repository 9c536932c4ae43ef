"""`python -m remits_platform.server STATE_FOLDER BUILD [DISABLED...]`, as the client starts it."""

import json
import logging
import os
import sys
from logging.handlers import RotatingFileHandler
from pathlib import Path

from remits_cli import RemitsError, StateFolder
from remits_cli.hosting import MAX_LOG_BYTES, prepare
from remits_daemon.api import Daemon


def main(state_folder: str, build: str, *disabled: str) -> None:
    os.umask(0o077)
    prepare()
    home = StateFolder(Path(state_folder), logging.warning)
    daemon = Daemon(home, "platform")
    handler = RotatingFileHandler(daemon.log, maxBytes=MAX_LOG_BYTES, backupCount=1, encoding="utf-8")
    logging.basicConfig(handlers=[handler], format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("remits_platform").setLevel(logging.INFO)
    try:
        with daemon.alone():
            from remits_platform.server.processes.embedded import EmbeddedServer
            from remits_platform.server.store.engine import reachable

            with reachable():
                EmbeddedServer(home, daemon, json.loads(build), disabled).serve_on_loopback()
    except RemitsError as error:
        sys.exit(f"{error.code}: {error.message}")


if __name__ == "__main__":
    main(*sys.argv[1:])
