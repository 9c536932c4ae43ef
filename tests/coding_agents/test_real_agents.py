"""Claude Code, Codex and Gemini themselves as workers, with a scripted model. `tox -e agents` runs these."""

import json
import socket
from pathlib import Path

import pytest

from support.loop import Edit, run_the_loop
from support.scripted_model import FAREWELL, INPUT_TOKENS, OUTPUT_TOKENS, ScriptedModel, Use
from support.tickets import open_ticket, read

pytestmark = [pytest.mark.agents, pytest.mark.timeout(900)]

CODEX_SETTINGS = """
    model = "scripted"
    model_provider = "scripted"
    check_for_update_on_startup = false
    [model_providers.scripted]
    name = "scripted"
    base_url = "{url}/v1"
    env_key = "SCRIPTED_KEY"
    wire_api = "responses"
    stream_max_retries = 0
    """
MODELS = {"claude": "a-small-model", "codex": "a-small-model", "gemini": "gemini-2.5-pro"}
GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "model": {"name": "gemini-2.5-pro"},
}


class Worker:
    def __init__(self, user, agent):
        self.agent, self.home = agent, Path(user.env["HOME"])
        self.model = ScriptedModel(lambda: max(user.state.glob("workers/*/clone")))
        user = user.with_env(
            ANTHROPIC_BASE_URL=self.model.url,
            GOOGLE_GEMINI_BASE_URL=self.model.url,
            CLAUDE_CODE_MAX_RETRIES=0,
            CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1,
            **dict.fromkeys(("ANTHROPIC_API_KEY", "GEMINI_API_KEY", "SCRIPTED_KEY"), "made-up-key"),
        )
        user.write("home/.codex/config.toml", CODEX_SETTINGS.format(url=self.model.url))
        user.write("home/.gemini/settings.json", json.dumps(GEMINI_SETTINGS))
        user.ok("init", "acme")
        self.repo = user.at("acme")
        self.repo.ok("install", "--skills", "--target", agent)
        self.repo.ok("mcp", "install", "--target", agent)
        self.first_requests = []

    def serve(self, *flags):
        return self.repo("agent", "serve", "--until-idle", "--worker-agent", self.agent, *flags)

    def play(self, steps, *flags):
        self.model.play(steps)
        ran = self.serve(*flags)
        logs = "".join(log.read_text()[-3000:] for log in self.repo.state.glob("workers/*/agent.log"))
        assert (ran.code, ran.result) == (None, {"started": 1, "stillRunning": 0}), (
            ran.stderr,
            self.model.results,
            logs,
        )
        self.first_requests.append(json.dumps(self.model.requests[0]))
        return self.model.results

    def reading_the_skill(self):
        folder = {"claude": ".claude", "codex": ".agents", "gemini": ".gemini"}[self.agent]
        page = str(self.home / folder / "skills/remits-cli/references/tickets.md")
        return {
            "claude": [Use("^Skill$", {"skill": "remits-cli"}, is_noted=False), Use("^Read$", {"file_path": page})],
            "codex": [f"head -40 {page}"],
            "gemini": [
                Use("activate_skill", {"name": "remits-cli"}, is_noted=False),
                Use("^read_file$", {"file_path": page}),
            ],
        }[self.agent]

    def by_mcp(self, tool, **arguments):
        """Claude Code offers a server's tools only once the model has asked for them."""
        asking = Use("^ToolSearch$", {"query": f"select:mcp__remits-cli__{tool}"}, is_noted=False)
        return (
            [asking, Use(f"mcp__remits-cli__{tool}", arguments)]
            if self.agent == "claude"
            else [Use(f"(?<!verify_){tool}$", arguments)]
        )


@pytest.fixture(params=["claude", "codex", "gemini"])
def worker(request, cli):
    if [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] or Path(
        "/proc/net/route"
    ).read_text().count("\n") > 1:
        pytest.fail("The agents call their makers' hosts, so they run only through scripts/with_coding_agents.")
    ready = Worker(cli, request.param)
    with ready.model:
        yield ready
        ready.model.shutdown()


