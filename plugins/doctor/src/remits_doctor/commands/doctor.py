from collections.abc import Iterator
from pathlib import Path

from remits_cli import App, Code, Effect, Finding, Health, Model, RemitsError, Source, command
from remits_cli.hosting import Extension
from remits_cli.text import describe_error, some, table
from remits_doctor.checks import foreign_files

LEGACY_STATE = ("tool-responses", "verification")
NAMED = (Source.FLAG, Source.ENVIRONMENT)


class Checkup(Model):
    healthy: bool
    checks: dict[str, Finding]


class LocalState(Model):
    actor: str | None
    actor_source: Source | None
    workspace: str | None
    workspace_source: Source | None
    home: str
    checkout_state: str | None
    legacy_state: list[str]
    tracked_files: list[str]
    damaged_files: list[str]


def render_checkup(checkup: Checkup) -> Iterator[str]:
    yield from table(
        (finding.health, name, finding.summary + (f"  {finding.fix}" if finding.fix else ""))
        for name, finding in checkup.checks.items()
    )


def render_local_state(state: LocalState) -> Iterator[str]:
    yield from table(
        [
            ("actor", f"{state.actor} ({state.actor_source})"),
            ("workspace", f"{state.workspace} ({state.workspace_source})" if state.workspace else None),
            ("global state", state.home),
            ("checkout state", state.checkout_state),
            ("legacy state", some(state.legacy_state) or None),
            ("came with the repository", some(state.tracked_files, 50) or None),
            ("damaged and set aside", some(state.damaged_files) or None),
        ]
    )


def _applies(app: App, check: Extension) -> bool:
    has_store = any(map(app.env.get, ("REMITS_DATABASE_URL", "REMITS_SETTINGS")))
    on_server = has_store and not app.checkout and app.claim.sources.get("host") not in NAMED
    name = check.fields["name"]
    return name in ("plugins", "git", "state") or name.startswith("server-") == on_server


def _run(app: App, checks: list[Extension]) -> Checkup:
    findings = {}
    # What the other checks rest on comes first.
    for check in sorted(checks, key=lambda each: each.plugin != "doctor"):
        try:
            finding = check.load()(app)
            finding = finding and Finding.model_validate(finding)
        except RemitsError as error:
            finding = Finding(health=Health.FAIL, summary=error.message, fix=error.fix, details={"code": error.code})
        except (Exception, SystemExit) as error:
            finding = Finding(
                health=Health.FAIL, summary=f"the check of plugin {check.plugin} failed: {describe_error(error)}"
            )
        if finding:
            findings[check.fields["name"]] = finding
    return Checkup(healthy=all(each.health is not Health.FAIL for each in findings.values()), checks=findings)


@command(effect=Effect.READ, render=render_checkup)
def status(app: App) -> Checkup:
    """Show the session, the plugins and what is running. It starts nothing."""
    app.suggest("Run every check", "doctor")
    return _run(app, [check for check in app.plugins.extensions("health_checks") if check.fields["in_status"]])


@command(effect=Effect.READ, render=render_checkup)
def doctor(app: App) -> Checkup:
    """Run every health check, including a request to the platform. Exits 1 if one fails.

    On a team's server, where REMITS_DATABASE_URL or REMITS_SETTINGS is set and no host or checkout is meant, it checks
    the settings, the machine and the database instead, and starts nothing.
    """
    checkup = _run(app, [each for each in app.plugins.extensions("health_checks") if _applies(app, each)])
    if not checkup.healthy:
        failed = (name for name, finding in checkup.checks.items() if finding.health is Health.FAIL)
        raise Code.UNHEALTHY(
            f"Failed checks: {some(failed)}.", fix="Each failed check says what mends it.", result=checkup
        )
    return checkup


@command("local-state", effect=Effect.READ, local=True, render=render_local_state)
def local_state(app: App) -> LocalState:
    """Show the actor, the workspace, and state files that are old, damaged or not to be trusted."""
    world, state = app.world, app.checkout.state if app.checkout else None
    folders: list[Path] = [app.home.root, *([state.root] if state else [])]
    foreign = foreign_files(app.checkout) if app.checkout else []
    if foreign:
        app.warn("State that came with the repository is not obeyed. Untrack it with: git rm -r --cached .remits-cli")
    return LocalState(
        actor=world.actor,
        actor_source=world.sources.get("actor"),
        workspace=world.workspace,
        workspace_source=world.sources.get("workspace"),
        home=str(app.home.root),
        checkout_state=str(state.root) if state else None,
        legacy_state=[str(state.root / name) for name in LEGACY_STATE if state and (state.root / name).exists()],
        tracked_files=foreign,
        damaged_files=sorted(str(path) for folder in folders for path in folder.glob("*.damaged-*")),
    )


doctor.add_command(local_state)
