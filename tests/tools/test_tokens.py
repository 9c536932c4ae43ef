from datetime import UTC, datetime

from playwright.sync_api import expect

from support.backstage import base_url, eventually, guest, mint, request
from support.partner import partner
from support.sources import outcomes
from support.tools import get, post, refusal_in, url_of, use

PROD = ("--data-mode", "prod")


def retitle(repo, old, new):
    file = repo.file("embeddables/*_InvoiceDesk.html")
    file.write_text(file.read_text().replace(f"<h1>{old}", f"<h1>{new}"))


def test_a_browser_sees_the_staged_page_and_reaches_only_its_server_side(sample, page):
    retitle(sample, "Invoice desk", "Staged desk")
    minted = sample.ok("token")
    retitle(sample, "Staged desk", "Later desk")
    sample.ok("components", "stage", "--workset")
    page.goto(minted["embeddableUrl"].rstrip("/"))
    expect(page.locator("h1")).to_have_text("Staged desk")
    page.evaluate("remits.call({customer: 'Bo', amount: '1'}).catch(() => null)")
    assert "Bo" in get(minted["url"]).text

    live = url_of(sample, "Invoice Desk", "--live", *PROD)
    with partner(lambda _: {}) as (elsewhere, seen):
        for url in (f"{base_url(sample)}/cli/meta", live, elsewhere):
            assert (
                page.evaluate("url => fetch(url, {mode: 'no-cors'}).then(() => 'reached', () => 'blocked')", url)
                == "blocked"
            )
    assert (seen, request(sample, "whoami", token=minted["token"]).status_code) == ([], 401)
    page.goto(live)
    expect(page.locator("h1")).to_have_text("Invoice desk")
    expect(page.locator("td")).to_have_text("No invoices yet.")


def test_a_token_tells_its_world_and_ends(sample):
    north = use(sample, "mcp_account_view")["childIds"][0]
    minted = sample.ok("token", "--path", "reader/Invoice Inbox", "--as-account", north, "--live", *PROD)
    assert post(minted["url"], json={"amount": 100}).status_code == 200
    [invoice] = use(sample, "mcp_firestore_search", "--target-account", north, *PROD, collection="invoices")[
        "documents"
    ]
    assert invoice["total"] == 110
    for name in ("token", "tokenKey", "url"):
        ran = sample("token", "inspect", "--token", minted[name])
        assert (ran.result["receiptId"], ran.envelope.world["accountId"], ran.result["dataMode"]) == (
            minted["receiptId"],
            north,
            "prod",
        )
        assert minted["token"] not in ran.stdout + ran.stderr
    assert get(minted["url"]).status_code == 405
    assert sample.ok("token", "revoke", "--token", minted["tokenKey"])["expired"]
    assert refusal_in(post(minted["url"], json={})) == (403, "PASS_REFUSED")
    assert sample("token", "inspect", "--token", "rmp_" + "0" * 26).outcome == (2, "TOKEN_NOT_FOUND")
    brief = url_of(sample, "Invoice Desk", "--minutes", 0.01)
    eventually(lambda: get(brief).status_code == 403)
    kept = "".join(file.read_text() for file in (sample.cwd / ".remits-cli").rglob("*") if file.is_file())
    assert minted["token"] not in kept


def test_a_failing_page_shows_its_cause_only_where_it_was_pinned(account):
    account.write("components/embeddables/new_Page.html", "<p>\n{{ missing }}")
    account.land()
    staged, live = (get(url_of(account, "Page", *flags)) for flags in ((), ("--live",)))
    assert (staged.status_code, "_Page.html:2" in staged.text) == (500, True)
    assert (live.status_code, "missing" in live.text) == (500, False)


def test_a_reader_gets_the_same_headers_from_a_case_as_over_http_and_its_run_is_named(account):
    account.write("components/readers/new_Desk.py", "def run(ctx):\n    return ctx.input['headers'].get('x-desk')")
    cases = outcomes(account, asks="assert ctx.reader('Desk', headers={'X-Desk': 'Four'})['body'] == 'Four'")
    assert cases["asks"]["error"] is None
    assert post(url_of(account, "reader/Desk"), headers={"X-Desk": "Four"}).json() == "Four"
    assert [run["name"] for run in account.ok("runs", "--family", "reader")["runs"]] == ["Desk"]


def test_a_token_lasts_as_long_as_was_asked_or_is_refused(sample):
    year = "token", "--path", "Invoice Inbox", "--live", "--minutes", 525_600
    assert (datetime.fromisoformat(sample.ok(*year)["expiresAt"]) - datetime.now(UTC)).days == 364
    program = guest(sample, mint(sample, sample.account_id, seconds=3600))
    assert program(*year).outcome == (4, "FORBIDDEN")
    assert program("platform", "tokens", "create", "--name", "longer", "--days", 2).outcome == (4, "FORBIDDEN")
