"""Search by meaning, with the real model. `tox -e model` installs the extra, and runs these."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from benchmarks.questions import history, questions
from benchmarks.questions.asking import answered, by_rank_bm25, by_recall, indexed, with_history, with_settings

from support.backstage import eventually
from support.recall import hits
from support.tickets import do, open_ticket

pytestmark = pytest.mark.model


def started(user, **settings):
    (user := with_settings(user, **settings)).ok("init", "acme", "--empty")
    return user.at("acme")


def has_model_process(repo):
    threads = Path(f"/proc/{repo.ok('platform', 'status')['pid']}/task").glob("*/children")
    return any(
        b"model_process" in Path(f"/proc/{pid}/cmdline").read_bytes()
        for each in threads
        for pid in each.read_text().split()
    )


@pytest.mark.parametrize("settings", [{"embeddingModel": None}, {}], ids=["words", "embeddings"])
@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_the_questions_that_are_set_aside(cli, request, database, settings):
    store = {"databaseUrl": request.getfixturevalue("team").database_url} if database == "postgresql" else {}
    repo = indexed(with_history(started(cli, **settings, **store), history()))
    aside = [each for each in questions() if each.is_aside]
    baseline = max(len(answered(by_rank_bm25(history(), stemmed=each), aside)) for each in (True, False))
    ours = answered(by_recall(repo), aside)
    repo.ok("platform", "stop")
    print(f"{len(ours)} of 40, {sum(each.is_reworded for each in ours)} of the 20 reworded; rank_bm25 {baseline}")
    assert len(ours) >= (baseline if settings else 36)


def test_meaning_follows_changes_keeps_to_its_world_and_the_model_leaves_when_idle(cli):
    repo = started(cli, embeddingIdleMinutes=0.05)
    frozen = open_ticket(repo, subject="Frozen goods arrived thawed")
    coded = open_ticket(repo, "--description", "It was refused with ERR_7731.", subject="Upload fails")
    repo.ok("docs", "add", repo.write("../leave.md", "# Leave\n\nStaff get thirty days of holiday."))
    assert repo.ok("recall", "ice cream melted in the van")["byMeaning"]
    assert [hits(repo, each)[0]["id"] for each in ("ice cream melted in the van", "ERR_7731")] == [
        str(frozen),
        str(coded),
    ]
    assert [each["title"] for each in repo.ok("docs", "search", "employee vacation", "--semantic")["hits"]] == ["Leave"]
    assert hits(repo, "ice cream melted in the van", "--data-mode", "prod", "--category", "ticket") == []
    assert [hits(repo, each) for each in ("who won the football world cup", "quantum marmalade")] == [[], []]

    eventually(lambda: not has_model_process(repo))
    do(repo, "note", coded, "--message", "A puppy chewed through the network cable.")
    assert (hits(repo, "dog bit the ethernet wire")[0]["id"], has_model_process(repo)) == (str(coded), True)
    status = repo.ok("docs", "reindex")
    assert (status["embedded"], hits(repo, "dog bit the ethernet wire")[0]["id"]) == (status["passages"], str(coded))
    assert "onnxruntime" not in Path(f"/proc/{repo.ok('platform', 'status')['pid']}/maps").read_text()
    assert not list(Path(repo.env["HOME"]).glob(".cache/Microsoft")), "onnxruntime has prepared to report"


def test_without_its_model_a_search_says_so_and_ranks_by_words(cli):
    repo = started(cli, embeddingModel=str(cli.cwd / "no-model"))
    ticket = open_ticket(repo, subject="The gnu has escaped")
    ran = repo("recall", "gnu")
    assert (ran.result["byMeaning"], ran.result["hits"][0]["id"]) == (False, str(ticket))
    assert "ranked by words alone" in ran.stderr
    assert repo("docs", "search", "gnu", "--semantic").code == "NO_EMBEDDINGS"


def test_a_provider_gets_only_masked_text_and_another_model_embeds_everything_again(cli):
    asked = []

    class Provider(BaseHTTPRequestHandler):
        def do_POST(self):
            asked.append(
                (
                    self.path,
                    self.headers["Authorization"],
                    body := json.loads(self.rfile.read(int(self.headers["Content-Length"]))),
                )
            )
            vectors = [[1, 0.1] if "gnu" in text or "wildebeest" in text else [0.1, 1] for text in body["input"]]
            self.send_response(200)
            self.end_headers()
            self.wfile.write(
                json.dumps(
                    {"data": [{"index": place, "embedding": each} for place, each in enumerate(vectors)]}
                ).encode()
            )

    repo = started(cli)
    ticket = open_ticket(repo, "--description", "password: hunter2hunter", subject="The gnu has escaped")
    indexed(repo).ok("platform", "stop")
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        repo = with_settings(repo, embeddingModel="provider:small", aiUrl=url, aiKey="made-up")
        assert [each["id"] for each in hits(repo, "wildebeest token=abc123456")] == [str(ticket)]
        server.shutdown()
    assert {(path, key, body["model"]) for path, key, body in asked} == {("/v1/embeddings", "Bearer made-up", "small")}
    assert [each in str(asked) for each in ("escaped", "hunter2", "abc123456")] == [True, False, False]
