"""A change as git has it: taken from a checkout, and put back into one."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from remits_cli import App, Checkout, Code, Git
from remits_cli.text import clip, printable
from remits_review.codes import ReviewCode
from remits_review.contract import MOST_BYTES, MOST_FILES, ChangeContent, NewChange
from remits_tickets.contract import ChangedFile, ChangeSummary

STORED = "refs/remits/stored"
"""Below it, a ref marks each commit of which the platform has a copy."""
_OUTGOING = "refs/remits/outgoing"
# A worker can write its clone's settings, and looking at its work is no reason to run its programs.
_NO_PROGRAMS = "-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false"


class Repository:
    """The git repository of an account's checkout. Paths are from its top."""

    def __init__(self, app: App, account_id: int) -> None:
        self.checkout: Checkout = app.require_checkout()
        if self.checkout.git_root is None or self.checkout.info["accountId"] != account_id:
            raise Code.NOT_IN_CHECKOUT(
                f"The ticket's work is in the git repository of account {account_id}, and this is not it."
            )
        self.git = Git(self.checkout.git_root, app.env)
        self.git.options = _NO_PROGRAMS

    def trunk(self) -> str:
        """The name of origin's default branch."""
        if known := self.git.optional("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"):
            return known.removeprefix("refs/remotes/origin/")
        return self._advertised_trunk()

    def fetch_trunk(self) -> tuple[str, str]:
        """Its name and its commit, as origin has them now."""
        name = self._advertised_trunk()
        self.git.run("fetch", "--quiet", "origin", f"+refs/heads/{name}:refs/remotes/origin/{name}")
        return name, self.git.text("rev-parse", f"refs/remotes/origin/{name}")

    def change(self) -> NewChange | None:
        """Its commits since trunk, and a last one for what is uncommitted. The checkout stays as it is."""
        return self._change_up_to(self._with_uncommitted())

    def change_on_a_branch(self) -> NewChange | None:
        """That of the local branch which was last committed to, of those that have one."""
        tips = self.git.text("for-each-ref", "--sort=-committerdate", "--format=%(objectname)", "refs/heads").split()
        return next(filter(None, map(self._change_up_to, tips)), None)

    def _change_up_to(self, head: str) -> NewChange | None:
        git = self.git
        base, tree = git.text("merge-base", f"refs/remotes/origin/{self.trunk()}", head), self._tree_of(head)
        if tree == self._tree_of(base):
            return None
        git.run("update-ref", _OUTGOING, head)
        try:
            bundle = git.run("bundle", "create", "--quiet", "-", _OUTGOING, f"^{base}").stdout
        finally:
            git.run("update-ref", "-d", _OUTGOING)
        patch, files = (
            git.run("diff-tree", "-p", "-M", "--binary", "--full-index", base, head).stdout,
            self._files(base, head),
        )
        if max(len(bundle), len(patch)) > MOST_BYTES or len(files) > MOST_FILES:
            raise ReviewCode.CHANGE_TOO_LARGE(
                f"A change may have {MOST_BYTES >> 20} MiB and {MOST_FILES:,} files.",
                fix="Take large or generated files out of it, and out of its commits.",
            )
        subjects = git.run("log", "-z", "-100", "--format=%s", f"{base}..{head}").stdout.decode(errors="replace")
        return NewChange(
            base=base,
            head=head,
            tree=tree,
            files=files,
            commits=[clip(printable(" ".join(each.split())), 200) or "-" for each in subjects.split("\0")[:-1]][::-1],
            content=ChangeContent.model_construct(bundle=bundle, patch=patch),
        )

    def mark_stored(self, head: str) -> None:
        self.git.run("update-ref", f"{STORED}/{head}", head)

    def receive(self, change: ChangeSummary, content: ChangeContent, trunk: str) -> None:
        """Take in its commits, and refuse unless they make exactly the change that its diff and its files say."""
        git = self.git
        if not git.commit(change.base) or git.optional("merge-base", "--is-ancestor", change.base, trunk) is None:
            raise ReviewCode.CHANGE_ALTERED(
                f"Change {change.number} starts from {change.base[:12]}, which trunk lacks."
            )
        with TemporaryDirectory() as scratch:
            Path(scratch, "bundle").write_bytes(content.bundle)
            git.run("bundle", "unbundle", f"{scratch}/bundle")
            trial = git.with_env(GIT_INDEX_FILE=f"{scratch}/index")
            trial.run("read-tree", change.base)
            trial.run("apply", "--cached", "--whitespace=nowarn", stdin=content.patch, accept=(0, 1, 128))
            shown = trial.text("write-tree"), [each.path for each in change.files]
        if shown != (self._tree_of(change.head), [each.path for each in self._files(change.base, change.head)]):
            raise ReviewCode.CHANGE_ALTERED(f"The commits of change {change.number} are not what its diff shows.")
        self.mark_stored(change.head)

    def has(self, commit: str) -> bool:
        """Whether HEAD has it among its ancestors."""
        return not self.git.run("merge-base", "--is-ancestor", commit, "HEAD", accept=(0, 1, 128)).returncode

    def merge(self, commit: str, message: str) -> list[str]:
        """Returns the files that conflict. They are committed with their markers, so that more merges can follow."""
        git, quietly = self._committer, ("--quiet", "--no-gpg-sign", "-m", message)
        merged = git.run("-c", "rerere.enabled=false", "merge", "--ff", *quietly, commit, accept=(0, 1))
        conflicts = git.records("diff", "-z", "--name-only", "--diff-filter=U") if merged.returncode else []
        if merged.returncode and not conflicts:
            raise Code.GIT_FAILED(f"git merge failed: {merged.stderr.decode(errors='replace').strip()}")
        if conflicts:
            git.run("commit", "--all", *quietly)
        return conflicts

    def as_one_commit(self, change: ChangeSummary) -> str:
        return self._commit(self._tree_of(change.head), [change.base], "The whole change")

    @contextmanager
    def worktree(self, app: App, commit: str) -> Iterator[Path]:
        """The top of a working tree of its own. It has the repository's identity, signing key and credentials."""
        name = f"landings/{self.checkout.id}"
        with app.home.lock(name):
            folder = app.home.prepare(f"{name}/{os.urandom(4).hex()}")
            for left in folder.parent.iterdir():  # By a landing that was killed.
                self._remove(left)
            try:
                self.git.run("worktree", "add", "--quiet", "--detach", str(folder), commit)
                yield folder
            finally:
                self._remove(folder)

    def _remove(self, worktree: Path) -> None:
        shutil.rmtree(worktree, ignore_errors=True)
        self.git.run("worktree", "remove", "--force", "--force", str(worktree), accept=(0, 128))

    def _advertised_trunk(self) -> str:
        said = self.git.text("ls-remote", "--symref", "origin", "HEAD")
        if not said.startswith("ref: refs/heads/"):
            raise Code.GIT_FAILED("The default branch of origin has no commit, so there is no trunk.")
        return said.partition("\t")[0].removeprefix("ref: refs/heads/")

    def _with_uncommitted(self) -> str:
        head = self.git.text("rev-parse", "HEAD")
        with TemporaryDirectory() as scratch:
            with suppress(FileNotFoundError):
                shutil.copy2(f"{self.checkout.git_folder}/index", scratch)
            git = self.git.with_env(GIT_INDEX_FILE=f"{scratch}/index")
            git.run("add", "--all", "--", ".", ":(exclude,glob)**/__pycache__/**")
            tree = git.text("write-tree")
        parents = [head, *filter(None, [self.git.commit("MERGE_HEAD")])]
        return (
            head
            if tree == self._tree_of(head) and len(parents) == 1
            else self._commit(tree, parents, "Uncommitted work")
        )

    def _commit(self, tree: str, parents: list[str], message: str) -> str:
        return self._committer.text(
            "commit-tree", "--no-gpg-sign", *(f"-p{each}" for each in parents), "-m", message, tree
        )

    @cached_property
    def _committer(self) -> Git:
        """With a made-up identity, where git has none."""
        if not self.git.run("var", "GIT_COMMITTER_IDENT", accept=(0, 128)).returncode:
            return self.git
        nobody = {"NAME": "remits-cli", "EMAIL": "remits-cli@localhost"}
        return self.git.with_env(
            **{f"GIT_{role}_{part}": nobody[part] for role in ("AUTHOR", "COMMITTER") for part in nobody}
        )

    def _tree_of(self, commit: str) -> str:
        return self.git.text("rev-parse", f"{commit}^{{tree}}")

    def _files(self, base: str, head: str) -> list[ChangedFile]:
        listed = self.git.run("diff-tree", "-r", "-z", "--numstat", base, head).stdout.decode(errors="replace")
        rows = (each.split("\t", 2) for each in listed.split("\0")[:-1])
        return [
            ChangedFile(path=path) if added == "-" else ChangedFile(path=path, added=int(added), removed=int(removed))
            for added, removed, path in rows
        ]
