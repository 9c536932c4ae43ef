"""The platform's copy of an account's git remote. It is a cache: deleting it loses nothing."""

import logging
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from remits_cli import ACCOUNT_INFO, Git, Redactor, RemitsError, StateFolder
from remits_components.account_info import parse
from remits_components.codes import ComponentCode
from remits_components.contract import Problem
from remits_components.contract.landing import GitCredential
from remits_components.git import contents
from remits_components.history import KEPT_COMMITS
from remits_components.layout import FOLDER, MAX_FILE_BYTES, README, Layout, digest, normalize
from remits_components.server.source.installed import layout_of
from remits_components.trailers import trailers_in
from remits_platform.server.accounts import Account
from remits_platform.server.hooks import Platform
from remits_platform.server.routing import require_allowed_remote

PLAIN_FILE, SYMLINK = "100644", "120000"
_GIVEN_CREDENTIAL = r"""!f() { printf 'username=%s\npassword=%s\n' "$GIVEN_USERNAME" "$GIVEN_PASSWORD"; }; f"""
_WANTS_CREDENTIAL = re.compile(r"could not read (Username|Password)|Authentication failed")
_FIXES = (
    ("Host key verification failed", "On the platform's machines, add the git host to ~/.ssh/known_hosts."),
    (r"Permission denied \(publickey", "On the git host, let the ssh key of the platform's user read and push."),
    (_WANTS_CREDENTIAL.pattern, "On the platform's machines, give git a credential helper with a token for that host."),
    ("certificate", "On the platform's machines, make git trust that host's certificate, as with GIT_SSL_CAINFO."),
)


class GitFile(NamedTuple):
    mode: str
    object_id: str


@dataclass
class Snapshot:
    """The component files of one commit."""

    digests: dict[str, str] = field(default_factory=dict)
    texts: dict[str, str] = field(default_factory=dict)
    objects: dict[str, GitFile] = field(default_factory=dict)
    unreadable: list[Problem] = field(default_factory=list)
    strays: list[str] = field(default_factory=list)
    account_info: dict[str, Any] = field(default_factory=dict)

    def put(self, path: str, text: str) -> None:
        self.digests[path] = digest(text)
        self.texts[self.digests[path]] = text


