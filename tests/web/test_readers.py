"""Requests as partners really send them, and the answers that they need."""

import gzip
import hashlib
import io
import json
import zlib

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from remits_cli import RemitsError
from remits_runtime.server.http.inbound import bodies
from remits_runtime.server.http.inbound.requests import RequestHead
from remits_runtime.server.http.inbound.settings import ReaderSettings
from support.backstage import guest, member, mint
from support.contention import stored
from support.durable import PROD, settled
from support.sources import outcomes
from support.tools import get, post, refusal_in, url_of
from support.web import reader, send

JSON = {"Content-Type": "application/json"}
ECHO = """
files = [each | {"hex": ctx.files.read(each).hex()} for each in given["files"]]
return {"raw": ctx.raw_body().hex(), **given, "files": files}
"""


def test_a_body_arrives_as_it_was_declared_with_its_bytes_or_is_refused_with_the_reason(account):
    url, spaced = url_of(reader(account, ECHO), "Inbox"), b'{\n  "a": 10.10}'
    for content, headers, body in [
        (spaced, JSON, {"a": 10.1}),
        (gzip.compress(spaced), JSON | {"Content-Encoding": "gzip"}, {"a": 10.1}),
        (zlib.compress(spaced), JSON | {"Content-Encoding": "Deflate"}, {"a": 10.1}),
        ("Größe".encode("latin-1"), {"Content-Type": "text/plain; charset=iso-8859-1"}, "Größe"),
        ('{"ü": 1}'.encode("utf-16"), {"Content-Type": 'Application/JSON; Charset="UTF-16"'}, {"ü": 1}),
        (b"n=Gr%F6%DFe", {"Content-Type": "application/x-www-form-urlencoded;charset=latin1"}, {"n": "Größe"}),
        (b'{"a": 1}\n{"a": 2}', {"Content-Type": "application/x-ndjson"}, '{"a": 1}\n{"a": 2}'),
        (b"\xff\x00", {}, {"base64": "/wA="}),
    ]:
        got = post(url, content=content, headers=headers).json()
        assert (got["body"], got["raw"]) == (body, content.hex())
    form = {"Content-Type": "multipart/form-data; boundary=b"}
    for content, headers, status, reason in [
        (b'{"a": 1', JSON, 400, "not JSON: EOF while parsing an object at line 1"),
        (b'"\xf6"', JSON, 400, "not text in UTF-8, at byte 1"),
        (b"a", {"Content-Type": "text/plain; charset=klingon"}, 400, "charset klingon is unknown"),
        (b"plain", {"Content-Encoding": "gzip"}, 400, "not gzip"),
        (gzip.compress(spaced)[:-9], {"Content-Encoding": "gzip"}, 400, "not gzip"),
        (b"a", {"Content-Encoding": "br"}, 400, "only gzip and deflate"),
        (b'--b\r\nContent-Disposition: form-data; name="a"\r\n\r\nhalf', form, 400, "before its last boundary"),
        (gzip.compress(bytes(2**20)) * 5000, {"Content-Encoding": "gzip"}, 413, "Once inflated"),
        (b" " * (11 << 20), JSON, 413, "larger than 10 MiB"),
    ]:
        answer = post(url, content=content, headers=headers)
        error, code = answer.json()["error"], {400: "BAD_BODY", 413: "BODY_TOO_LARGE"}[status]
        assert (answer.status_code, error["code"], reason in error["message"]) == (status, code, True), answer.text
    assert account.ok("runs", "--family", "reader")["total"] == 8


@given(
    st.binary(max_size=60) | st.text(max_size=30).map(lambda text: f"From: a@b.c\n{text}\n\n".encode(errors="ignore")),
    st.sampled_from(["", "text/plain", "application/json", "application/x-www-form-urlencoded", "multipart/form-data"]),
    st.sampled_from(["", ";charset=utf-16", "; charset=hex", "; charset=punycode", ";boundary=a", ";;=", ';charset="']),
    st.sampled_from(["", "", "gzip", "deflate"]),
    st.booleans(),
)
def test_any_body_is_understood_as_json_data_or_refused(content, kind, parameter, encoding, email):
    head = RequestHead(headers={"content-type": kind + parameter, "content-encoding": encoding})
    try:
        outcome = json.dumps(bodies.understood(ReaderSettings(email=email), head, io.BytesIO(content), {}).given)
    except RemitsError as error:
        outcome = error.code
    assert outcome == "BAD_BODY" or json.loads(outcome)["path"] == "/"


