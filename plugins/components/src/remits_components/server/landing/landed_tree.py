"""The files of a landed commit that are no components, such as its Markdown."""

import os
from collections.abc import Iterator, Sequence

from sqlalchemy import select

from remits_cli import Git
from remits_components.git import contents
from remits_components.layout import FOLDER, MAX_FILE_BYTES
from remits_components.server.landing.mirror import SYMLINK
from remits_components.server.tables import TRUNK, Head
from remits_platform.server.accounts import Account
from remits_platform.server.database import Transaction, remembered
from remits_platform.server.hooks import Platform


@remembered
def trunk_commit(db: Transaction, account_id: int) -> str | None:
    """The commit at which the account's trunk was last synced."""
    return db.scalar(select(Head.commit).filter_by(account_id=account_id, branch=TRUNK))


class LandedTree:
    """A commit in this process's mirror of the remote. It fetches nothing and takes no lock, so no landing waits."""

    def __init__(self, platform: Platform, account: Account, commit: str) -> None:
        mirror = platform.folder / "mirrors" / f"{account.id}.git"
        self._git = Git(mirror, os.environ).with_env(GIT_DIR=str(mirror))
        self.commit, self._tree = commit, f"{commit}:{account.folder}"

    @property
    def is_here(self) -> bool:
        """On a team platform, only the process that made a landing is sure to have its commit."""
        return (self._git.folder / "objects").exists() and bool(self._git.commit(self.commit))

    def files(self, suffixes: tuple[str, ...]) -> dict[str, str | None]:
        """By path in the account's folder, the ids of the plain files. One that is too large to read has None."""
        found = {}
        for record in self._git.records("ls-tree", "-r", "-l", "-z", self._tree):
            facts, _, path = record.partition("\t")
            mode, kind, object_id, size = facts.split()
            is_wanted = path.lower().endswith(suffixes) and not path.startswith(f"{FOLDER}/")
            if is_wanted and kind == "blob" and mode != SYMLINK:
                found[os.fsencode(path).decode(errors="replace")] = object_id if int(size) <= MAX_FILE_BYTES else None
        return found

    def read(self, object_ids: Sequence[str]) -> Iterator[bytes | None]:
        return contents(self._git, object_ids)
