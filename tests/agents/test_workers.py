import json
import os
import signal
import sys
import tomllib
from itertools import pairwise
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters

from support.backstage import eventually
from support.fleet import ACCEPT, COMPLETE, PAUSE, equipped, paused, reaches, scripted, traces, turns
from support.landing import client_of
from support.tickets import do, kinds, open_ticket, read

HOSTILE = "\n".join(["$(touch pwned) `id` #{pane_id} \"q\" 'q' é \x1b[201~"] * 500) + ";"


@pytest.fixture
def repo(cli):
    with equipped(cli) as user:
        user.ok("init", "acme", "--empty")
        yield user.at("acme")


def serve(repo, *flags):
    return repo.ok("agent", "serve", "--until-idle", *flags)


def tried(*lines):
    """Steps that note each line's exit code."""
    return [f'{line}; echo $? >> "$F/codes"' for line in lines]


def codes(repo, ticket):
    return list(map(int, (traces(repo, ticket) / "codes").read_text().split()))


@pytest.mark.slow
@pytest.mark.parametrize(("agent", "resuming"), [("claude", "--resume"), ("codex", "resume"), ("gemini", "--resume")])
def test_a_ticket_reaches_the_agent_whole_and_an_answer_resumes_its_conversation(repo, agent, resuming):
    asking = [ACCEPT, "echo draft > work.txt", "remits-cli ticket ask --ticket $T --question Which?"]
    ticket = scripted(repo, asking, [ACCEPT, "rm work.txt", COMPLETE], more=HOSTILE)
    nested = repo.with_env(CLAUDE_CODE_CHILD_SESSION=1, REMITS_TOKEN="rmt_personal", REMITS_WORKSPACE="mine")
    assert serve(nested, "--worker-agent", agent)["started"] == 1
    do(repo, "answer", ticket, "--message", "That one")
    assert read(repo, ticket)["history"][-1]["delivered"] is False
    serve(nested, "--worker-agent", agent)
    first, second = turns(repo, ticket)
    assert first["ticket"]["description"].endswith(HOSTILE)
    assert second["argv"][second["argv"].index(resuming) + 1] == (first["argv"][-1] if agent != "codex" else "thread-1")
    assert first["cwd"] == second["cwd"] == repo.ok("agent", "workers")["workers"][0]["clone"] != str(repo.cwd)
    assert not {"CLAUDE_CODE_CHILD_SESSION", "REMITS_TOKEN", "REMITS_WORKSPACE"} & first["env"].keys()
    assert not [
        word for word in first["argv"] if any(bad in word.lower() for bad in ("bypass", "danger", "yolo", "rmt_"))
    ]
    final = read(repo, ticket)
    assert (final["status"], [each["delivered"] for each in final["history"] if each["kind"] == "answer"]) == (
        "resolved",
        [True],
    )
    assert "\x1b" not in Path(first["cwd"], "../agent.log").read_text()
    repo.at(first["cwd"]).ok("config")
    assert [each["directory"] for each in json.loads((repo.state / "account-repos.json").read_text()).values()] == [
        str(repo.cwd)
    ]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], [0, 4, 4, 128, 4, 4, 4]),
        (["--mode", "investigate"], [4, 4, 4, 128, 4, 4, 4]),
        (["--allow-prod-write"], [0, 0, 0, 0, 0, 4, 4]),
    ],
    ids=["edit", "investigate", "granted"],
)
def test_a_workers_token_does_only_what_it_was_granted_and_dies_with_its_run(repo, flags, expected):
    live = repo.with_env(REMITS_DATA_MODE="prod")
    client, sibling, another = client_of(repo), client_of(repo, "Sibling"), open_ticket(live)
    do(live, "planning", another, "--blocked-by", "test")
    attempts = tried(
        "remits-cli components stage --data-mode test",
        "remits-cli components sync",
        f"remits-cli ticket note --ticket {another} --message x",
        "git push origin HEAD:refs/heads/pushed",
        "remits-cli components stage",
        f"remits-cli whoami --account-id {sibling}",
        "remits-cli agent work",
    )
    ticket = scripted(
        live, [ACCEPT, f"remits-cli whoami --account-id {client}", *attempts, COMPLETE], flags=["--account-id", client]
    )
    serve(live, *flags)
    assert (codes(repo, ticket), read(live, ticket)["status"]) == (expected, "resolved")
    [turn] = turns(repo, ticket)
    assert type(repo)(turn["env"], Path(turn["cwd"]))("whoami").outcome == (4, "NOT_SIGNED_IN")


@pytest.mark.slow
def test_after_three_runs_that_finish_nothing_the_ticket_waits_for_a_person(repo):
    ticket = scripted(repo, [ACCEPT, "echo kept >> work.txt", "exit 7"])
    assert serve(repo)["started"] == 3
    parked = read(repo, ticket)
    assert (parked["status"], parked["runs"], "status 7" in parked["question"]) == ("awaiting_response", 3, True)
    assert Path(turns(repo, ticket)[0]["cwd"], "work.txt").read_text() == "kept\n" * 3