def test_uploads_keep_their_field_name_and_bytes_and_an_empty_input_is_none(account):
    sheet, data = b"\xef\xbb\xbfa,b\r\n", b'{ "a": 1.50 }'
    files = [("sheet", ("Größe.csv", sheet)), ("data", ("d.json", data)), ("empty", ("e.txt", b""))]
    request = httpx.Request("POST", "http://x", data={"note": "hi"}, files=[*files, ("unused", ("GONE", b""))])
    content = request.read().replace(b"GONE", b"")
    got = post(
        url_of(reader(account, ECHO), "Inbox"),
        content=content,
        headers={"Content-Type": request.headers["Content-Type"]},
    ).json()
    assert got["body"] == {"note": "hi"}
    assert [(each["field"], (each["name"], bytes.fromhex(each["hex"]))) for each in got["files"]] == files


def test_a_reader_takes_its_methods_and_paths_and_answers_as_it_likes(account):
    source = """
    kind = given["params"].get("kind")
    if given["path"] == "/":
        return given["query"]["hub.challenge"]
    if kind is None:
        return {"method": given["method"], **given["params"]}
    headers = {"X-Kind": kind} | {"xml": {"Content-Type": "text/xml"}, "cookie": {"Set-Cookie": "a=b"}}.get(kind, {})
    ctx.documents("things").set(kind, {})
    body = {"bytes": b"\\xff", "file": ctx.files.add("März.csv", b"a;\\xe4"), "json": [1]}.get(kind, "<ö/>")
    return {"statusCode": 202, "headers": headers, "body": body}
    """
    sidecar = "methods: get, DELETE\npath: orders/{id:int}/{rest:path}\npaths: [/, 'as/{kind}']"
    url = url_of(reader(account, source, sidecar), "Inbox")
    assert get(f"{url}?hub.challenge=1158").text == "1158"
    assert send("DELETE", f"{url}orders/7/a/b%20c").json() == {"method": "DELETE", "id": 7, "rest": "a/b c"}
    answers = {kind: get(f"{url}as/{kind}") for kind in ("text", "xml", "bytes", "json", "file")}
    assert {kind: (each.headers["Content-Type"], each.content) for kind, each in answers.items()} == {
        "text": ("text/plain; charset=utf-8", "<ö/>".encode()),
        "xml": ("text/xml; charset=utf-8", "<ö/>".encode()),
        "bytes": ("application/octet-stream", b"\xff"),
        "json": ("application/json", b"[1]"),
        "file": ("text/csv", b"a;\xe4"),
    }
    assert all((each.status_code, each.headers["X-Kind"]) == (202, kind) for kind, each in answers.items())
    assert answers["file"].headers["Content-Disposition"] == "attachment; filename*=utf-8''M%C3%A4rz.csv"
    assert "sandbox" in answers["xml"].headers["Content-Security-Policy"]
    assert (get(f"{url}as/cookie").json()["error"]["code"], "cookie" in stored(account)) == ("BAD_ANSWER", False)
    assert refusal_in(get(f"{url}orders/x/y")) == (404, "PATH_NOT_FOUND")
    assert (refusal_in(post(url)), post(url).headers["Allow"]) == ((405, "METHOD_NOT_ALLOWED"), "GET, DELETE")
    results = outcomes(
        account,
        binary='assert ctx.reader("Inbox", method="GET", path="as/bytes")["body"] == bytes([255])',
        refused='assert [ctx.reader("Inbox", path=each)["statusCode"] for each in ("", "x")] == [405, 404]',
    )
    assert [each["error"] for each in results.values()] == [None, None]
    assert post(url_of(reader(account, "return 1", "path: in/box"), "in/box")).json() == 1
    for wrong, said in (("methods: FETCH", "methods"), ("paths: ['{a}{b}']", "write it like"), ("method: GET", "mean")):
        assert said in reader(account, source, wrong)("components", "stage").stderr