class Mirror:
    """Its paths are relative to the account's folder in the repository."""

    def __init__(self, git: Git, remote: str, folder: str, layout: Layout) -> None:
        self.git, self.remote, self.folder, self.layout = git, remote, folder, layout
        self._prefix = f"{folder}/" if folder else ""
        self._may_ask = False

    def sign_in(self, credential: GitCredential | None, *, may_ask: bool) -> None:
        """With `may_ask`, a remote that wants a credential raises `REMOTE_NEEDS_CREDENTIAL`."""
        self._may_ask = may_ask and self.remote.startswith(("http://", "https://"))
        if credential:
            url = urlsplit(self.remote)
            host = f"{url.scheme}://{url.netloc.rpartition('@')[2]}"
            self.git = self.git.with_env(GIVEN_USERNAME=credential.username, GIVEN_PASSWORD=credential.password)
            self.git.options = "-c", "credential.helper=", "-c", f"credential.{host}.helper={_GIVEN_CREDENTIAL}"

    @contextmanager
    def fetching(self) -> Iterator[str]:
        """Gives the name of the remote's default branch. By the end of the block, it has caught up with the remote."""
        # Tidying is left to a chore.
        fetch = "fetch", "-q", "--prune", "--no-tags", "--no-auto-gc", "--", self.remote, "+refs/heads/*:refs/heads/*"
        with ThreadPoolExecutor(1) as meanwhile:
            fetched = meanwhile.submit(self.git.run, *fetch)
            yield self._default_branch()
        if fetched.exception():
            # The remote answers, so the fault is likely here: a lock or half an object, from a git that was killed.
            self.start_over()
            self.git.run(*fetch)

    def _default_branch(self) -> str:
        try:
            advertised = self.git.text("ls-remote", "--symref", "--", self.remote, "HEAD")
        except RemitsError as error:
            self._ask_for_credential(error.message)
            error.fix = error.fix or next((fix for sign, fix in _FIXES if re.search(sign, error.message)), None)
            raise
        if not advertised.startswith("ref: refs/heads/"):
            raise ComponentCode.NO_REPOSITORY(
                f"The default branch of {Redactor().text(self.remote)} has no commit, so there is no trunk.",
                fix="Push to it, or point the remote's HEAD at the branch that you use as trunk.",
            )
        return advertised.partition("\t")[0].removeprefix("ref: refs/heads/")

    def start_over(self) -> None:
        shutil.rmtree(self.git.folder, ignore_errors=True)
        self.git.folder.mkdir(0o700, exist_ok=True)
        self.git.run("init", "--quiet", "--bare", "--template=")

    def tip(self, branch: str) -> str | None:
        # Not rev-parse, which would take `main~1` for a branch.
        done = self.git.run("show-ref", "--verify", "--hash", f"refs/heads/{branch}", accept=(0, 1, 128))
        return done.stdout.decode().strip() or None

    def read(self, commit: str | None) -> Snapshot:
        snapshot, readable = Snapshot(), {}
        ours = (f":(literal){self._prefix}{name}" for name in (FOLDER, README, ACCOUNT_INFO))
        for record in self.git.records("ls-tree", "-r", "-l", "-z", commit, "--", *ours) if commit else ():
            facts, _, path = record.partition(f"\t{self._prefix}")
            mode, kind, object_id, size = facts.split()
            snapshot.objects[path] = GitFile(mode, object_id)
            if path == ACCOUNT_INFO:
                continue
            if self.layout.place_of(path) is None:
                snapshot.strays += [os.fsencode(path).decode(errors="replace")] if self.layout.is_stray(path) else []
            elif mode == SYMLINK or kind != "blob" or int(size) > MAX_FILE_BYTES:
                snapshot.unreadable.append(
                    Problem(path=path, message=f"it is not a plain file of {MAX_FILE_BYTES >> 20} MiB at most")
                )
            else:
                readable[path] = object_id
        if commit:
            self._read_texts(snapshot, readable)
        return snapshot

    def _read_texts(self, snapshot: Snapshot, files: Mapping[str, str]) -> None:
        """Only those that the last read lacked. Most of one commit's files are the next one's."""
        known, info = _last_read(self.git.folder), snapshot.objects.get(ACCOUNT_INFO)
        wanted = [*{*files.values()}.difference(known), *([info.object_id] if info else [])]
        read = dict(zip(wanted, contents(self.git, wanted), strict=True))
        snapshot.account_info = parse(read[info.object_id] if info else None)
        for path, object_id in files.items():
            try:
                if object_id not in known:
                    known[object_id] = digest(text := normalize(read[object_id] or b"")), text
            except ValueError as error:
                snapshot.unreadable.append(Problem(path=path, message=str(error)))
            else:
                snapshot.digests[path], text = known[object_id]
                snapshot.texts[snapshot.digests[path]] = text
        for object_id in known.keys() - files.values():
            del known[object_id]

    def commit(self, parent: str, changes: Mapping[str, GitFile | str | None], message: str, author: str) -> str:
        """A child of `parent` in which each path has the given file or text, or is gone."""
        lines = []
        for path, change in changes.items():
            if isinstance(change, str):
                file = GitFile(PLAIN_FILE, self.git.text("hash-object", "-w", "--stdin", stdin=change.encode()))
            else:
                file = change or GitFile("0", "0" * len(parent))
            lines.append(f"{file.mode} {file.object_id}\t{self._prefix}{path}\0")
        with tempfile.TemporaryDirectory() as scratch:
            git = self.git.with_env(
                GIT_INDEX_FILE=f"{scratch}/index",
                GIT_AUTHOR_NAME="remits-cli platform",
                GIT_AUTHOR_EMAIL=author,
                GIT_COMMITTER_NAME="remits-cli platform",
                GIT_COMMITTER_EMAIL=author,
            )
            git.run("read-tree", parent)
            git.run("update-index", "-z", "--index-info", stdin=os.fsencode("".join(lines)))
            return git.text("commit-tree", "--no-gpg-sign", "-p", parent, "-m", message, git.text("write-tree"))

    def push(self, branch: str, commit: str, *, onto: str) -> str | None:
        """Move the remote's branch from `onto` to `commit`. Returns what the remote said, if it does not allow that."""
        ref = f"refs/heads/{branch}"
        lease = f"--force-with-lease={ref}:{onto}"
        done = self.git.run(
            "push", "--quiet", "--no-verify", lease, "--", self.remote, f"{commit}:{ref}", accept=(0, 1, 128)
        )
        if not done.returncode:
            return None
        self._ask_for_credential(said := Redactor().text(done.stderr.decode(errors="replace").strip()))
        with self.fetching():
            pass
        if self.tip(branch) not in (onto, commit):
            raise ComponentCode.SYNC_MOVED(f"Somebody pushed to {branch} during the sync.", fix="Sync again.")
        return None if self.tip(branch) == commit else said or "The push failed."

    def trailers(self, since: str | None, tip: str) -> dict[str, list[str]]:
        """Of the commits up to `tip`. Where `since` is not known, of that one alone."""
        if since == tip:
            return {}
        done = since and self.git.run("log", "--format=%B", f"-{KEPT_COMMITS}", f"{since}..{tip}", accept=(0, 128))
        if not done or done.returncode:
            done = self.git.run("log", "--format=%B", "-1", tip)
        return trailers_in(done.stdout.decode(errors="replace"))

    def subject(self, commit: str) -> str:
        return self.git.run("log", "-1", "--format=%s", commit).stdout.decode(errors="replace").strip()[:200]

    def _ask_for_credential(self, said: str) -> None:
        if self._may_ask and _WANTS_CREDENTIAL.search(said):
            url = Redactor().text(self.remote)
            raise ComponentCode.REMOTE_NEEDS_CREDENTIAL(f"{url} wants a user name and a password.", result=url)


