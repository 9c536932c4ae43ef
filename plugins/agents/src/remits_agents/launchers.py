"""The command lines of coding agents. A plugin adds one as an `Adapter` of the capability `agent`.

Each runs one turn without a terminal and reads its prompt from stdin, so nothing is ever typed into it. None bypasses
the agent's permissions: it is only told that `remits-cli`, our skill and MCP tools, and local git need no prompt.
"""

import json
import re
import shutil
import sys
import tomllib
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from remits_agents.codes import AgentCode
from remits_agents.reports import TurnReport
from remits_cli import PROGRAM, App
from remits_cli.hosting import WORLD_VARIABLES
from remits_tickets.contract.agents import Mode

__all__ = ["CommandLine", "Launcher", "Mode", "Turn", "TurnReport"]


_READING = (PROGRAM, "git status", "git diff", "git log", "git show")
_EDITING = tuple(f"git {each}" for each in ("add", "commit", "mv", "rm", "restore", "checkout", "switch", "merge"))
_PREFIXES = {Mode.INVESTIGATE: _READING, Mode.EDIT: (*_READING, *_EDITING)}
# With options of the model's choice, these could run any program.
_WHOLE_LINES = {Mode.INVESTIGATE: (), Mode.EDIT: ("git pull", "git fetch", "git fetch origin")}
_NEVER = f"{PROGRAM} plugins"
_REPORTS = "remits_agents.reports"


class Turn(NamedTuple):
    """What a launcher is told about the turn that it is to start."""

    mode: Mode
    conversation: str | None
    """The one to resume."""
    state: Path
    """The worker's state folder, which `remits-cli` writes to."""
    env: Mapping[str, str] = {}
    """The agent's environment. Our MCP server needs it too, or it acts as the user."""
    clone: Path = Path()
    """The top of its git repository. It starts in the account's folder, which may be further down."""
    remote: Path | None = None
    """That repository's `origin`, if it is a folder on this machine."""
    may_push: bool = False
    private: Sequence[Path] = ()
    """The files and folders with the user's own sessions and keys, with which a worker could act as the user."""
    model: str | None = None
    """The one that its role names."""
    dollars: float | None = None
    """What is left of its workload's budget."""


class CommandLine(NamedTuple):
    """How to run one turn. The program reads its prompt from stdin."""

    argv: list[str]
    conversation: str | None = None
    conversation_pattern: str | None = None
    """For an agent that chooses the id itself: a regular expression whose group finds it in the output."""
    files: dict[str, str] = {}
    """Files to write into the state folder first."""
    report: str | None = None
    """As `module:function`, what makes a `TurnReport` of the last lines of its output that are JSON objects."""


Launcher = Callable[[Turn], CommandLine]
"""What an adapter of the capability `agent` names. It only builds the command line, and starts nothing."""


def claude(turn: Turn) -> CommandLine:
    conversation = turn.conversation or str(uuid.uuid4())
    skill = Path(turn.env.get("CLAUDE_CONFIG_DIR") or _home(turn.env) / ".claude", "skills", PROGRAM)
    argv = ["claude", "-p", "--output-format", "json", "--allowedTools", f"mcp__{PROGRAM}"]
    argv += [f"Skill({PROGRAM})", f"Read(/{skill}/**)", *(f"Bash({each})" for each in _WHOLE_LINES[turn.mode])]
    argv += [*(f"Bash({prefix} *)" for prefix in _PREFIXES[turn.mode]), "--disallowedTools", f"Bash({_NEVER} *)"]
    # The user's own settings may allow these.
    argv += [] if turn.mode is Mode.EDIT else ["Edit", "Write", "NotebookEdit"]
    argv += [
        "--permission-mode",
        "acceptEdits" if turn.mode is Mode.EDIT else "dontAsk",
        "--permission-prompts",
        "none",
    ]
    argv += ["--max-budget-usd", f"{turn.dollars:f}"] if turn.dollars else []
    argv += [*_model(turn), "--resume" if turn.conversation else "--session-id", conversation]
    return CommandLine(argv, conversation, report=f"{_REPORTS}:claude")


def codex(turn: Turn) -> CommandLine:
    table = ", ".join(f"{_toml(str(path))}={_toml(right)}" for path, right in _codex_rights(turn).items() if path)
    settings = [
        'default_permissions="remits-worker"',
        f"permissions.remits-worker.filesystem={{{table}}}",
        "permissions.remits-worker.network.enabled=true",
        "allow_login_shell=false",  # A login shell may reset the PATH, on which it finds us.
        *_codex_server_settings(turn.env),
    ]
    argv = ["codex", "exec", "--json", *(word for setting in settings for word in ("--config", setting))]
    argv += [*_model(turn), *(["resume", turn.conversation] if turn.conversation else []), "-"]
    return CommandLine(argv, turn.conversation, r'"thread_id":\s*"([0-9A-Za-z][\w-]*)"', report=f"{_REPORTS}:codex")


