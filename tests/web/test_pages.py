"""Pages in a real Chromium, by themselves and in a frame of another origin."""

import csv
import json
import signal
import time

import httpx
import pytest
from playwright.sync_api import expect

from support.backstage import base_url
from support.contention import actions, run, stored
from support.operating import configured
from support.tools import get, post, url_of
from support.web import embeddable, reader, vendor

expect.set_options(timeout=20_000)
PHONE = {"width": 375, "height": 740}
PORTAL = """
<h1>{{ title }}</h1>
<form method="POST" action="{{ home }}"><input name="note" value="a"><button id="add">Add</button>
  <button id="pay" formaction="{{ home }}pay">Pay</button></form>
<form><button id="late" formmethod="post" name="note" value="late">Late</button></form>
<a id="out" href="{{ outside }}/terms" target="_blank">Terms</a> <a id="deep" href="{{ home }}orders/7/">Order</a>
<a id="blob" download="made.txt">Made</a> <img src="{{ home }}dot.svg">
<script>
  localStorage.setItem("seen", 1);
  blob.href = URL.createObjectURL(new Blob([localStorage.getItem("seen")]));
</script>
"""
SERVER = """
import time
things, page = ctx.documents("things"), {"outside": "OUTSIDE"}
if given["path"] == "/call":
    return {"statusCode": 409, "body": {"who": given["visitor"]}}
if given["path"] == "/dot.svg":
    picture = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'
    return {"statusCode": 200, "headers": {"Content-Type": "image/svg+xml"}, "body": picture}
if given["path"] == "/pay":
    return redirect("OUTSIDE/checkout", who="A & B")
if given["params"]:
    return {"statusCode": 410, "body": page | {"title": f"Order {given['params']['id']} of {given['visitor']}"}}
if given["body"]:
    things.add(given["body"])
    time.sleep(0.3)
return page | {"title": f"{things.count()} added"}
"""


@pytest.fixture
def outside():
    """Another origin. It shows the URL in its query in a frame."""

    def answer(request):
        frame = f'<iframe src="{request.url.params.get("frame")}" style="width: 100%; height: 95vh"></iframe>'
        return httpx.Response(200, html=frame if "frame" in request.url.params else f"<h1>{request.url.path}</h1>")

    with vendor(answer) as (url, _):
        yield url


def opened(page, url, outside=None):
    page.goto(f"{outside}/?frame={url}" if outside else url)
    return page.frames[-1]


def saved(page, click):
    with page.expect_download() as download:
        click()
    return download.value.suggested_filename, download.value.path().read_bytes()


def test_a_page_redirects_opens_links_has_paths_and_takes_each_form_once(account, page, outside):
    embeddable(account, PORTAL, SERVER.replace("OUTSIDE", outside), "paths: [pay, dot.svg, 'orders/{id}']")
    url, added = url_of(account, "Portal", "--for", "ada"), 0
    for framing in (None, outside):
        frame = opened(page, url, framing)
        frame.evaluate("add.click(); setTimeout(() => add.click(), 100)")
        expect(frame.locator("h1")).to_have_text(f"{added + 1} added")
        with frame.expect_navigation():
            frame.evaluate("location.reload()")
        assert len(stored(account)) == added + 1
        frame.click("#add")
        expect(frame.locator("h1")).to_have_text(f"{added + 2} added")
        frame.click("#late")
        expect(frame.locator("h1")).to_have_text(f"{added + 3} added")
        with frame.expect_navigation():
            frame.evaluate("location.reload()")
        added += 3
        assert len(stored(account)) == added

        with frame.expect_navigation() as moved:
            frame.click("#deep")
        assert (moved.value.status, frame.inner_text("h1")) == (410, "Order 7 of ada")
        assert frame.evaluate("remits.call().catch(error => [error.status, error.body])") == [409, {"who": "ada"}]
        assert frame.evaluate("[origin, document.images[0].naturalWidth]") == ["null", 9]
        assert saved(page, lambda frame=frame: frame.click("#blob")) == ("made.txt", b"1")
        with page.expect_popup() as popup:
            frame.click("#out")
        expect(popup.value.locator("h1")).to_have_text("/terms")
        assert popup.value.evaluate("[origin, document.referrer]") == [outside, ""]
        popup.value.close()
        frame.click("#pay")
        frame.wait_for_url(f"{outside}/checkout?who=A+%26+B")
    assert {json.dumps(each) for each in stored(account).values()} == {'{"note": "a"}', '{"note": "late"}'}


def test_a_form_that_failed_after_its_request_had_left_does_not_send_it_again(account):
    with vendor(lambda _: httpx.Response(200)) as (bank, seen):
        source = f'if given["body"]:\n    ctx.rest("{bank}", "POST")\n    assert ctx.documents("things").count()'
        embeddable(account, "<form method=post></form>", source).land()
        url, form = url_of(account, "Portal", "--live", "--data-mode", "prod"), {"_form": "1", "amount": "5"}
        assert [post(url, data=form).status_code for _ in range(2)] == [500, 500]
    assert len(seen) == 1