@lru_cache(maxsize=4)
def _last_read(mirror: Path) -> dict[str, tuple[str, str]]:
    """By object id, the digest and the text. It is changed only under the mirror's lock."""
    return {}


@contextmanager
def open_mirror(platform: Platform, account_id: int, remote: str, subfolder: str) -> Iterator[Mirror]:
    """One landing at a time uses an account's mirror, whichever replica it is on."""
    require_allowed_remote(platform, remote)
    mirrors, name = StateFolder(platform.folder / "mirrors", logging.warning), f"{account_id}.git"
    with mirrors.lock(name), platform.database.alone(f"landing:{account_id}"):
        folder = mirrors.prepare(f"{name}/HEAD").parent
        git = _git_in(folder)
        if platform.team:  # A redirect could lead to a host that is not allowed.
            git = git.with_env(GIT_CONFIG_PARAMETERS="'http.followRedirects=false'")
        mirror = Mirror(git, remote, subfolder, layout_of(platform))
        if not (folder / "objects").exists():
            mirror.start_over()
        yield mirror


def _git_in(folder: Path) -> Git:
    return Git(folder, os.environ).with_env(GIT_DIR=str(folder), GIT_ALLOW_PROTOCOL="file:git:http:https:ssh")


def tidy(platform: Platform) -> None:
    """Each replica has mirrors of its own."""
    remove_orphans(platform)
    for folder in (platform.folder / "mirrors").glob("*.git"):
        with StateFolder(folder.parent, logging.warning).lock(folder.name), suppress(RemitsError):
            _git_in(folder).run("-c", "gc.autoDetach=false", "gc", "--auto", "--quiet")


def remove_orphans(platform: Platform) -> None:
    """The mirrors of deleted accounts."""
    for folder in (platform.folder / "mirrors").glob("*.git"):
        with platform.database.read() as db:
            is_orphan = folder.stem.isdecimal() and db.get(Account, int(folder.stem)) is None
        if is_orphan:
            with StateFolder(folder.parent, logging.warning).lock(folder.name):
                shutil.rmtree(folder, ignore_errors=True)
