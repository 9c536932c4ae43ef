import hashlib
from base64 import b64decode, b64encode

from support.proofs import CLAIM, edit, packets, stands, start, with_suite

PIXEL = b64decode("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==")
HOSTILE = "<script>alert(1)</script> [x](http://a) @team \x1b[2J\n## Verdict: `verified`"


def test_a_file_is_kept_by_its_hash_and_comes_back_whole(account):
    content = bytes(range(256)) * 5000
    start(account, manifest={"requiredEvidence": [{"id": "input", "sha256": hashlib.sha256(content).hexdigest()}]})
    account.ok("verify", "attach", "--artifact", account.write("empty.bin", b""), "--claim", "input")
    stands(account, "missing", "sha256 expected")
    attached = account.ok("verify", "attach", "--artifact", account.write("in.bin", content), "--label", "The input")
    assert (attached["artifact"]["size"], attached["categories"]) == (len(content), ["artifact.the_input"])
    stands(account, "verified", "rests on the word")
    account.ok("verify", "artifact", attached["packetId"], "-o", "out.bin")
    assert (account.cwd / "out.bin").read_bytes() == content
    for argv in (["attach", "--screenshot", "in.bin"], ["attach", "--artifact", "."], ["artifact", "p9", "-o", "x"]):
        assert account("verify", *argv).outcome == (2, "BAD_ARTIFACT")
    assert account("verify", "attach", "--label", "nothing").code == "USAGE"


def test_described_browser_steps_count_until_they_fail_or_any_source_changes(account):
    start(with_suite(account), manifest={"requiredEvidence": ["browser_session.actual_upload"]})
    account.ok("verify", "browser-start", "--url", "https://ada:hunter22@example.com/?access_token=hunter22&page=2")
    account.ok("verify", "browser-step", "--action", "fill", "--target", "#password", "--value", "hunter22")
    upload = ("verify", "browser-step", "--target", "#file", "--label", "Actual upload", "--action")
    account.ok(*upload, "evaluate")
    stands(account, "missing", "no user's action")
    account.ok(*upload, "upload")
    stands(account, "verified", "rests on the word")
    account.ok("verify", "browser-snapshot", "--label", "Actual upload", "--failed")
    stands(account, "failed")
    account.ok(*upload, "upload")
    edit(account, "Other", 2)
    stands(account, "stale", "action Other has changed")
    account.land()
    stands(account, "stale", "action Other has changed")
    stored = [file.read_text() for file in account.cwd.glob(".remits-cli/**/*.jsonl")]
    assert "hunter22" not in f"{packets(account)}{stored}"


def test_every_form_of_the_report_keeps_users_text_as_text(account):
    start(with_suite(account), "--data-mode", "prod", shape=())
    account.ok("verify", "claim", "green", "--text", HOSTILE, "--test", "Checks")
    shot = ("--screenshot", account.write("shot.png", PIXEL), "--label", HOSTILE)
    assert account("verify", "attach", *shot).code == "WRONG_WORLD"
    account.ok("verify", "attach", *shot, *CLAIM, "--data-mode", "prod")

    text = account("verify", "report", "--html", "proof.html")
    assert text.outcome == (1, "NOT_VERIFIED")
    assert "\x1b" not in text.stdout
    page = (account.cwd / "proof.html").read_text()
    assert "<script>" not in page
    assert f"data:image/png;base64,{b64encode(PIXEL).decode()}" in page
    assert "data prod" in page

    markdown = account("verify", "report", "--markdown").stdout
    headings = [line for line in markdown.splitlines() if line.startswith("## ")]
    assert headings == ["## Verdict: `partially_verified`"]
    assert "- [x] works" in markdown
    assert "- [ ] green" in markdown
    assert not any(each in markdown for each in ("<script>", "[x](", " @team", "World:"))