def test_a_case_gives_bytes_and_groovy_has_the_same(account, language):
    source = {
        "py": 'def run(ctx):\n    return {"statusCode": 200, "body": ctx.raw_body() + ctx.input["body"].encode()}',
        "groovy": "[statusCode: 200, body: [*rawBody(), *input.body.getBytes('UTF-8')] as byte[]]",
    }
    case = {
        "py": """
            from remits import case
            @case("bytes")
            def _(ctx):
                answer = ctx.reader("Inbox", bytes([246]), headers={"Content-Type": "text/plain; charset=latin1"})
                assert answer["body"] == bytes([246, 195, 182])
        """,
        "groovy": """
            test('bytes') {
                def answer = reader('Inbox', [246] as byte[], headers: ['Content-Type': 'text/plain; charset=latin1'])
                assert answer.body == [246, 195, 182] as byte[]
            }
        """,
    }
    account.write(f"components/readers/new_Inbox.{language}", source[language])
    account.write(f"components/tests/new_Checks.{language}", case[language])
    assert account.ok("test", "run")["passed"] == 1


@pytest.mark.parametrize("size", [100, 11 << 20])
def test_a_replay_has_the_raw_body_and_the_uploads(account, size):
    source = """
    assert not "bug"
    [upload] = given["files"]
    raw, file = hashlib.sha256(ctx.raw_body()).hexdigest(), ctx.files.keep(upload)
    ctx.documents("things").add({"raw": raw, "file": file["sha256"], "field": upload["field"]})
    """
    reader(account, source).land()
    content = (b"hunter22" * size)[:size]
    request = httpx.Request("POST", url_of(account, "Inbox", "--live", *PROD), files={"scan": ("a.bin", content)})
    assert post(str(request.url), content=request.read(), headers=request.headers).status_code == 500
    path = account.file("readers/*_Inbox.py")
    path.write_text(path.read_text().replace('"bug"', '""'))
    account.land()
    [replayed] = account.ok("runs", "replay", "--apply", *PROD)["runs"]
    assert settled(account, replayed["runId"], *PROD)["status"] == "completed"
    raw, file = (hashlib.sha256(each).hexdigest() for each in (request.content, content))
    assert list(stored(account, "things", *PROD).values()) == [{"raw": raw, "file": file, "field": "scan"}]


def test_a_live_address_outlasts_its_minter_and_is_listed_and_rotated(account, program):
    program("bwrap")
    source = 'ctx.event("Later")\nreturn ctx.documents("things").add({"for": given["visitor"]})["for"]'
    account.write("components/actions/new_Later.py", "def run(ctx):\n    pass")
    reader(account, source).land()
    email = f"leaver{account.account_id}@example.com"
    leaver = guest(account, member(account, email, prod="write", kind="session"))
    first = leaver.ok("token", "--path", "Inbox", "--live", "--for", "bank", *PROD)
    pinned = url_of(leaver, "Inbox")
    account.ok("platform", "users", "remove", email)
    assert (first["expiresAt"], post(first["url"]).json(), post(pinned).status_code) == (None, "bank", 403)
    assert email not in post(pinned, headers={"Accept": "application/xhtml+xml"}).text
    [event] = account.ok("runs", "--family", "event", *PROD)["runs"]
    assert settled(account, event["runId"], *PROD)["status"] == "completed"

    second = account.ok("token", "rotate", "--token", first["url"], "--overlap", "1h")
    assert [post(each["url"]).json() for each in (first, second)] == ["bank", "bank"]
    listed = account("token", "list", *PROD)
    assert [
        (each["tokenKey"], each["user"] == email, bool(each["expiresAt"])) for each in listed.result["addresses"]
    ] == [
        (second["tokenKey"], False, False),
        (first["tokenKey"], True, True),
    ]
    assert "rmp_" not in listed.stdout
    third = account.ok("token", "rotate", "--token", second["tokenKey"], "--overlap", "0")
    assert [post(each["url"]).status_code for each in (second, third)] == [403, 200]
    assert account.ok("token", "list", "--ended", *PROD)["total"] == 3

    robot = guest(account, mint(account, account.account_id, seconds=7200), "robot")
    assert robot.ok("token", "--path", "Inbox", "--live", *PROD)["expiresAt"]
    assert robot("token", "rotate", "--token", third["tokenKey"]).code == "FORBIDDEN"
