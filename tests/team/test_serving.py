"""What `platform serve` refuses, limits and reports."""

import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from support.backstage import eventually
from support.certificates import self_signed
from support.teams import administrator, new_account

SLOW_TOOL = "import time\ndef run(ctx):\n    time.sleep(3)\n    return 'done'\n"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def scrape(port):
    text = httpx.get(f"http://127.0.0.1:{port}/metrics", trust_env=False).text
    families = text_string_to_metric_families(text)
    return {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}


def test_serve_names_what_is_wrong_with_how_it_was_started(cli):
    nowhere = "--database-url", f"postgresql://ada:hunter2@/remits?host={cli.cwd}"
    with socket.create_server(("127.0.0.1", 0)) as taken:
        attempts = {
            (): "USAGE",
            ("--database-url", "sqlite:///x"): "BAD_SETTINGS",
            ("--settings", "absent.json"): "BAD_SETTINGS",
            ("--public-url", "http://remits.example.com", *nowhere): "BAD_SETTINGS",
            ("--host", "0.0.0.0", *nowhere): "INSECURE_HOST",
            ("--port", taken.getsockname()[1], *nowhere): "USAGE",
            nowhere: "TRANSIENT",
        }
        answers = {flags: cli("platform", "serve", "--port", 0, *flags) for flags in attempts}
    assert {flags: ran.code for flags, ran in answers.items()} == attempts
    assert not any("hunter2" in ran.stdout + ran.stderr for ran in answers.values())


@pytest.mark.slow
def test_it_serves_https_and_refuses_what_reached_its_proxy_in_clear(team, tmp_path, program):
    certificate, key = self_signed(program("openssl"), tmp_path)
    direct, proxied = team.replica("--tls-cert", certificate, "--tls-key", key), team.replica("--proxy", "127.0.0.1")
    admin = administrator(team, direct)
    assert direct.url.startswith("https://")
    assert admin.with_env(SSL_CERT_FILE=certificate).ok("whoami")["email"] == "ada@example.com"

    def status(path, scheme):
        forwarded = {"X-Forwarded-For": "203.0.113.9", "X-Forwarded-Proto": scheme}
        headers = forwarded | {"Authorization": f"Bearer {admin.env['REMITS_TOKEN']}"}
        return httpx.get(f"{proxied.url}/cli/{path}", headers=headers, trust_env=False).status_code

    assert [status("whoami", "https"), status("ready", "http"), status("health", "http")] == [200] * 3
    assert status("whoami", "http") >= 400


@pytest.mark.slow
def test_an_account_is_held_to_its_limits_and_the_metrics_show_it(team):
    team.settings |= {"requestsPerMinute": 60, "requestMebibytes": 1, "runsPerAccount": 1}
    admin = administrator(team, team.replica("--metrics-port", port := free_port()))
    repo, other = new_account(admin), new_account(admin, "other")
    headers = {"Authorization": f"Bearer {admin.env['REMITS_TOKEN']}"}
    with httpx.Client(base_url=admin.env["REMITS_BASE_URL"], headers=headers, trust_env=False) as http:
        world = {"repoAccountId": repo.account_id}
        assert http.post("/cli/tickets/create", params=world, json={"subject": "x" * (1 << 20)}).status_code == 413

        repo.write("components/tools/new_Slow.py", SLOW_TOOL.replace("3", "50"))
        with repo.spawn("tool", "--name", "Slow") as first:
            eventually(lambda: scrape(port)["remits_tasks_here",])
            assert "limit of runs" in repo("tool", "--name", "Slow").stderr
            first.kill()

        answers = [http.get("/cli/whoami", params=world) for _ in range(70)]
    assert (answers[-1].status_code, answers[-1].json()["error"]["code"]) == (429, "RATE_LIMITED")
    assert other("whoami").envelope.ok
    readings = scrape(port)
    assert readings["remits_request_seconds_count", "/cli/whoami", "429"] >= 10
    assert (readings["remits_nodes", "replica"], readings["remits_nodes", "worker"]) == (1, 0)


@pytest.mark.slow
def test_a_replica_that_is_told_to_stop_answers_what_it_has_begun(team):
    replica = team.replica("--metrics-port", port := free_port())
    repo = new_account(administrator(team, replica))
    repo.write("components/tools/new_Slow.py", SLOW_TOOL)
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(repo.ok, "tool", "--name", "Slow")
        eventually(lambda: scrape(port)["remits_tasks_here",])
        assert replica.stop() == 0
        assert answer.result()["result"] == "done"
    assert f"The replica {replica.id} has stopped." in replica.log.read_text()


@pytest.mark.slow
def test_a_replica_is_alive_but_not_ready_without_its_database(team, postgresql_server):
    url = team.replica().url

    def probes():
        return [httpx.get(f"{url}/cli/{name}", trust_env=False).status_code for name in ("health", "ready")]

    postgresql_server.crash()
    try:
        assert probes() == [200, 503]
    finally:
        postgresql_server.start()
    assert probes() == [200, 200]


@pytest.mark.slow
def test_a_run_that_no_worker_will_take_says_so_before_it_waits(team):
    repo = new_account(administrator(team, team.replica()))
    repo.ok("components", "new", "test", "First")
    with repo.spawn("test", "run") as process:
        assert "No worker is alive" in process.stderr.readline()
        team.worker()
        process.wait(60)
    assert "No worker is alive" not in repo("test", "run").stderr