def _codex_rights(turn: Turn) -> dict[Path | str | None, str]:
    """Its own read-only sandbox has no network, and so no platform, and its other one keeps `.git` read-only."""
    store, editing = turn.clone / ".git", "write" if turn.mode is Mode.EDIT else "read"
    return {
        ":root": "read",
        ":tmpdir": "write",
        ":slash_tmp": "write",
        **dict.fromkeys(turn.private, "deny"),
        turn.remote: "write" if turn.may_push else "read",
        turn.state: "write",
        turn.clone: editing,
        store: editing,
        # These name programs, which the next git outside the sandbox would run.
        store / "config": "read",
        store / "hooks": "read",
    }


def _codex_server_settings(env: Mapping[str, str]) -> Iterator[str]:
    """Codex gives an MCP server only the variables that its entry lists, and refuses settings for one that it lacks."""
    servers = {}
    with suppress(OSError, ValueError):
        home = Path(env.get("CODEX_HOME") or _home(env) / ".codex")
        servers = tomllib.loads((home / "config.toml").read_text("utf-8")).get("mcp_servers", {})
    needed = [name for name in env if name.startswith(("REMITS_", "GIT_CONFIG_", "no_proxy"))]
    for name, server in servers.items():
        if re.search(r"remits[-_]cli", str([server.get("command"), server.get("args")])):
            yield f"mcp_servers.{name}.env_vars={_toml([*server.get('env_vars', ()), *needed])}"
            yield f'mcp_servers.{name}.default_tools_approval_mode="approve"'
            yield f"mcp_servers.{name}.tool_timeout_sec=1800"
            for variable in server.get("env", {}).keys() & {"REMITS_HOME", "REMITS_TOKEN", *WORLD_VARIABLES.values()}:
                yield f"mcp_servers.{name}.env.{variable}={_toml(env.get(variable, ''))}"


def gemini(turn: Turn) -> CommandLine:
    conversation, policy, shell = turn.conversation or str(uuid.uuid4()), "gemini-policy.toml", "run_shell_command"
    rules = [
        _gemini_rule(toolName=shell, commandPrefix=_PREFIXES[turn.mode]),
        *(_gemini_rule(toolName=shell, commandRegex=f'{line}"') for line in _WHOLE_LINES[turn.mode]),
        _gemini_rule(toolName=shell, commandPrefix=_NEVER, decision="deny", priority=200),
        _gemini_rule(toolName="activate_skill", argsPattern=f'"name":"{PROGRAM}"'),
        _gemini_rule(toolName="*", mcpName=PROGRAM),
    ]
    if turn.mode is not Mode.EDIT:
        rules.append(_gemini_rule(toolName=["replace", "write_file"], decision="deny"))
    # Never `plan`: without a terminal, leaving that mode approves everything.
    argv = ["gemini", "--skip-trust", "--policy", str(turn.state / policy), "--output-format", "stream-json"]
    argv += ["--approval-mode", "auto_edit" if turn.mode is Mode.EDIT else "default"]
    argv += [*_model(turn), "--resume" if turn.conversation else "--session-id", conversation]
    return CommandLine(argv, conversation, files={policy: "\n".join(rules)}, report=f"{_REPORTS}:gemini")


def _gemini_rule(**fields: object) -> str:
    rule = {"decision": "allow", "priority": 100} | fields
    return "[[rule]]\n" + "".join(f"{name} = {_toml(value)}\n" for name, value in rule.items())


def _model(turn: Turn) -> list[str]:
    return ["--model", turn.model] if turn.model else []


def _toml(value: object) -> str:
    """Text, numbers and lists of them are written as in JSON."""
    return json.dumps(value, ensure_ascii=False)


def _home(env: Mapping[str, str]) -> Path:
    return Path(env.get("HOME") or Path.home())


def without_agent(_: Turn) -> CommandLine:
    """For a ticket whose work was only to merge."""
    return CommandLine([sys.executable, "-P", "-m", "remits_agents.workers.merged"])


def choose_launcher(app: App, flag: str | None = None) -> tuple[str, Launcher]:
    """Its program must be installed."""
    choice = app.adapters.choose("agent", flag)
    launcher: Launcher = choice.adapter.load()
    program = launcher(Turn(Mode.EDIT, None, app.home.root)).argv[0]
    if not shutil.which(program, path=app.env.get("PATH")):
        raise AgentCode.AGENT_NOT_INSTALLED(
            f"`{program}` is not on the PATH.", fix="Install it, or choose another with `config set --agent`."
        )
    return choice.name, launcher
