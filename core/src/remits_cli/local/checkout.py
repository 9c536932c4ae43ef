"""An account repository on this machine: the nearest folder that holds `account-info.json`."""

import hashlib
import json
import os
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeVar, cast

from remits_cli.envelope.codes import Code
from remits_cli.local.git import Git
from remits_cli.local.state import FOLDER_NAME, CheckoutState, StateFolder

ACCOUNT_INFO = "account-info.json"
"""The file that makes a folder an account's repository."""
REPOSITORY_INDEX = "account-repos.json"
"""The state file that says where each account's repository is."""
WRITER = "remits-cli-core"
"""Marks our entries in state files that the npm CLI shares."""

T = TypeVar("T")


def account_id_in(info: object) -> int | None:
    """The account that the content of an `account-info.json` names."""
    number = str(info.get("accountId", info.get("id"))) if isinstance(info, dict) else ""
    return int(number) if number.isdecimal() else None


class Checkout:
    """An account's repository on this machine. Commands have theirs as `app.checkout`."""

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

    @property
    def subfolder(self) -> str:
        """Where it is within its git repository. Empty at the top."""
        return "/".join(self.root.relative_to(self.git_root or self.root).parts)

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
        """The `accountId`, `accountUid`, `name` and `type` in `account-info.json`, which may be large."""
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
        return {"accountId": number} | {key: info.get(key) for key in ("accountUid", "name", "type")}

    @cached_property
    def _tracked_state(self) -> list[str]:
        return self._git_says("index", lambda: self.git.records("ls-files", "-z", "--", f":(icase){FOLDER_NAME}")) or []

    @cached_property
    def git_folder(self) -> str:
        """Where HEAD and the index are. In a linked worktree or a submodule, `.git` is a file that says."""
        folder = f"{self.git_root}/.git"
        with suppress(OSError), open(folder, "rb") as file:
            return os.path.join(str(self.git_root), os.fsdecode(file.read()).removeprefix("gitdir: ").rstrip("\r\n"))
        return folder

    def _git_says(self, file: str, ask: Callable[[], T]) -> T | None:
        """git's answer, which rests on this file of `.git`."""
        if self.git_root is None:
            return None
        has_reftable = os.path.exists(f"{self.git_folder}/reftable")  # Then HEAD is a dummy.
        return ask() if has_reftable else self._remembered(f"{self.git_folder}/{file}", ask)

    def _remembered(self, file: str, ask: Callable[[], T]) -> T:
        """The answer, kept between commands for as long as the file is unchanged."""
        if not (self._memory and (stamp := stamp_of(file))):
            return ask()
        name = f"cache/checkouts/{self.id}-{os.path.basename(file)}"
        if (known := self._memory.read_cache(name)).get("stamp") != stamp:
            self._memory.write_cache(name, known := {"stamp": stamp, "answer": ask()})
        return cast(T, known["answer"])


def stamp_of(file: str) -> str | None:
    """Names this state of the file. None if it is missing, or could still change and look the same."""
    try:
        facts = os.stat(file)
    except OSError:
        return None
    tick = 0.05 if facts.st_ctime_ns % 1_000_000 else 2
    return f"{facts.st_ino}-{facts.st_size}-{facts.st_ctime_ns}" if time.time() - facts.st_ctime > tick else None