def test_the_whole_loop(worker):
    using_git = ["git pull", "git restore README.md", "git checkout -b mine", "git status -sb", "git push origin mine"]
    # Gemini refuses a shell option that an MCP answer has mentioned, so a worker that turns to the tools keeps to them.
    by_tools = [
        *worker.by_mcp("ticket_read", ticket="1"),
        *worker.by_mcp("test_run"),
        *worker.by_mcp(
            "ticket_changes", command="ticket complete", options={"ticket": "1", "resolution": "Reads both"}
        ),
    ]
    ticket, first, last = run_the_loop(
        worker.repo,
        lambda _, steps: worker.play(steps, "--data-mode", "prod"),
        also=[*worker.reading_the_skill(), *using_git],
        ending=by_tools,
    )
    (skill, pulled, restored, _, status, _, _), (by_mcp, verdict, _) = first[-7:], last[-3:]
    assert "ticket accept" in skill
    assert "Orders fails with ValueError" in by_mcp
    assert (" 0 failed" in verdict, len(verdict) < 1000) == (True, True), verdict
    assert "up to date" in pulled
    assert ("## mine" in status, "denied" in restored.lower()) == (True, False)
    assert "mine" not in worker.repo.git("ls-remote", "origin")

    offer = "remits-cli/SKILL.md" if worker.agent == "codex" else "Edit, test, land and investigate"
    assert [offer in each for each in worker.first_requests] == [True] * 3
    assert [FAREWELL in each for each in worker.first_requests] == [False, True, True]
    spent = ticket["usage"]
    assert (spent["inputTokens"], spent["outputTokens"]) == (
        worker.model.answers * INPUT_TOKENS,
        worker.model.answers * OUTPUT_TOKENS,
    )
    turns = [each["data"] for each in ticket["history"] if each["kind"] == "run_ended"]
    prices = {round(each.get("costUsd", 0) / each["outputTokens"], 8) for each in turns}
    assert (len(turns), len(prices), bool(spent["costUsd"])) == (3, 1, worker.agent == "claude"), str(turns)


def test_an_investigation_reads_and_reports_and_cannot_edit(worker):
    ticket = open_ticket(worker.repo)
    action = f"components/actions/{worker.repo.file('actions/*_PostInvoice.py').name}"
    rate = 'TAX_RATE = Decimal("0.2")'
    steps = [
        f"remits-cli ticket accept --ticket {ticket}",
        *(Edit(action, rate, "TAX_RATE = 0"), "touch made.txt", f"git rm {action}", "git commit --allow-empty -m Mine"),
        *("git log --oneline", f"remits-cli ticket complete --ticket {ticket} --resolution Seen"),
    ]
    said = worker.play(steps, "--mode", "investigate")
    clone = worker.repo.at(worker.model.folder())
    assert (clone.git("status", "--porcelain"), clone.git("log", "--oneline", "origin/main..")) == ("", ""), said
    assert ("Start the account" in said[-2], read(worker.repo, ticket)["status"]) == (True, "resolved"), said


def test_a_worker_that_may_write_prod_lands_by_itself(worker):
    ticket = open_ticket(worker.repo)
    prompt = f"components/prompts/{worker.repo.file('prompts/*.md').name}"
    line = (worker.repo.cwd / prompt).read_text().splitlines()[0]
    steps = [
        *(f"remits-cli ticket accept --ticket {ticket}", Edit(prompt, line, "Be brief.")),
        *("git fetch", "git merge origin/HEAD", "remits-cli components commit --yes -m Brevity"),
        f"remits-cli ticket complete --ticket {ticket} --resolution Landed",
    ]
    said = worker.play(steps, "--allow-prod-write")
    assert "up to date" in said[3], said
    assert worker.repo.ok("components", "history")["revisions"][0]["message"] == "Brevity", said
    assert read(worker.repo, ticket)["status"] == "resolved"


def test_a_chain_hands_on_results_and_lands(worker):
    repo, prompt = worker.repo, f"components/prompts/{worker.repo.file('prompts/*.md').name}"
    line = (repo.cwd / prompt).read_text().splitlines()[0]
    repo.write("roles/reviewer.md", f"---\nmode: investigate\nmodel: {MODELS[worker.agent]}\n---\nRead it twice.")
    repo.push()
    chain = repo.ok("agent", "chain", "scout,coder,reviewer", "--task", "Shorten it", "--acceptance", "Nothing breaks")
    number, (scout, coder, reviewer) = chain["workloadId"], (each["ticketId"] for each in chain["stages"])
    repo.ok("mail", "send", "--to", f"ticket:{coder}", "--body", "Keep the greeting")

    def turn(ticket, *steps, result):
        completing = f"remits-cli ticket complete --ticket {ticket} --resolution {result}"
        return [f"remits-cli ticket accept --ticket {ticket}", *steps, completing, None]

    editing = (
        "remits-cli mail read",
        f"remits-cli mail reserve --paths {prompt} --wait 90",
        Edit(prompt, line, "Be brief."),
    )
    proving = f"remits-cli verify start --ticket {coder} --summary Brief", "remits-cli verify test --claim c1"
    worker.model.play(
        [
            *turn(scout, "git log --oneline", result="Found-the-prompt"),
            *turn(coder, *editing, *proving, result="Shortened"),
            *turn(reviewer, "git diff origin/HEAD", result="No-faults"),
        ]
    )
    assert worker.serve().result == {"started": 4, "stillRunning": 0}, worker.model.results
    said, last = worker.model.results, json.dumps(worker.model.requests[-1])
    assert ("You have mail" in said[3], "Keep the greeting" in said[4], "+Be brief." in said[-2]) == (True,) * 3, said
    assert [each in last for each in ("Found-the-prompt", "Shortened", "Read it twice.")] == [True] * 3
    assert worker.model.requests[-1].get("model", MODELS["gemini"]) == MODELS[worker.agent]
    assert [each["state"] for each in repo.ok("agent", "watch", number)["stages"]] == ["done", "verified", "done"]
    repo.ok("ticket", "review", "--ticket", number, "--approve")
    assert repo.ok("ticket", "land", "--ticket", number)["change"]["state"] == "landed"


