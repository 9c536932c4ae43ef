"""Sets up accounts and their repositories, through the commands that a user would run."""

import io
import json
import os
import secrets
import shlex
import shutil
from itertools import product
from pathlib import Path
from typing import Any

from remits_cli import ACCOUNT_INFO, EMBEDDED, App, Checkout, Code, Git, RemitsError, Streams
from remits_starter.codes import StarterCode
from remits_starter.project_files import write_project_files

SAMPLE = Path(__file__).with_name("sample")
GROOVY = SAMPLE.with_name("sample_groovy")
TRUNK, VARIANT = "main", "reduced-tax"
AUTHOR = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "remits-cli"), ("EMAIL", "remits-cli@localhost"))
}


class Setup:
    def __init__(self, app: App, folder: Path, host: str) -> None:
        self._app, self._folder, self._host = app, folder, host
        # The user's hooks and signing are for their own commits.
        plain = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_SYSTEM": "/dev/null"}
        self._git = Git(folder, app.env).with_env(**AUTHOR, **plain)
        self._users_git = Git(folder, app.env).with_env(GIT_TERMINAL_PROMPT=str(int(app.streams.stderr.isatty())))
        # From outside the checkout, commands are about trunk, whichever branch is checked out.
        self._outside = Path(folder.anchor)
        self.base_url: str | None = None

    def sign_in(self) -> None:
        """To a team's platform, unless the user is."""
        listing = ["accounts", "list", "--base-url", self._host]
        error = self._host != EMBEDDED and self._app.invoke(listing, cwd=self._outside).error
        if error and Code.NOT_SIGNED_IN.matches(error):
            streams = Streams(self._app.streams.stdin, io.StringIO(), self._app.streams.stderr)
            signing_in = ["auth", "--all-accounts", "--json", "--base-url", self._host]
            self._app.invoke(signing_in, cwd=self._outside, streams=streams).unwrap()

    def clone(self, repository: str) -> None:
        local = self._app.cwd / repository
        self._users_git.run("clone", "--quiet", "--", str(local) if os.path.exists(local) else repository, ".")

    def create(self, name: str, *, empty: bool, language: str) -> dict[str, Any]:
        """A new account, and a repository whose origin is in the state folder."""
        origin = self._app.home.prepare(f"remotes/{secrets.token_hex(6)}.git")
        self._git.run("init", "--quiet", "--bare", f"--initial-branch={TRUNK}", str(origin))
        try:
            account = self._product(name, empty, "--repository", origin)
        except RemitsError as error:
            shutil.rmtree(origin)
            if error.code != "HOST_REFUSED":
                raise
            raise StarterCode.REPOSITORY_NEEDED(
                "A team's platform reads components from a git host, and not from a folder of this machine.",
                fix="Make an empty repository there, and give its address as --repository.",
            ) from error
        self._git.run("init", "--quiet", f"--initial-branch={TRUNK}")
        self._git.run("remote", "add", "origin", str(origin))
        return self._fill(account, TRUNK, empty, language) | {"origin": str(origin)}

    def register(self, checkout: Checkout, *, empty: bool) -> dict[str, Any]:
        """An account for a new repository on a git host. None is left behind unless the platform can read that."""
        account = self._product(checkout.root.name[:100], empty, *_repository_flags(checkout))
        try:
            self._run("components", "sync", "--dry-run", "--account-id", account["accountId"], cwd=self._outside)
        except RemitsError as error:
            if error.code != "NO_REPOSITORY":
                self._run("accounts", "delete", account["accountId"], "--yes", cwd=self._outside)
                error.message = f"The platform cannot read the repository. {error.message}"
                raise
        return account

    def publish(self, checkout: Checkout, account: dict[str, Any], *, empty: bool, language: str) -> dict[str, Any]:
        """Push a registered account's first commit, as the user: a git host may have rules about commits."""
        has_identity = not self._users_git.run("var", "GIT_AUTHOR_IDENT", accept=(0, 128)).returncode
        self._git = self._users_git if has_identity else self._users_git.with_env(**AUTHOR)
        try:
            return self._fill(account, checkout.branch or TRUNK, empty, language) | {"origin": account["repository"]}
        except RemitsError as error:
            error.fix = (
                f"{error.fix or ''} Account {account['accountId']} has been made, and its files are in {self._folder}. "
                "Commit and push them, then run `remits-cli components sync` there."
            ).strip()
            raise

    def join(self, checkout: Checkout, *, empty: bool, language: str) -> dict[str, Any]:
        """A new account in a folder of the user's repository. Nothing is committed."""
        account = self._claim_folder(self._product(checkout.root.name[:100], empty, *_repository_flags(checkout)))
        if not empty:
            self._write_sample(account, language)
        if not checkout.origin:
            self._app.warn(
                f"{checkout.git_root} has no origin to land from. Once it has, run: "
                f"remits-cli accounts link {account} --repository URL --folder {shlex.quote(checkout.subfolder)}"
            )
        origin = checkout.origin and self._app.redactor.text(checkout.origin)
        written = write_project_files(checkout.root, checkout.git_root or checkout.root)
        return {"account_id": account, "origin": origin, "within": str(checkout.git_root), "project_files": written}

    def adopt(self, checkout: Checkout) -> dict[str, Any]:
        """Give the platform the account that a repository names, and its pushed components. The remote is only read."""
        account, kind = checkout.info["accountId"], str(checkout.info.get("type")).upper()
        origin = checkout.origin
        name = str(checkout.info.get("name") or checkout.root.name)
        uid = checkout.info.get("accountUid")
        known = {each["accountId"]: each for each in self._run("accounts", "list")["accounts"]}
        if account not in known:
            self._account(
                name,
                kind if kind in ("PLATFORM", "CLIENT") else "PRODUCT",
                "--id",
                account,
                *([f"--uid={uid}"] if uid else []),
                *_repository_flags(checkout),
            )
            self._import_corpora(account, "test")
        elif known[account]["accountUid"] != uid if uid else known[account]["name"] != name:
            raise StarterCode.ACCOUNT_IN_USE(
                f"On this platform account {account} is {known[account]['name']!r}. "
                f"This repository's {name!r} was made elsewhere, and only has the same number.",
                fix="Give the repository a platform of its own, by setting REMITS_HOME to another folder.",
            )
        self._run("auth", "--account-id", account)
        try:
            if not self._run("components", "history", "--account-id", account, cwd=self._outside)["total"]:
                self._run("components", "sync", "--account-id", account, "--no-push", cwd=self._outside)
        except RemitsError as error:
            self._app.warn(f"Nothing was synced, so runs stage what is in this checkout. {error.message}")
        return {"account_id": account, "origin": origin and self._app.redactor.text(origin), "adopted": True}

    def _claim_folder(self, account: dict[str, Any]) -> int:
        """Make the folder a checkout of the account, with a session."""
        info = {key: account[key] for key in ("accountId", "accountUid", "name", "type")}
        (self._folder / ACCOUNT_INFO).write_text(json.dumps(info, indent=2) + "\n")
        self._run("auth", "--account-id", account["accountId"])
        return int(account["accountId"])

    def _fill(self, made: dict[str, Any], trunk: str, empty: bool, language: str) -> dict[str, Any]:
        """Land the first files. The sample also gets a parent, and two clients of which one has a variant."""
        account, name, family = self._claim_folder(made), made["name"], {}
        if not empty:
            family["parent_account_id"] = parent = self._account(f"{name} Platform", "PLATFORM")["accountId"]
            self._run("accounts", "link", account, "--parent", parent)
            self._write_sample(account, language)
        written = write_project_files(self._folder, self._folder)
        self._land(account, trunk, "Start the account")
        self._git.run("remote", "set-head", "origin", trunk)
        clients = {} if empty else self._add_clients(name, account, trunk)
        return {"account_id": account, "project_files": written} | family | clients

    def _write_sample(self, account: int, language: str) -> None:
        self._run("accounts", "set", account, "--failure-tickets")
        theirs = shutil.ignore_patterns("__pycache__", *(each.name for each in self._folder.glob("README.md")))
        shutil.copytree(SAMPLE, self._folder, dirs_exist_ok=True, ignore=theirs)
        for twin in GROOVY.rglob("*.groovy") if language == "groovy" else ():
            shutil.copy(twin, place := self._folder / twin.relative_to(GROOVY))
            place.with_suffix(".py").unlink()
        if not self._import_corpora(account, "test", "prod"):
            next(self._folder.glob("components/tests/new_ExpenseAccuracy.*")).unlink()

    def _import_corpora(self, account: int, *modes: str) -> bool:
        """Tests need the manifests in `corpus/`. Returns whether all are there, which takes the corpus plugin."""
        try:
            for manifest, mode in product(sorted(self._folder.glob("corpus/*.json")), modes):
                flags = ("--account-id", account, "--data-mode", mode, "--confirm-prod")
                self._run("corpus", "import", "--manifest", manifest, *flags)
        except RemitsError as error:
            self._app.warn(f"A corpus was not imported, so no Test can measure it. {error.message}")
            return False
        return True

    def _add_clients(self, name: str, account: int, trunk: str) -> dict[str, Any]:
        subscriber, sibling = (
            self._account(f"{name} {client}", "CLIENT", "--parent", account)["accountId"]
            for client in ("North", "South")
        )
        self._git.run("switch", "--quiet", "--create", VARIANT)
        for family, old, new in _REDUCED_TAX:
            [file] = (each for each in self._folder.glob(f"components/{family}.*") if each.suffix != ".yml")
            file.write_text(file.read_text().replace(old, new))
        self._land(account, VARIANT, "Charge reduced tax", "--create-variant-branch")
        self._run("components", "branch", VARIANT, "--subscribe", subscriber, "--account-id", account)
        self._git.run("switch", "--quiet", trunk)
        return {"client_account_ids": [subscriber, sibling], "variant_branch": VARIANT}

    def _land(self, account: int, branch: str, message: str, *flags: str) -> None:
        self._git.run("add", "--all")
        self._git.run("commit", "--quiet", "--allow-empty", "--message", message)
        self._git.run("push", "--quiet", "--set-upstream", "origin", branch)
        self._run("components", "sync", "--account-id", account, "--branch", branch, *flags, cwd=self._outside)
        self._git.run("pull", "--quiet", "--ff-only")

    def _product(self, name: str, empty: bool, *flags: object) -> dict[str, Any]:
        return self._account(name, "PRODUCT", *flags, *([] if empty else ["--http-audits"]))

    def _account(self, name: str, kind: str, *flags: object) -> dict[str, Any]:
        return dict(self._run("accounts", "create", "--name", name, "--type", kind, *flags))

    def _run(self, *argv: object, cwd: Path | None = None) -> Any:
        envelope = self._app.invoke([*argv, "--base-url", self._host], cwd=cwd or self._folder)
        self.base_url = envelope.world.get("baseUrl")
        return envelope.unwrap()


def _repository_flags(checkout: Checkout) -> list[str]:
    if not (checkout.origin and checkout.git_root):
        return []
    local = checkout.git_root / checkout.origin
    return ["--repository", str(local) if os.path.exists(local) else checkout.origin, "--folder", checkout.subfolder]


_REDUCED_TAX = (
    ("actions/*_PostInvoice", "0.2", "0.1"),
    ("tests/*_InvoiceTests", "120.00", "110.00"),
    ("tests/*_InvoiceTests", "23.99", "21.99"),
    ("tests/*_InvoiceTests", ": 40", ": 35"),
)
