import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from remits_cli import ACCOUNT_INFO, EMBEDDED, App, Checkout, Code, Effect, Model, Source, command
from remits_cli.options import BASE_URL
from remits_starter.accounts import Setup
from remits_starter.codes import StarterCode
from remits_starter.project_files import write_project_files

_IN_A_NEW_REPOSITORY = re.compile(r"\.git|\.gitignore|\.gitattributes|(README|LICEN[CS]E)(\.\w+)?", re.I)
"""What git hosts offer to put there."""


class Initialized(Model):
    account_id: int
    directory: str
    base_url: str | None
    origin: str | None
    adopted: bool = False
    within: str | None = None
    """The larger git repository that it is a folder of."""
    parent_account_id: int | None = None
    client_account_ids: list[int] = []
    variant_branch: str | None = None
    project_files: list[str] = []
    """Those that it wrote for coding agents, type checkers and CI."""


def render(result: Initialized) -> Iterator[str]:
    verb = "Adopted" if result.adopted else "Created"
    yield f"{verb} account {result.account_id} on {result.base_url}, in {result.directory}"
    if result.within:
        yield f"It is part of the git repository {result.within}, in which nothing has been committed."
    if result.client_account_ids:
        subscriber, sibling = result.client_account_ids
        yield f"Its clients are {subscriber}, which subscribes to the variant {result.variant_branch}, and {sibling}."
    if result.project_files:
        yield f"For coding agents, type checkers and CI it wrote {', '.join(result.project_files)}."
    yield f"Go there with: cd {shlex.quote(result.directory)}"


@command(
    effect=Effect.PROD_WRITE,
    local=True,
    world=[BASE_URL],
    render=render,
    attended=True,
    terminal=True,
    examples=[
        "acme",
        "acme --empty",
        "acme --base-url https://remits.example.com --repository git@git.example.com:team/acme.git",
    ],
)
@click.argument("directory", default=".")
@click.option(
    "--repository", metavar="URL", help="Clone this repository into DIRECTORY first. A team's account needs one."
)
@click.option("--empty", is_flag=True, help="Only the account and its repository, without the sample.")
@click.option(
    "--language",
    type=click.Choice(["python", "groovy"], False),
    help="The language of the sample's components (default: python).",
)
@click.option("--nested", is_flag=True, help="Inside a git repository, make a repository of its own all the same.")
@click.option(
    "--project-files",
    is_flag=True,
    help="In an existing account repository too, write the project files that it lacks.",
)
def init(
    app: App,
    directory: str,
    repository: str | None,
    empty: bool,
    nested: bool,
    project_files: bool,
    language: str | None,
) -> Initialized:
    """Make DIRECTORY the repository of a new account, with sample components synced and a session.

    Its `origin` is a bare repository in the state folder. With --repository, or in a clone of a new repository, the
    first commits are pushed there instead. On a team's platform, it first signs you in.

    If DIRECTORY is an account repository already, the platform adopts that account and its components, and nothing is
    written to its remote. Inside another git repository, and unless that ignores it, DIRECTORY becomes an account of
    that repository.

    A new account also gets project files: AGENTS.md, settings for mypy and Pyright, and a GitHub workflow.
    """
    folder = (app.cwd / directory).resolve()
    if language and (empty or (folder / ACCOUNT_INFO).is_file()):
        raise Code.USAGE("--language chooses the sample's, and no sample is written here.")
    named = app.claim.sources.get("host") in (Source.FLAG, Source.ENVIRONMENT)
    setup = Setup(app, folder, str(app.claim.host) if named else EMBEDDED)
    sample: dict[str, Any] = {"empty": empty, "language": language or "python"}
    if repository and _files_in(folder):
        raise StarterCode.FOLDER_IN_USE(f"{folder} is not empty.", fix="Name a new folder to clone into.")
    setup.sign_in()
    with _restored_on_failure(folder):
        if repository:
            setup.clone(repository)
        checkout, registered = Checkout(folder, app.env, app.warn), None
        if (folder / ACCOUNT_INFO).is_file():
            facts = setup.adopt(checkout)
            written = write_project_files(folder, checkout.git_root or folder) if project_files else []
            facts["project_files"] = written
        elif _is_a_new_clone(checkout):
            registered = setup.register(checkout, empty=empty)
        elif _files_in(folder):
            raise StarterCode.FOLDER_IN_USE(
                f"{app.redactor.text(repository or str(folder))} is not empty, and has no {ACCOUNT_INFO}.",
                fix="Name a new folder, as in `remits-cli init acme`. It may lie within a clone of a repository.",
            )
        elif not nested and _is_in_a_repository(checkout):
            facts = setup.join(checkout, **sample)
        else:
            facts = setup.create(folder.name[:100], **sample)
    if registered:
        facts = setup.publish(checkout, registered, **sample)
    app.complete_world(
        {"baseUrl": setup.base_url, "repoAccountId": facts["account_id"], "executionAccountId": facts["account_id"]}
    )
    if empty and not facts.get("adopted"):
        app.suggest("Then write a first Action", "components", "new", "action", "Say Hello")
    else:
        app.suggest("Then run its tests", "test", "run")
    if facts.get("within") and facts["origin"]:
        app.suggest("Commit it, and make it live", "components", "commit", "--yes")
    app.suggest("Learn to write each family", "guides")
    return Initialized(**facts, directory=str(folder), base_url=setup.base_url)


def _files_in(folder: Path) -> set[Path]:
    return set(folder.iterdir()) if folder.is_dir() else set()


def _are_of_a_new_repository(files: set[Path]) -> bool:
    return all(_IN_A_NEW_REPOSITORY.fullmatch(each.name) for each in files)


def _is_a_new_clone(checkout: Checkout) -> bool:
    is_new = _are_of_a_new_repository(_files_in(checkout.root))
    return is_new and checkout.git_root == checkout.root and bool(checkout.origin)


def _is_in_a_repository(checkout: Checkout) -> bool:
    """Not if that ignores it, or is the repository of an account or of a home folder's settings."""
    root = checkout.git_root
    if root is None or (root / ACCOUNT_INFO).exists() or (root / ".gitconfig").exists():
        return False
    return checkout.git.run("check-ignore", "--quiet", ACCOUNT_INFO, accept=(0, 1, 128)).returncode == 1


@contextmanager
def _restored_on_failure(folder: Path) -> Iterator[None]:
    """Remove what has been added to a folder that was as good as empty, so that the same command can be run again."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StarterCode.FOLDER_IN_USE(
            f"Could not create {folder}: {error.strerror}.", fix="Name another folder."
        ) from error
    before = _files_in(folder)
    try:
        yield
    except BaseException:
        for added in _files_in(folder) - before if _are_of_a_new_repository(before) else ():
            shutil.rmtree(added, ignore_errors=True) if added.is_dir() and not added.is_symlink() else added.unlink()
        raise