@pytest.mark.slow
@pytest.mark.parametrize("language", ["python", pytest.param("groovy", marks=pytest.mark.slow)])
def test_the_invoice_desk_on_a_phone_and_in_a_frame(platform, language, program, page, outside, tmp_path):
    if language == "groovy":
        program("groovy")
    platform.ok("init", "acme", "--language", language)
    sample = platform.at("acme")
    many = 'for n in range(44):\n    ctx.action("Post Invoice", {"customer": f"Client {n}", "amount": n * 321})'
    actions(sample, Many=many)
    run(sample, "Many")
    url, scan = (
        url_of(sample, "Invoice Desk"),
        {"name": "März.pdf", "mimeType": "application/pdf", "buffer": b"%PDF\xff"},
    )

    def fill(**fields):
        for name, value in fields.items():
            frame.fill(f"[name={name}]", value)

    def look(name):
        assert frame.evaluate("document.documentElement.scrollWidth <= innerWidth")
        page.screenshot(path=tmp_path / f"{name}{'-framed' if framing else ''}.png", full_page=True)

    for framing, customer in ((outside, "<i>Ada</i>"), (None, "=cmd|Größe")):
        frame = opened(page, url, framing)
        expect(frame.locator(".status").first).to_have_css("border-radius", "16px")
        frame.click("text=Older")
        frame.click("text=Older")
        expect(frame.locator("nav span")).to_contain_text("page 3 of 3")
        look("last")
        fill(customer="  ", amount="1e300")
        frame.click("text=Post invoice")
        expect(frame.locator(".problem")).to_have_count(2)
        expect(frame.locator("[name=amount]")).to_have_value("1e300")
        look("problems")
        fill(customer=customer, amount="19.99")
        frame.set_input_files("[type=file]", scan)
        frame.dblclick("text=Post invoice")
        expect(frame.locator("h1")).to_have_text(f"Invoice for {customer}")
        look("detail")
        assert saved(page, lambda frame=frame: frame.click("text=März.pdf")) == (scan["name"], scan["buffer"])
        frame.click("text=All invoices")
        fill(search=customer[1:5].upper())
        frame.click("text=Search")
        expect(frame.locator("tr.invoice")).to_have_count(1)
        look("search")
        name, sheet = saved(page, lambda frame=frame: frame.click("text=Export CSV"))
        [row] = csv.DictReader(sheet.decode("utf-8-sig").splitlines())
        assert (name, row["customer"], row["total"]) == ("invoices.csv", customer.replace("=", "'="), "23.99")
        page.set_viewport_size(PHONE)
    assert len(stored(sample, "invoices")) == 46


@pytest.mark.slow
def test_every_error_is_a_page_without_a_word_of_ours(cli, page, outside, tmp_path):
    repo = configured(cli, uploadMebibytes=11)
    form = '<form method="post" enctype="multipart/form-data"><input type="file" name="f"><button>Send</button></form>'
    source = 'assert "fail" not in given["query"]\nreturn {"statusCode": 404} if "none" in given["query"] else None'
    reader(embeddable(repo, form, source), "pass").land()
    url, revoked, expired = (url_of(repo, "Portal", "--live", *more) for more in ((), (), ("--minutes", 0.01)))
    repo.ok("token", "revoke", "--token", revoked)
    time.sleep(1)
    page.set_viewport_size(PHONE)

    def reads(frame, name, title):
        expect(frame.locator("h1")).to_have_text(title)
        page.screenshot(path=tmp_path / f"{name}.png")
        assert not any(word in frame.inner_text("html").lower() for word in ("remits", "token", "assert", "{"))

    for name, address, title in [
        ("revoked", revoked, "This link does not work"),
        ("expired", expired, "This link does not work"),
        ("cut", f"{base_url(repo)}/t/", "Page not found"),
        ("path", f"{url}nothing/here", "Page not found"),
        ("own", f"{url}?none", "Page not found"),
        ("failed", f"{url}?fail", "Something went wrong"),
        ("reader", url_of(repo, "Inbox", "--live"), "This address is not a page"),
    ]:
        for framing in (outside, None):
            reads(opened(page, address, framing), name, title)
    (large := tmp_path / "large").write_bytes(bytes(12 << 20))
    for framing in (outside, None):
        frame = opened(page, url, framing)
        frame.set_input_files("input[type=file]", large)
        frame.click("button")
        reads(frame, "large", "That is too large")
    assert "remits" not in post(revoked).text
    page.goto(url_of(repo, "Portal") + "?fail")
    expect(page.locator("pre")).to_contain_text("_Portal.py:7")
    page.screenshot(path=tmp_path / "pinned.png")


def test_watching_names_each_save_shows_a_problem_in_the_page_and_outlasts_its_minutes(account, page, tmp_path):
    embeddable(account, "<h1>First</h1>", "pass").write("components/embeddables/new_Portal.css", "")
    with account.spawn("token", "--watch", "--ndjson", "--minutes", 0.05) as watching:

        def save(extension, text):
            account.write(f"components/embeddables/new_Portal.{extension}", text)
            return json.loads(watching.stdout.readline())

        try:
            url, started = json.loads(watching.stdout.readline())["url"], time.monotonic()
            page.goto(url)
            assert save("css", "h1 { color: red }")["files"] == ["components/embeddables/new_Portal.css"]
            expect(page.locator("h1")).to_have_css("color", "rgb(255, 0, 0)")
            assert save("html", "<h1>{% broken")["type"] == "log"
            expect(page.get_by_role("alert")).to_contain_text("new_Portal.html:1")
            page.screenshot(path=tmp_path / "watch.png")
            assert save("html", "<h1>First</h1>")["type"] == "event"
            expect(page.get_by_role("alert")).to_have_count(0)
            time.sleep(max(0, started + 3.2 - time.monotonic()))
            assert get(url).status_code == 200
        finally:
            watching.send_signal(signal.SIGINT)
        assert (watching.wait(20), "Mended: components/embeddables/new_Portal.html" in watching.stderr.read()) == (
            0,
            True,
        )


def test_a_form_that_was_refused_is_not_run_again_by_a_reload(account):
    source = 'ctx.documents("things").add({})\nreturn {"statusCode": 402, "body": {}}'
    url = url_of(embeddable(account, "Declined", source), "Portal")
    assert ([post(url, data={"_form": "1"}).status_code for _ in range(2)], len(stored(account))) == ([402, 402], 1)
