"""State folders. Every write is locked, atomic and private to the user; logs are bounded."""

import fcntl
import json
import os
import re
import time
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import accumulate
from pathlib import Path
from typing import Any

from remits_cli.envelope.codes import Code
from remits_cli.envelope.errors import RemitsError

FOLDER_NAME = ".remits-cli"
MAX_LOG_BYTES = 1 << 20
"""The size at which a log file is rotated."""


def home_folder(env: Mapping[str, str], cwd: Path) -> Path:
    """The user's state folder."""
    if chosen := env.get("REMITS_HOME"):
        return cwd / chosen
    return Path(env.get("HOME") or Path.home()) / FOLDER_NAME


def actor_folder(actor: str) -> str:
    """One folder per actor, also where the file system ignores letter case."""
    plain = re.sub(r"^\.|[^a-z0-9._@-]", "_", actor.lower())[:80]
    return f"actors/{plain}" if plain == actor else f"actors/{plain}+{zlib.crc32(actor.encode()):08x}"


def private(path: str, flags: int) -> int:
    """An `opener` for files that only the user may read, and that are never reached through a symlink."""
    return os.open(path, flags | os.O_NOFOLLOW, 0o600)


class StateFolder:
    """Files under one folder, by relative name. JSON files hold an object; edits keep keys they do not know."""

    def __init__(self, root: Path, warn: Callable[[str], None]) -> None:
        self.root = root
        self._warn = warn

    def owns(self, name: str) -> bool:
        """Whether the file is ours to obey and to write."""
        return True

    def read_text(self, name: str) -> str | None:
        if not self.owns(name):
            return None
        try:
            with open(f"{self.root}/{name}", "rb", buffering=0) as file:
                return file.read().decode("utf-8-sig", "replace")
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise self._unavailable("read", name, error) from error

    def read_cache(self, name: str) -> dict[str, Any]:
        """What `write_cache` left. Nothing is lost with it, so one that is damaged or unreadable is just empty."""
        with suppress(RemitsError):
            return self._parse(name) or {}
        return {}

    def write_cache(self, name: str, data: Mapping[str, object]) -> None:
        with suppress(RemitsError):
            self.write_text(name, json.dumps(data), durable=False)

    def read(self, name: str) -> dict[str, Any]:
        """The file's object, or an empty one. A damaged file is set aside."""
        data = self._parse(name)
        if data is None:
            with self.lock(name):
                return self._recover(name)
        return data

    @contextmanager
    def edit(self, name: str) -> Iterator[dict[str, Any]]:
        """Change the file's object in place, with other processes kept out."""
        with self.lock(name):
            data = self._recover(name)
            yield data
            self.write_text(name, json.dumps(data, indent=2) + "\n")

    def write_text(self, name: str, text: str, *, durable: bool = True) -> None:
        """What is not `durable` may be empty after a power cut, which suits a cache."""
        with self._coded("write", name):
            path = self.prepare(name)
            draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
            try:
                with open(draft, "x", encoding="utf-8", opener=private) as file:
                    file.write(text)
                    file.flush()
                    if durable:
                        os.fsync(file.fileno())
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)

    def require_writable(self) -> None:
        self.write_text("cache/writable", "An empty file would fit on a full disk.")

    def append(self, name: str, line: str) -> None:
        """Add a line to a log. A full log moves to `NAME.1`, replacing the one before."""
        with self._coded("write", name), open(self.prepare(name), "ab", buffering=0, opener=private) as log:
            log.write(f"{line}\n".encode())
            if log.tell() > MAX_LOG_BYTES:
                with self.lock(name), suppress(FileNotFoundError):
                    if os.path.samestat(os.fstat(log.fileno()), (self.root / name).stat()):
                        (self.root / name).replace(self.root / f"{name}.1")

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Keep out every other thread and process that asks for this name."""
        with self._coded("lock", name):
            file = open(self.prepare(f"locks/{name.replace('/', '-')}.lock"), "ab", opener=private)  # noqa: SIM115
        with file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield

    def prepare(self, name: str) -> Path:
        """The path of a file about to be written, with its folders made."""
        if not self.owns(name):
            raise Code.STATE_UNAVAILABLE(
                f"{self.root / name} came with the repository, so it is not written.",
                fix=f"Delete it, and untrack it with: git rm -r --cached {FOLDER_NAME}",
            )
        path = self.root / name
        if not os.path.isdir(os.path.dirname(path)):
            self.root.mkdir(0o700, parents=True, exist_ok=True)
            for folder in reversed(Path(name).parents[:-1]):
                (self.root / folder).mkdir(0o700, exist_ok=True)
        return path

    def _parse(self, name: str) -> dict[str, Any] | None:
        text = self.read_text(name)
        with suppress(ValueError, RecursionError):
            data = {} if text is None else json.loads(text)
            return data if isinstance(data, dict) else None
        return None

    def _recover(self, name: str) -> dict[str, Any]:
        if (data := self._parse(name)) is not None:
            return data
        aside = self.root / f"{name}.damaged-{time.time_ns()}"
        with self._coded("set aside", name):
            (self.root / name).rename(aside)
        self._warn(f"{name} was not a JSON object, and was set aside as {aside}.")
        return {}

    @contextmanager
    def _coded(self, verb: str, name: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise self._unavailable(verb, name, error) from error

    def _unavailable(self, verb: str, name: str, error: OSError) -> RemitsError:
        fix = "Free some space or mend the folder's permissions; REMITS_HOME moves the global folder."
        return Code.STATE_UNAVAILABLE(f"Could not {verb} {self.root / name}: {error.strerror}.", fix=fix)


class CheckoutState(StateFolder):
    """`./.remits-cli/`. What git tracks there, or is a symlink, came with the repository and is not obeyed."""

    def __init__(self, root: Path, warn: Callable[[str], None], tracked: Callable[[], Collection[str]]) -> None:
        super().__init__(root, warn)
        self._checkout, self.tracked = str(root.parent), tracked

    def owns(self, name: str) -> bool:
        steps = list(accumulate(f"{FOLDER_NAME}/{name}".split("/"), "{}/{}".format))
        if any(os.path.islink(f"{self._checkout}/{step}") for step in steps):
            return False
        if not os.path.exists(f"{self.root}/{name}"):
            return True
        return {path.casefold() for path in self.tracked()}.isdisjoint(step.casefold() for step in steps)

    def prepare(self, name: str) -> Path:
        path = super().prepare(name)
        with suppress(FileExistsError), open(self.root / ".gitignore", "x", opener=private) as ignore:
            ignore.write("*\n")
        return path


def stamps(paths: Iterable[str]) -> dict[str, int]:
    found = {}
    for path in paths:
        try:
            found[path] = os.stat(path).st_mtime_ns
        except OSError:
            continue
    return found
