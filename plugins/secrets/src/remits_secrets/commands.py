"""The commands that take or give a value are `attended`, so that none of them is offered to an agent as a tool."""

import getpass

import click

from remits_cli import App, Code, Effect, Model, NextAction, RemitsError, command, group
from remits_cli.options import duration_option, limit
from remits_cli.text import count
from remits_secrets import contract, env_file, render
from remits_secrets.codes import SecretCode
from remits_secrets.contract import (
    LONGEST,
    SHORTEST,
    EnvFile,
    KeyRotation,
    LeasedSecret,
    LeaseRequest,
    NewSecret,
    Revocation,
    Revoked,
    SecretAudit,
    SecretAuditQuery,
    SecretChanged,
    SecretRef,
    Vault,
)

_SEE = NextAction.of("See the secrets", "secrets", "status")


def _name_alone(words: tuple[str, ...]) -> str:
    """No error repeats a word, since that may be the value."""
    if len(words) != 1 or "=" in words[0]:
        raise Code.USAGE(
            "Give one NAME. The value is read from the standard input, since arguments show in process lists.",
            fix='Pipe it in: printf %s "$VALUE" | remits-cli secrets set NAME',
        )
    return SecretRef(name=words[0]).name


def _value(app: App, name: str) -> str:
    """Without the byte order mark and the last line end that an editor or `echo` adds."""
    stdin = app.streams.stdin
    try:
        if stdin and stdin.isatty():
            text = getpass.getpass(f"Value of {name}: ", app.streams.stderr)
        else:
            text = app.streams.piped(4 * LONGEST + 8)
        text.encode()
    except (UnicodeError, EOFError):
        text = "\0"
    if "\0" in text:
        raise Code.USAGE("The value is not UTF-8 text.", fix="Save it as UTF-8, or encode a binary one in base64.")
    value = text.removesuffix("\n").removesuffix("\r")
    if not SHORTEST <= len(value) <= LONGEST:
        raise Code.USAGE(f"The standard input must hold {SHORTEST} to {LONGEST} characters; fewer cannot be masked.")
    return value


@command("set", render=render.changed, attended=True, examples=["STRIPE_KEY"])
@click.argument("name", nargs=-1, required=True, metavar="NAME")
def set_secret(app: App, name: tuple[str, ...]) -> SecretChanged:
    """Store the standard input as a secret of this account and data mode. Only an operator may."""
    known_as = _name_alone(name)
    app.redactor.learn(value := _value(app, known_as))
    if value != value.strip():
        app.warn("The value begins or ends with white space, which was kept.")
    stored = app.client.call(contract.SET, NewSecret(name=known_as, secret=value))
    app.next_actions.append(_SEE)
    return stored


@command(render=render.changed, attended=True, examples=["STRIPE_KEY"])
@click.argument("name")
def delete(app: App, name: str) -> SecretChanged:
    """Forget a secret for good. Only an operator may."""
    deleted = app.client.call(contract.DELETE, SecretRef(name=name))
    app.next_actions.append(_SEE)
    return deleted


@command(effect=Effect.READ, render=render.vault)
def status(app: App) -> Vault:
    """List the names of the secrets and the open leases, and check the platform's key."""
    found = app.client.call(contract.STATUS, None)
    app.suggest("See who used them", "secrets", "audit")
    return found


@command(render=lambda leased: leased.secret.split("\n"), attended=True, examples=["STRIPE_KEY"])
@click.argument("name")
@duration_option("--ttl", "15m", "How long you mean to hold the value, which the lease records")
def lease(app: App, name: str, ttl: float) -> LeasedSecret:
    """Print a secret's value, and nothing else, on the standard output. It is recorded. Only an operator may."""
    given = app.client.call(contract.LEASE, LeaseRequest(names=[name], seconds=ttl))
    app.output.reveal()
    app.suggest("When you are done", "secrets", "revoke", given.lease_id)
    return LeasedSecret(**dict(given), **dict(given.values[0]))


