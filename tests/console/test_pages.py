import re
import shlex
from html import unescape

import httpx

from remits_console.site import templates_of
from remits_console.sources import diff_files
from support.console import MARKUP, PICTURE, path_of
from support.loop import IBAN


def text_of(furnished, name):
    page = furnished.client.get(furnished.pages[name]).text
    return " ".join(unescape(re.sub(r"<[^>]+>", " ", page)).split())


def test_every_page_answers_keeps_text_as_text_and_leaves_no_trace_in_the_checkout(furnished):
    repo, client, key = furnished.repo, furnished.client, furnished.repo.ok("console")["url"].partition("=")[2]

    def traces():
        return [each.read_bytes() for each in sorted(repo.cwd.glob(".remits-cli/**/*.jsonl"))]

    before, links = traces(), set()
    for name, path in (furnished.pages | {"customers": f"{path_of(repo, 'prod')}/data/customers?id=ada"}).items():
        page = client.get(path)
        assert (name, page.status_code, re.findall(r'data-outage="([^"]+)', page.text)) == (name, 200, [])
        assert [
            each for each in (MARKUP[:8], "<img src=x", key, "rmt_", IBAN, "failed with") if each in page.text
        ] == []
        links |= {unescape(each).partition("#")[0] for each in re.findall(r'href="(/[^"]*)"', page.text)}
    assert traces() == before
    assert [each["dataMode"] for each in repo.ok("sessions", "list")["sessions"]] == ["test"]
    # One of each kind.
    kinds = {re.sub(r"\d\w*|source/.*|=[^&]*", "", each): each for each in sorted(links)}
    assert [each for each in kinds.values() if client.get(each, follow_redirects=True).status_code != 200] == []


def test_pages_say_what_the_commands_that_they_name_say(furnished):
    page = re.sub("</?span>", "", furnished.client.get(furnished.pages["ticket"]).text)
    shown = re.findall(r"<code>remits-cli (.*?)</code>", page)
    assert furnished.repo.ok(*shlex.split(unescape(shown[0])))["resolution"] in text_of(furnished, "ticket")
    expected = {
        "inbox": ["Round half up", "Refund 480", "Refuse absurd amounts", "could not convert string to float"],
        "run": ["fetching rates", "/cli/meta 200 in", "step load rates", 'return rates[ctx.input["currency"]]'],
        "review": ["9 +! raise ValueError", "Ordinary invoices still post"],
        "source": ["Used by Invoice Inbox", "Uses Invoices"],
        "document": ["In run task_"],
        "workload": ["2 of 6", "waits for rates", "components/lib/rates.py exclusive"],
        "mail": ["CHANGELOG.md shared", "7% for books"],
    }
    for name, parts in expected.items():
        assert [each for each in parts if each not in text_of(furnished, name)] == []


def test_the_lines_of_a_run_lead_to_the_source_that_ran(furnished):
    """The Action had this rate of tax only while that test run began."""
    client, page = furnished.client, furnished.client.get(furnished.pages["test-run"]).text
    suite = client.get(unescape(re.search(r'href="([^"]*/source/[^"#]*)', page)[1])).text
    action = client.get(unescape(re.search(r'href="([^"]*_PostInvoice[^"]*)', suite)[1])).text
    assert ("0.25" in action, "0.25" in text_of(furnished, "source")) == (True, False)


def test_the_rows_of_the_overview_can_be_opened(furnished):
    page = furnished.client.get(furnished.pages["overview"]).text
    assert [name for name in ("lane", "test-run", "verification") if furnished.pages[name] not in page] == []


def test_a_list_can_be_searched_and_is_not_called_empty_when_nothing_matches(furnished):
    for name, wanted in (
        ("data", "INVOICES"),
        ("corpora", "expense"),
        ("repositories", "acme"),
        ("reviews", "absurd"),
        ("verifications", "absurd"),
        ("components-lanes", "main"),
        ("components-variants", "reduced"),
    ):
        found, none = (furnished.client.get(furnished.pages[name], params={"search": q}) for q in (wanted, "zzz"))
        assert ("1\N{EN DASH}1 of 1" in found.text, "Nothing matches" in none.text) == (True, True), name
    history = furnished.client.get(furnished.pages["components-history"], params={"branch": "main"}).text
    assert ("Start the account" in history, "Charge reduced tax" in history) == (True, False)


