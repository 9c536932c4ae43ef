import json
import os
import shutil
import signal
import socket
import subprocess

import httpx
import pytest
from playwright.sync_api import expect

from support.backstage import eventually
from support.fleet import ACCEPT, COMPLETE, PAUSE, equipped, paused, reaches, scripted, tmux, traces, turns
from support.landing import client_of
from support.tickets import kinds, read


@pytest.fixture
def repo(cli, program):
    program("tmux")
    with equipped(cli) as user:
        user.ok("init", "home/acme")
        yield user.at("home/acme")


def start(repo, *flags):
    return repo.ok("start", "--port", 0, *flags)


def state(repo, name="service-state.json"):
    return json.loads((repo.state / name).read_text())


@pytest.mark.slow
def test_from_ticket_to_resolution_in_a_pane_with_every_step_live_in_the_browser(repo, page):
    repo.ok("init", "../other", "--empty")
    page.goto(start(repo)["dashboardUrl"])
    page.goto(f"{page.url}embedded/{repo.account_id}/test/tickets")
    asking = [ACCEPT, PAUSE, 'rm "$F/go"', "remits-cli ticket ask --ticket $T --question '<b>Round</b> up?'"]
    editing = [
        ACCEPT,
        "remits-cli ticket lease --ticket $T",
        "echo '# Checked.' | tee -a components/actions/*_PostInvoice.py",
    ]
    working = [*editing, "remits-cli test run", "remits-cli agent status --activity Testing", PAUSE, COMPLETE]
    ticket = scripted(
        repo,
        asking,
        working,
        flags=["--account-id", client_of(repo)],
        subject="<script>alert(1)</script> #(touch pwned);",
    )
    card = page.locator(f"[data-ticket='{ticket}']")

    expect(card).to_have_attribute("data-status", "accepted", timeout=30_000)
    expect(card).to_contain_text("<script>alert(1)</script>")
    pane = eventually(lambda: state(repo, "dispatch-panes.json").get(f"ticket:{ticket}"))
    assert (
        tmux(repo, "display-message", "-p", "-t", pane, "#{session_name} #{pane_title}")
        == f"remits-listener ticket {ticket}\n"
    )
    assert "thread.started" in tmux(repo, "capture-pane", "-p", "-t", pane)
    (traces(repo, ticket) / "go").touch()

    page.get_by_label("<b>Round</b> up?").fill("Yes, up")
    scripted(repo, [ACCEPT, COMPLETE])
    expect(page.locator("[data-status=resolved]")).to_have_count(1, timeout=30_000)
    expect(page.get_by_label("<b>Round</b> up?")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Answer: done.")).to_be_visible()
    page.get_by_role("link", name="Overview").click()
    expect(page.locator("[data-key=agents]")).to_contain_text("Testing", timeout=30_000)
    expect(page.locator("[data-key=Lanes] tbody tr")).to_have_count(1)
    expect(page.locator("[data-key='Test runs']")).to_contain_text("passed")
    page.get_by_role("link", name=f"#{ticket}").click()
    expect(page.get_by_role("region", name="The worker's output")).to_contain_text("thread.started")
    page.get_by_label("Pages").get_by_role("link", name="Tickets").click()
    (traces(repo, ticket) / "go").touch()
    expect(card).to_have_attribute("data-status", "pending_review", timeout=30_000)
    assert eventually(lambda: read(repo, ticket)["change"])["commits"] == ["Uncommitted work"]

    first, second = turns(repo, ticket)
    assert second["ticket"]["history"][-2]["data"] == {"message": "Yes, up"}
    assert (repo.at(first["cwd"]).account_id, repo.git("status", "--porcelain")) == (repo.account_id, "")
    assert "rmt_" not in page.content()
    assert "key=" not in page.url
    assert f"ticket {ticket} resumed with claude in pane" in (repo.state / "tmux-activity.log").read_text()


@pytest.mark.slow
def test_killing_the_service_the_platform_and_a_worker_loses_no_ticket_and_doubles_none(repo):
    script = [ACCEPT, PAUSE, COMPLETE]
    tickets = [scripted(repo, script) for _ in range(3)]
    service = start(repo)["pid"]
    for ticket in tickets:
        paused(repo, ticket)

    os.kill(service, signal.SIGKILL)
    eventually(lambda: not repo.ok("listen", "status")["running"])
    tickets.append(scripted(repo, script))
    start(repo)
    paused(repo, tickets[3])
    os.kill(repo.ok("platform", "status")["pid"], signal.SIGKILL)
    for ticket, victim in zip(tickets, ("pid", "keeper"), strict=False):
        os.kill(turns(repo, ticket)[0][victim], signal.SIGKILL)
        paused(repo, ticket)

    for ticket in tickets:
        (traces(repo, ticket) / "go").touch()
    assert [reaches(repo, ticket, "resolved")["runs"] for ticket in tickets] == [2, 2, 1, 1]
    assert [kinds(repo, ticket).count("complete") for ticket in tickets] == [1] * 4
    assert not list(traces(repo, "").glob("*/TWICE"))


@pytest.mark.slow
def test_a_full_window_gets_another_and_a_strangers_pane_is_left_alone(repo):
    tmux(repo, "-f", "/dev/null", "new-session", "-d", "-s", "remits-listener", "-x", "20", "-y", "2", "cat")
    repo.write(str(repo.state / "dispatch-panes.json"), '{"ticket:1": "%0", "task:theirs": "%0"}')
    start(repo)
    ticket = scripted(repo, [ACCEPT, PAUSE, COMPLETE])
    paused(repo, ticket)
    assert len(tmux(repo, "list-windows", "-t", "remits-listener").splitlines()) == 2
    assert tmux(repo, "capture-pane", "-p", "-t", "%0").strip() == ""
    assert state(repo, "dispatch-panes.json")["task:theirs"] == "%0"


@pytest.mark.slow
def test_without_tmux_it_says_so_and_runs_workers_headless(repo, program):
    for name in ("git", "sh"):
        (repo.cwd / f"../../bin/{name}").symlink_to(program(name))
    bare = repo.with_env(PATH=(repo.cwd / "../../bin").resolve())
    assert "headless" in bare("listen", "--port", 0).stdout
    ticket = scripted(repo, [ACCEPT, COMPLETE])
    assert reaches(repo, ticket, "resolved")["runs"] == 1


@pytest.mark.slow
def test_it_serves_only_the_lanes_that_you_are_signed_in_to(repo):
    live = repo.with_env(REMITS_DATA_MODE="prod")
    ticket = scripted(live, [ACCEPT, COMPLETE])
    start(repo)
    reaches(repo, scripted(repo, [ACCEPT, COMPLETE]), "resolved")
    assert read(live, ticket)["runs"] == 0
    live.ok("auth")
    reaches(live, ticket, "resolved")
    assert [(each["host"], each["connected"]) for each in state(repo)["websockets"]] == [("embedded", True)]


def test_there_is_one_service_and_it_finds_repositories_and_keeps_its_files(repo):
    (repo.state / "account-repos.json").unlink()
    outside = repo.at("/")
    first = start(outside)
    assert start(outside)["pid"] == first["pid"] == int((repo.state / "listener.pid").read_text())
    eventually(lambda: state(repo)["repoDiscovery"])
    assert state(repo, "account-repos.json")[str(repo.account_id)]["directory"] == str(repo.cwd)
    assert state(repo)["dashboardUrl"] == first["dashboardUrl"]
    assert outside.ok("listen", "stop")["running"] is False
    assert (state(repo)["running"], (repo.state / "listener.pid").exists()) == (False, False)


def test_the_npm_clis_service_and_a_busy_port_are_left_alone(cli):
    with subprocess.Popen(["sleep", "30"]) as theirs, socket.create_server(("127.0.0.1", 0)) as busy:
        file = cli.write(str(cli.state / "listener.pid"), str(theirs.pid))
        outcomes = [cli("start", "--port", 0).code, cli("stop").code, theirs.poll()]
        theirs.kill()
        file.unlink()
        assert outcomes == ["FOREIGN_SERVICE", None, None]
        assert "PORT_IN_USE" in cli("start", "--port", busy.getsockname()[1]).stderr


def test_the_address_that_status_gives_opens_the_control_center_and_stays_out_of_logs(repo):
    key = start(repo)["dashboardUrl"].partition("=")[2]
    for url in (
        repo.ok("status")["checks"]["service"]["details"]["dashboardUrl"],
        repo.ok("listen", "status")["dashboardUrl"],
    ):
        assert httpx.get(url, follow_redirects=True, trust_env=False).status_code == 200
    shown = [repo("doctor", "--json").stdout, repo.with_env(REMITS_ALLOW_PROD="none")("status", "--json").stdout]
    assert key not in "".join([*shown, *(file.read_text() for file in repo.state.rglob("*.log"))])


@pytest.mark.slow
def test_a_platform_that_was_stopped_stays_stopped_and_the_service_says_so(repo):
    def connected():
        return [each["connected"] for each in state(repo)["websockets"]]

    start(repo)
    eventually(lambda: connected() == [True])
    repo.ok("platform", "stop")
    eventually(lambda: connected() == [False] and state(repo)["problems"], 10)
    assert "websocket to embedded is down" in (repo.state / "tmux-activity.log").read_text()
    assert not repo("platform", "status").result["running"]
    reaches(repo, scripted(repo, [ACCEPT, COMPLETE]), "resolved")
    eventually(lambda: connected() == [True])


def test_in_the_foreground_it_writes_its_address_and_its_activity_to_a_file_at_once(repo):
    log = repo.cwd / "../service.txt"
    with log.open("w") as output, repo.spawn("start", "--foreground", "true", "--port", 0, stdout=output) as service:
        try:
            eventually(lambda: "subscribed" in log.read_text(), 15)
        finally:
            service.terminate()
            service.communicate()
    assert "Control center: http://127.0.0.1:" in log.read_text()


def test_it_leaves_when_its_state_folder_is_deleted_and_starts_no_platform_there(repo):
    platform = repo.ok("platform", "status")["pid"]
    with repo.spawn("start", "--foreground", "--port", 0) as service:
        try:
            eventually(lambda: (repo.state / "service-state.json").exists() and state(repo)["websockets"])
            shutil.rmtree(repo.state, ignore_errors=True)
            service.communicate(timeout=10)
        finally:
            if service.poll() is None:
                service.kill()
                os.kill(platform, signal.SIGKILL)
    assert not repo("platform", "status").result["running"]