@pytest.mark.slow
def test_no_more_workers_run_than_allowed_and_a_follow_up_must_be_read(repo):
    early = tried(f'{COMPLETE} --json > "$F/early"')
    script = [ACCEPT, PAUSE, *early, "remits-cli ticket read --ticket $T", f"{COMPLETE} || true"]
    first, second, third = (scripted(repo, script) for _ in range(3))
    with repo.spawn("agent", "serve", "--max-concurrent", 2, "--label", "Pair", "--ndjson") as server:
        for ticket in (first, second):
            paused(repo, ticket)
        assert (turns(repo, third), repo.ok("agent", "list")["agents"][0]["tickets"]) == ([], [first, second])
        do(repo, "reply", first, "--message", "One more thing")
        (traces(repo, first) / "go").touch()
        paused(repo, third)
        server.terminate()
        last = json.loads(server.communicate(timeout=30)[0].splitlines()[-1])
    assert (server.returncode, last["result"]) == (0, {"started": 3, "stillRunning": 2})
    assert (codes(repo, first), read(repo, first)["status"]) == ([3], "resolved")
    assert json.loads((traces(repo, first) / "early").read_text())["error"]["code"] == "UNREAD_FOLLOW_UP"
    (traces(repo, second) / "go").touch()
    assert reaches(repo, second, "resolved")["runs"] == 1


@pytest.mark.slow
def test_a_worker_that_cannot_reach_the_platform_ends_before_its_ticket_is_given_away(cli):
    cli.write(str(cli.state / "platform/settings.json"), '{"claimSeconds": 12}')
    with equipped(cli) as user:
        user.ok("init", "acme", "--empty")
        repo = user.at("acme")
        ticket = scripted(repo, [ACCEPT, PAUSE], [ACCEPT, COMPLETE])
        with repo.spawn("agent", "serve") as server:
            paused(repo, ticket)
            server.send_signal(signal.SIGKILL)
        repo.ok("platform", "stop")
        eventually(lambda: not repo.ok("agent", "workers")["workers"][0]["running"])
        with pytest.raises(ProcessLookupError):
            os.kill(turns(repo, ticket)[0]["pid"], 0)
        serve(repo)
        assert kinds(repo, ticket) == [
            "create",
            "routed",
            "accept",
            "run_ended",
            "routed",
            "accept",
            "complete",
            "run_ended",
        ]


def test_an_agent_that_is_not_installed_is_named_before_any_ticket_is_taken(repo, program):
    (repo.cwd.parent / "bin/codex").unlink()
    (repo.cwd.parent / "bin/git").symlink_to(program("git"))
    repo.ok("config", "set", "--agent", "codex")
    assert repo.with_env(PATH=repo.cwd.parent / "bin")("agent", "serve").outcome == (2, "AGENT_NOT_INSTALLED")
    assert repo("agent", "serve", "--worker-agent", "other").code == "UNKNOWN_ADAPTER"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a warm server")
def test_a_workers_warm_server_ends_with_its_run(repo):
    ticket = scripted(repo, [ACCEPT, 'remits-cli warm status --jq .result.running > "$F/warm"', COMPLETE])
    serve(repo.with_env(REMITS_WARM=1))
    assert (traces(repo, ticket) / "warm").read_text() == "true\n"
    [state] = repo.state.glob("workers/**/state")
    assert not repo.with_env(REMITS_HOME=state).ok("warm", "status")["running"]


def test_a_tickets_text_mentions_no_file_or_skill_to_the_agent(repo):
    ticket = scripted(repo, ['cp ../prompt.txt "$F"', ACCEPT, COMPLETE], more=" see @~/notes.txt and $deploy")
    serve(repo)
    assert not {"@", "$"} & set((traces(repo, ticket) / "prompt.txt").read_text())
    assert turns(repo, ticket)[0]["ticket"]["description"].endswith(" see @~/notes.txt and $deploy")


def test_the_mcp_server_of_a_codex_worker_acts_as_the_worker(repo):
    """Codex gives a server a few usual variables, and those of its entry, which `--config` can change."""
    server = (
        f'command = "{sys.executable}"\nargs = ["-m", "remits_cli", "mcp", "serve"]\nenv = {{REMITS_ACTOR = "me"}}\n'
    )
    config = repo.write("../codex/config.toml", f'[mcp_servers.other]\ncommand = "other"\n[mcp_servers.ours]\n{server}')
    ticket = scripted(repo, [ACCEPT, PAUSE, COMPLETE])
    with repo.with_env(CODEX_HOME=config.resolve().parent).spawn(
        "agent", "serve", "--until-idle", "--worker-agent", "codex"
    ) as serving:
        paused(repo, ticket)
        [turn] = turns(repo, ticket)
        settings = tomllib.loads("\n".join(value for flag, value in pairwise(turn["argv"]) if flag == "--config"))
        changed = settings.get("mcp_servers", {})
        entry = tomllib.loads(server) | changed.get("ours", {})
        env = {name: turn["env"][name] for name in ("HOME", "PATH", *entry.get("env_vars", ()))} | entry["env"]
        program = StdioServerParameters(command=entry["command"], args=entry["args"], env=env, cwd=turn["cwd"])

        async def note():
            async with Client(program) as client:
                options = {"ticket": str(ticket), "message": "By MCP"}
                await client.call_tool("ticket_changes", {"command": "ticket note", "options": options})

        anyio.run(note)
        (traces(repo, ticket) / "go").touch()
        serving.communicate(timeout=60)
    authors = {entry["kind"]: entry["author"] for entry in read(repo, ticket)["history"]}
    assert (authors["note"], "other" in changed) == (authors["accept"], False)


def test_in_a_codex_sandbox_without_a_network_a_command_names_the_setting(cli):
    assert "network_access = true" in cli.with_env(CODEX_SANDBOX_NETWORK_DISABLED=1)("ticket", "queue").stderr