def test_backticks_in_a_ticket_mark_code_and_none_is_lost_where_they_do_not_pair_up(furnished):
    assert "<code>remits-cli test run</code> shows it" in furnished.client.get(furnished.pages["prod-ticket"]).text
    prose = templates_of("remits_console").get_template("parts.html").module.prose
    assert prose("`<b>`") == "<code>&lt;b&gt;</code>"
    assert [each for each in ("it`s", "```\nx\n```") if prose(each) != each] == []


def test_an_attachment_is_a_picture_or_a_download_and_never_a_page(furnished):
    path = f"{furnished.pages['ticket']}/attachments/0"
    picture, disguised = (furnished.client.get(path, params={"name": name}) for name in ("a.png", "a.html"))
    assert (picture.content, picture.headers["Content-Type"]) == (PICTURE.read_bytes(), "image/png")
    assert disguised.headers["Content-Type"] == "application/octet-stream"


def test_the_key_the_host_and_the_origin_are_checked_on_every_page(furnished):
    client, repo = furnished.client, furnished.repo
    with httpx.Client(base_url=client.base_url, trust_env=False) as stranger:
        for path in (*furnished.pages.values(), "/?key=wrong", "/live.js", "/nothing"):
            assert stranger.get(path).status_code == 401
            for header in ({"Host": "rebound.example"}, {"Origin": "http://127.0.0.1:1"}):
                assert client.get(path, headers=header).status_code == 403
        assert stranger.post("/run", headers={"Cookie": client.get("/").request.headers["Cookie"]}).status_code == 403
    assert client.post("/run", data={"_form": "W1sid2hvYW1pIl0sW10sbnVsbCxudWxsXQ==.forged"}).status_code == 400
    assert "key=" not in repo.with_env(REMITS_ALLOW_PROD="none").ok("console")["url"]

    (repo.cwd / ".remits-cli/tools").mkdir(exist_ok=True)
    (repo.cwd / ".remits-cli/tools/tools.json").symlink_to(repo.write("../secret.json", '{"note": "not for the page"}'))
    shown = client.get("/files").text
    (repo.cwd / ".remits-cli/tools/tools.json").unlink()
    assert ("sessions.json" in shown, "not for the page" in shown) == (True, False)


def test_bad_addresses_get_a_page_that_says_why(furnished):
    here = path_of(furnished.repo)
    expected = {
        "/embedded/5/test/tickets": 404,
        f"{here}/tickets/999": 404,
        f"{here}/nothing": 404,
        f"{here}/runs/--cancel": 404,
        f"{here}/runs?hours=soon": 400,
        f"{here}/data/invoices?where=???": 400,
        f"{here}/tickets/list?page=99": 200,
        f"{here}/tickets/list?page=-1&search=--help": 200,
    }
    assert {path: furnished.client.get(path).status_code for path in expected} == expected


def test_the_lists_of_the_commands_have_pages(furnished):
    repo = furnished.repo
    for line, name in (
        ("ticket queue", "tickets"),
        ("runs", "runs"),
        ("test runs", "runs"),
        ("components list", "components"),
    ):
        whole, second = repo.ok(*line.split()), repo.ok(*line.split(), "--limit", 1, "--offset", 1)
        assert (second[name], second["total"], second["truncated"]) == (whole[name][1:2], whole["total"], True)
    runs, stats = repo.ok("runs"), repo.ok("runs", "stats")
    assert (stats["total"], stats["failed"]) == (runs["total"], repo.ok("runs", "--status", "failed")["total"])
    assert (repo.ok("runs", "--action", "post inv")["total"], repo.ok("runs", "--count-up-to", 2)["total"]) == (3, 2)
    assert repo.ok("ticket", "queue", "--type", "defect", "--priority", "high")["total"] == 1
    for line in ("runs stats", "corpus list", "components list", "listen repositories", "listen files"):
        [suggested] = repo(*line.split()).envelope.next_actions
        followed = repo(*shlex.split(suggested.command)[1:])
        assert (followed.code, followed.envelope.warnings) == (None, [])


def test_a_changed_line_that_looks_like_a_heading_stays_a_line():
    [file] = diff_files(
        "diff --git a/q.sql b/q.sql\n--- a/q.sql\n+++ b/q.sql\n@@ -1,2 +1,2 @@\n--- old\n+++ new\n end\n"
    )
    assert (file.path, [line[:3] for line in file.lines[1:]]) == (
        "q.sql",
        [(None, "-", "-- old"), (1, "+", "++ new"), (2, "", "end")],
    )
