"""An account repository on this machine: the nearest folder that holds `account-info.json`."""

import hashlib
import json
import os
import shutil
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeVar, cast

from remits_cli.codes import Code
from remits_cli.errors import RemitsError
from remits_cli.git import Git
from remits_cli.state import FOLDER_NAME, CheckoutState, StateFolder

ACCOUNT_INFO = "account-info.json"
REPOSITORY_INDEX = "account-repos.json"
WRITER = "remits-cli-core"

T = TypeVar("T")


def account_id_in(info: object) -> int | None:
    number = str(info.get("accountId", info.get("id"))) if isinstance(info, dict) else ""
    return int(number) if number.isdecimal() else None


class Checkout:
    def __init__(
        self, root: Path, env: Mapping[str, str], warn: Callable[[str], None], memory: StateFolder | None = None
    ) -> None:
        """`memory` keeps answers between commands. It is the user's folder, which no repository can write."""
        self.root, self._memory = root, memory
        self.git = Git(root, env)
        self.state = CheckoutState(root / FOLDER_NAME, warn, lambda: self._tracked_state)

    @classmethod
    def find(
        cls, folder: Path, env: Mapping[str, str], warn: Callable[[str], None], memory: StateFolder
    ) -> Self | None:
        folder = folder.resolve()
        roots = (root for root in (folder, *folder.parents) if os.path.isfile(root / ACCOUNT_INFO))
        return next((cls(root, env, warn, memory) for root in roots), None)

    @cached_property
    def id(self) -> str:
        """Names this working tree. It is derived, not stored, so that a copied folder gets its own."""
        return hashlib.sha256(os.fsencode(f"{os.uname().nodename}:{self.root}")).hexdigest()[:12]

    @cached_property
    def git_root(self) -> Path | None:
        return next((folder for folder in (self.root, *self.root.parents) if os.path.exists(folder / ".git")), None)

    @cached_property
    def branch(self) -> str | None:
        """None on a detached HEAD, and outside git."""
        ref = self._git_says("HEAD", lambda: self.git.optional("symbolic-ref", "--quiet", "HEAD"))
        return ref and ref.removeprefix("refs/heads/")

    @cached_property
    def origin(self) -> str | None:
        """The URL of the git remote `origin`."""
        return self.git.optional("config", "--get", "remote.origin.url") if self.git_root else None

    @cached_property
    def info(self) -> dict[str, Any]:
        """The `accountId`, `name` and `type` in `account-info.json`, which is large for a large account."""
        return self._remembered(f"{self.root}/{ACCOUNT_INFO}", self._read_info)

    def _read_info(self) -> dict[str, Any]:
        path = self.root / ACCOUNT_INFO
        fix = f"The platform writes this file. Restore it with: git checkout HEAD -- {ACCOUNT_INFO}"
        try:
            info = json.loads(path.read_bytes())
        except (OSError, ValueError, RecursionError) as error:
            raise Code.BAD_ACCOUNT_INFO(f"{path} cannot be read: {error}.", fix=fix) from error
        if (number := account_id_in(info)) is None:
            raise Code.BAD_ACCOUNT_INFO(f"{path} has no numeric accountId.", fix=fix)
        return {"accountId": number, "name": info.get("name"), "type": info.get("type")}

    def register(self, home: StateFolder) -> None:
        """Keep this account's entry in the machine's index current, unless another program wrote it."""
        if self.root.is_relative_to(home.root.resolve()):  # A worker's private clone is nobody's checkout.
            return
        key = str(self.info["accountId"])
        facts = self.info | {"directory": str(self.root), "writtenBy": WRITER}
        now = datetime.now(UTC)

        def outdated(entry: object) -> bool:
            if not isinstance(entry, dict) or entry.get("writtenBy") != WRITER:
                return entry is None
            return entry | facts != entry or str(entry.get("updatedAt")) < (now - timedelta(hours=1)).isoformat()

        if outdated(home.read(REPOSITORY_INDEX).get(key)):
            with home.edit(REPOSITORY_INDEX) as index:
                if outdated(index.get(key)):
                    index[key] = index.get(key, {}) | facts | {"updatedAt": now.isoformat(timespec="milliseconds")}

    def status(self, *args: str) -> list[str]:
        """The records of `git status -z`.

        After a clone or a pull, git reads every file again each time, until a status may save what it found in the
        index. Locking the user's index could fail their own git commands, so it saves that in a copy.
        """
        git = self.git
        with suppress(OSError, RemitsError):
            if copy := self._copy_of_index():
                git = git.with_env(GIT_INDEX_FILE=str(copy), GIT_OPTIONAL_LOCKS="1")
                git.options = ("-c", "core.splitIndex=false", "-c", f"core.hooksPath={os.devnull}")
        return git.records("status", "-z", *args)

    def _copy_of_index(self) -> Path | None:
        index = f"{self._git_folder}/index"
        if not (self._memory and (stamp := _stamp(index))):
            return None
        copy = self._memory.prepare(f"cache/checkouts/{self.id}-{stamp}.index")
        if not copy.exists():
            for older in copy.parent.glob(f"{self.id}-*.index*"):
                older.unlink()
            # git compares the time of the index with those of the files, so that is copied too.
            os.replace(shutil.copy2(index, f"{copy}.{os.urandom(4).hex()}"), copy)
        return copy

    @cached_property
    def _tracked_state(self) -> list[str]:
        return self._git_says("index", lambda: self.git.records("ls-files", "-z", "--", f":(icase){FOLDER_NAME}")) or []

    @cached_property
    def _git_folder(self) -> str:
        """Where HEAD and the index are. In a linked worktree or a submodule, `.git` is a file that says."""
        folder = f"{self.git_root}/.git"
        with suppress(OSError), open(folder, "rb") as file:
            return os.path.join(str(self.git_root), os.fsdecode(file.read()).removeprefix("gitdir: ").rstrip("\r\n"))
        return folder

    def _git_says(self, file: str, ask: Callable[[], T]) -> T | None:
        """git's answer, which rests on this file of `.git`."""
        if self.git_root is None:
            return None
        # With reftable, HEAD is a dummy.
        return (
            ask()
            if os.path.exists(f"{self._git_folder}/reftable")
            else self._remembered(f"{self._git_folder}/{file}", ask)
        )

    def _remembered(self, file: str, ask: Callable[[], T]) -> T:
        """The answer, kept between commands for as long as the file is unchanged."""
        if not (self._memory and (stamp := _stamp(file))):
            return ask()
        name = f"cache/checkouts/{self.id}-{os.path.basename(file)}"
        if (known := self._memory.read_cache(name)).get("stamp") != stamp:
            self._memory.write_cache(name, known := {"stamp": stamp, "answer": ask()})
        return cast(T, known["answer"])


def _stamp(file: str) -> str | None:
    """Names this state of the file. None if it is missing, or could still change and look the same."""
    try:
        facts = os.stat(file)
    except OSError:
        return None
    tick = 0.05 if facts.st_ctime_ns % 1_000_000 else 2
    return f"{facts.st_ino}-{facts.st_size}-{facts.st_ctime_ns}" if time.time() - facts.st_ctime > tick else None
