"""The roles and the standing instructions that an account's trunk has."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Self

from remits_agents.codes import AgentCode
from remits_agents.roles.files import WorkerRole, parse_role, text_of
from remits_cli import App, Git, NextAction
from remits_tickets.api import did_you_mean, plain_name

FOLDER, STANDING = "roles", "WORKERS.md"
BUILT_IN = "built in"
_FETCHED = "refs/remits/trunk"


class TrunkRoles:
    """The roles at one commit of an account's repository, and those that are built in."""

    def __init__(self, git: Git, commit: str) -> None:
        """`git` is in the account's folder."""
        self._git = git
        listed = (each.split(None, 3) for each in git.records("ls-tree", "-z", commit, "--", f"{FOLDER}/", STANDING))
        self._blobs = {path: blob for mode, _, blob, path in listed if mode.startswith("100")}
        own = (path for path in map(PurePosixPath, self._blobs) if path.parent.name and path.suffix.lower() == ".md")
        self._sources = {each.stem: BUILT_IN for each in sorted(Path(__file__).parent.glob("*.md"))}
        self._sources |= {plain_name(path.stem): str(path) for path in own if path.stem.lower() != "readme"}

    @classmethod
    def fetched(cls, app: App) -> Self:
        """As the origin of this checkout has them now."""
        git = Git((checkout := app.require_checkout()).root, app.env)
        if checkout.origin:
            git.run("fetch", "--quiet", "--no-write-fetch-head", "origin", f"+HEAD:{_FETCHED}")
        return cls(git, _FETCHED if checkout.origin else "HEAD")

    def __iter__(self) -> Iterator[str]:
        return iter(self._sources)

    @property
    def standing_instructions(self) -> str | None:
        """What every worker of the account is told."""
        return text_of(self._read(STANDING), STANDING).strip() if STANDING in self._blobs else None

    def get(self, typed: str) -> WorkerRole:
        """An unknown name is refused, with those that are near it."""
        if (source := self._sources.get(name := plain_name(typed))) is None:
            raise AgentCode.ROLE_NOT_FOUND(
                f"Trunk has no role {typed!r}. {did_you_mean(name, self._sources)}",
                NextAction.of("See the roles", "agent", "roles"),
                fix=f"A role of your own counts once {FOLDER}/NAME.md is pushed to trunk.",
            )
        content = Path(__file__).with_name(f"{name}.md").read_bytes() if source == BUILT_IN else self._read(source)
        return parse_role(name, source, content)

    def _read(self, path: str) -> bytes:
        return self._git.run("cat-file", "blob", self._blobs[path]).stdout
