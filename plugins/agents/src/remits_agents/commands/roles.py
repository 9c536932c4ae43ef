from collections.abc import Iterator
from datetime import timedelta

import click

from remits_agents.roles.files import WorkerRole, parse_role
from remits_agents.roles.trunk import STANDING, TrunkRoles
from remits_cli import App, Code, Effect, Model, RemitsError, command
from remits_cli.text import table
from remits_tickets.api import plain_name, quoted


class RoleList(Model):
    roles: list[WorkerRole]
    total: int
    standing_instructions: str | None


def _row(role: WorkerRole) -> tuple[object, ...]:
    limit = timedelta(seconds=role.seconds)
    return role.name, role.mode, limit, role.agent, role.model, role.source, role.description


def render_role(role: WorkerRole) -> Iterator[str]:
    yield from (*table([_row(role)]), *quoted(role.instructions))


def render(found: RoleList, verbose: bool) -> Iterator[str]:
    for role, line in zip(found.roles, table(map(_row, found.roles)), strict=True):
        yield from (line, *quoted(role.instructions if verbose else ""))
    if found.standing_instructions:
        yield from (f"Every worker is also told {STANDING}.", *quoted(found.standing_instructions if verbose else ""))


@command(effect=Effect.READ, local=True, render=render, terminal=True, examples=["--file roles/tax-expert.md"])
@click.option("--file", metavar="FILE", help="Check this role's file, in place of listing those on trunk.")
def roles(app: App, file: str | None) -> RoleList:
    """List the roles that a worker can be given: those in `roles/` on trunk, and those that are built in."""
    if file:
        try:
            role = parse_role(plain_name((path := app.cwd / file).stem), file, path.read_bytes())
        except OSError as error:
            raise Code.USAGE(f"{file}: {error.strerror}.") from None
        app.suggest("Once it is pushed to trunk, it is among these", "agent", "roles")
        return RoleList(roles=[role], total=1, standing_instructions=None)
    trunk, found = TrunkRoles.fetched(app), []
    for name in trunk:
        try:
            found.append(trunk.get(name))
        except RemitsError as error:
            app.warn(error.message)
    app.suggest("See who would start their workers", "agent", "list")
    return RoleList(roles=found, total=len(found), standing_instructions=trunk.standing_instructions)


@command(effect=Effect.READ, local=True, render=render_role, terminal=True, examples=["reviewer"])
@click.argument("role")
def show(app: App, role: str) -> WorkerRole:
    """Show a role's settings and instructions, as trunk has them."""
    found = TrunkRoles.fetched(app).get(role)
    app.suggest("See the others", "agent", "roles")
    return found
