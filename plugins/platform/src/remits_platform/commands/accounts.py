import os
from typing import Any

import click

from remits_cli import App, Code, Effect, command, group
from remits_cli.options import given
from remits_cli.text import parts_of
from remits_platform import render
from remits_platform.commands.holdings import delete, export
from remits_platform.contract import (
    CHANGE_SETTINGS,
    CREATE_ACCOUNT,
    LINK_ACCOUNT,
    LIST_ACCOUNTS,
    AccountLink,
    AccountList,
    AccountSettings,
    AccountType,
    AccountView,
    NewAccount,
    SettingsChange,
)

parent = click.option("--parent-account", "--parent", "parent_id", type=int, metavar="ID", help="The parent account.")
repository = click.option("--repository", metavar="URL", help="The git remote that the platform syncs.")
folder = click.option(
    "--folder", default="", metavar="PATH", help="Where in that repository the account is (default: at the top)."
)


def _remote(app: App, remote: str | None, folder: str) -> str | None:
    """A path is made absolute, since the platform does not run in this folder."""
    if folder and not remote:
        raise Code.USAGE("--folder goes with --repository.")
    return str((app.cwd / remote).resolve()) if remote and os.path.exists(app.cwd / remote) else remote


@command("list", effect=Effect.READ, inherits_account=False, render=render.accounts)
def list_accounts(app: App) -> AccountList:
    """List the accounts that you can reach, or with --account-id one account and its descendants."""
    found = app.client.call(LIST_ACCOUNTS, None)
    if found.accounts:
        app.suggest("See what went on in the first", "summary", "--account-id", found.accounts[0].account_id)
    else:
        app.suggest("Make a sample account", "init", "acme")
    return found


@command(
    effect=Effect.PROD_WRITE,
    inherits_account=False,
    render=render.account,
    examples=["--name North --type CLIENT --parent-account 900001"],
)
@click.option("--name", required=True, help="The account's name.")
@click.option(
    "--type",
    "kind",
    type=click.Choice(AccountType, False),
    default="CLIENT",
    show_default=True,
    help="The account's place in the hierarchy.",
)
@click.option("--id", "number", type=int, metavar="ID", help="Take this number, in place of the next free one.")
@click.option("--uid", metavar="UID", help="With --id: the accountUid in the account-info.json of its repository.")
@click.option("--http-audits", is_flag=True, help="Keep the HTTP traffic of its components, with secrets masked.")
@parent
@repository
@folder
def create(
    app: App,
    name: str,
    kind: AccountType,
    number: int | None,
    uid: str | None,
    http_audits: bool,
    parent_id: int | None,
    repository: str | None,
    folder: str,
) -> AccountView:
    """Create an account."""
    if uid and not number:
        raise Code.USAGE("--uid goes with --id.")
    request = NewAccount(
        name=name,
        type=kind,
        account_id=number,
        account_uid=uid,
        parent_id=parent_id,
        repository=_remote(app, repository, folder),
        folder=folder,
        settings=AccountSettings(enable_http_audits=http_audits),
    )
    made = app.client.call(CREATE_ACCOUNT, request)
    app.suggest("See who has a role in it", "platform", "users", "--account-id", made.account_id)
    return made


@command(
    effect=Effect.PROD_WRITE, inherits_account=False, render=render.account, examples=["900005 --parent-account 900002"]
)
@click.argument("account", type=int)
@parent
@repository
@folder
def link(app: App, account: int, parent_id: int | None, repository: str | None, folder: str) -> AccountView:
    """Give ACCOUNT another parent, or a repository."""
    if parent_id is None and repository is None:
        raise Code.USAGE("Name what to link: --parent-account or --repository.")

    remote = _remote(app, repository, folder)
    linked = app.client.call(
        LINK_ACCOUNT, AccountLink(account_id=account, parent_id=parent_id, repository=remote, folder=folder)
    )
    app.suggest("See it among the others", "accounts", "list", "--account-id", parent_id or account)
    return linked


def _listed(_: click.Context, __: click.Parameter, value: str | None) -> list[str] | None:
    return None if value is None else parts_of(value)


@command(
    "set",
    effect=Effect.PROD_WRITE,
    inherits_account=False,
    render=render.settings,
    examples=["900002 --failure-tickets", "900002 --auto-land 'components/prompts/*,components/tests/*'"],
)
@click.argument("account", type=int)
@click.option(
    "--http-audits",
    "enable_http_audits",
    is_flag=True,
    default=None,
    help="Keep the HTTP traffic of its components, with secrets masked.",
)
@click.option(
    "--test-hosts", callback=_listed, metavar="A,B", help="The hosts to which components may write in test mode."
)
@click.option(
    "--failure-tickets", is_flag=True, default=None, help="Open a ticket for each distinct failure on prod data."
)
@click.option(
    "--require-green-tests", is_flag=True, default=None, help="Land only content that has passed all its tests."
)
@click.option(
    "--auto-land",
    callback=_listed,
    metavar="PATTERNS",
    help="Land a worker's verified change without a review, if it touches only paths like these.",
)
def set_(app: App, account: int, **settings: Any) -> AccountView:
    """Change the settings of ACCOUNT. `false` turns one off, and an empty text empties a list."""
    if not (changed := given(settings)):
        raise Code.USAGE("Name a setting to change.", fix="`accounts list --json` shows them as they are.")
    request = SettingsChange(account_id=account, settings=AccountSettings(**changed), names=list(changed))
    view = app.client.call(CHANGE_SETTINGS, request)
    app.suggest("See it among the others", "accounts", "list", "--account-id", account)
    return view


accounts = group(list_accounts, create, link, set_, export, delete)