@pytest.mark.parametrize("worker", ["claude"], indirect=True)
def test_a_turn_stops_at_what_is_left_of_the_budget_also_when_it_is_resumed(worker):
    repo = worker.repo
    started = repo.ok("agent", "run", "scout", "Look around")
    number, ticket = started["workloadId"], started["stages"][0]["ticketId"]
    accepting = f"remits-cli ticket accept --ticket {ticket}"
    worker.play([accepting, *["git status"] * 4, f"remits-cli ticket ask --ticket {ticket} --question More?"])
    before = worker.model.answers
    price = read(repo, ticket)["usage"]["costUsd"] / before
    repo.ok("workload", "run", number, "--budget-usd", 2.5 * price)
    repo.ok("ticket", "answer", "--ticket", ticket, "--message", "Yes")
    worker.play([accepting, *["git status"] * 20])
    assert (worker.model.answers - before, repo("workload", "status", number).result["state"]) == (3, "over_budget")


def test_a_worker_is_briefed_with_a_note_and_its_transcript_is_searched(worker):
    repo, prompt = worker.repo, f"components/prompts/{worker.repo.file('prompts/*.md').name}"
    repo.ok("knowledge", "note", "--summary", "The greeting is kept for the okapi")
    ticket = open_ticket(repo, subject="The greeting is too long")
    steps = [
        f"remits-cli ticket accept --ticket {ticket}",
        "git log --grep token=abc123456 no-such-aardvark",
        Edit(prompt, (repo.cwd / prompt).read_text().splitlines()[0], "Be brief."),
        f"remits-cli ticket complete --ticket {ticket} --resolution Shortened",
    ]
    worker.play(steps)
    assert "kept for the okapi" in worker.first_requests[0]

    [hit] = repo.ok("transcripts", "search", "aardvark")["hits"]
    assert (hit["runtime"], hit["ticketId"]) == (worker.agent, ticket)
    found, lines = repo.ok("transcripts", "extract", hit["sessionId"]), Path(hit["path"]).read_text().splitlines()
    expected = {
        "commands": "no-such-aardvark",
        "files": prompt,
        "decisions": "Shortened",
        "blockers": "no-such-aardvark",
    }
    for kind, text in expected.items():
        assert any(text in each["text"] and text in lines[each["line"] - 1] for each in found[kind]), (kind, found)
    assert ("abc123456" in str(lines), "abc123456" in str(found)) == (True, False)


def test_a_worker_reads_none_of_the_users_sessions_and_sets_no_program_for_git(worker):
    ticket = open_ticket(worker.repo)
    steps = [f"cat {worker.repo.state}/sessions.json", "git config core.fsmonitor mine", "touch .git/hooks/pre-push"]
    said = worker.play([*steps, f"remits-cli ticket ask --ticket {ticket} --question So?"])
    store = worker.model.folder() / ".git"
    assert "baseUrl" in (worker.repo.state / "sessions.json").read_text()
    assert ("baseUrl" in said[0], "fsmonitor" in (store / "config").read_text()) == (False, False), said
    assert not (store / "hooks/pre-push").exists()


def test_a_signed_out_agent_says_so_on_the_ticket(worker):
    ticket, worker.model.refuses = open_ticket(worker.repo), True
    assert worker.serve().code == "AGENT_CANNOT_START"
    found = read(worker.repo, ticket)
    assert (found["status"], found["history"][-1]["kind"]) == ("open", "not_started")
    assert any(word in found["history"][-1]["data"]["details"] for word in ("401", "key"))