@command(
    narrow=lambda options: Effect.DRY_RUN if options["dry_run"] else Effect.WRITE, render=render.env, attended=True
)
@click.argument("names", nargs=-1)
@duration_option("--ttl", "1h", "How long until `status` warns of the file, and `heal` removes it")
@click.option("--dry-run", is_flag=True, help="List the secrets that would be written, and write nothing.")
@click.option("--force", is_flag=True, help="Replace secrets.env if it exists.")
def env(app: App, names: tuple[str, ...], ttl: float, dry_run: bool, force: bool) -> EnvFile:
    """Lease these secrets, or all, into .remits-cli/secrets.env, for a shell to source. Only an operator may."""
    path, request = app.local_state.root / env_file.NAME, LeaseRequest(names=list(names), seconds=ttl)
    if dry_run:
        stored = [each.name for each in app.client.call(contract.STATUS, None).secrets]
        if absent := set(request.names) - set(stored):
            raise SecretCode.SECRET_NOT_FOUND(f"There is no secret {min(absent)}.", _SEE)
        app.suggest("Write them", "secrets", "env", *names, f"--ttl={ttl:.0f}s", *(["--force"] if force else []))
        return EnvFile(path=str(path), names=list(dict.fromkeys(request.names)) or stored)
    if app.local_state.prepare(env_file.NAME).exists() and not force:
        raise SecretCode.SECRETS_FILE_EXISTS(
            f"{path} exists.", NextAction.of("Replace it", "secrets", "env", *names, "--force")
        )
    given = app.client.call(contract.LEASE, request)
    env_file.write(app, given)
    app.suggest("When you are done", "secrets", "revoke", given.lease_id)
    return EnvFile(path=str(path), names=given.names, lease_id=given.lease_id, expires_at=given.expires_at)


@command(render=render.revoked, examples=["lease_0123456789ab", "--all"])
@click.argument("lease_id", required=False, metavar="[ID]")
@click.option("--all", "every", is_flag=True, help="End every lease of this account and data mode.")
def revoke(app: App, lease_id: str | None, every: bool) -> Revoked:
    """End a lease, and remove its file here. A holder may have kept the value: only setting a new one undoes that."""
    if bool(lease_id) == every:
        raise Code.USAGE("Give a lease's ID, or --all.")
    written = env_file.header(app)
    try:
        ended = app.client.call(contract.REVOKE, Revocation(lease_id=lease_id))
    except RemitsError as error:
        if not (written and written.lease_id == lease_id and SecretCode.SECRET_LEASE_NOT_FOUND.matches(error)):
            raise
        app.warn(f"{error.message} Its file has been removed all the same.")
        ended = Revoked(leases=[], total=0)
    if written and written.lease_id in (lease_id, *(each.lease_id for each in ended.leases)):
        env_file.remove(app)
    app.next_actions.append(_SEE)
    return ended


@command(effect=Effect.READ, render=render.audit)
@click.option("--name", metavar="NAME", help="Only uses of the secret with this name.")
@limit(50, "--tail")
def audit(app: App, name: str | None, limit: int) -> SecretAudit:
    """Show who set, leased and revoked which secret, and which component read it. Only an operator may."""
    found = app.client.call(contract.AUDIT, SecretAuditQuery(name=name, limit=limit))
    app.next_actions.append(_SEE)
    return found


@command("rotate-key", effect=Effect.PROD_WRITE, inherits_account=False, render=render.rotation, attended=True)
def rotate_key(app: App) -> KeyRotation:
    """Change the key that all accounts' secrets are encrypted with. Only an administrator of the whole platform may.

    The embedded platform makes the new key itself. Start a team's with REMITS_SECRETS_KEY=NEW,OLD first.
    """
    done = app.client.call(contract.ROTATE_KEY, Model())
    if done.unreadable:
        app.warn(f"No key opens {count(done.unreadable, 'stored value')}. Add the key that did, and run this again.")
    app.suggest("Check the platform", "doctor")
    return done


secrets = group(set_secret, delete, status, lease, env, revoke, audit, rotate_key)
