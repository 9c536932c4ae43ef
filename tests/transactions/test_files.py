"""Files are part of a run's transaction."""

import hashlib
import random

import pytest
from sqlalchemy import func, select

from remits_platform.server.store.tables import Chunk
from remits_runtime.server.tables import DocumentFile
from support.backstage import database
from support.contention import actions, failure, meanwhile, run, stored
from support.operating import set_secret
from support.sources import outcomes
from support.tools import post, url_of

MIB = 1 << 20
NOISE = "import hashlib, io, random\nnoise = random.Random(1).randbytes(given.get('size', 0))\n"


def held(repo):
    """How many files and chunks the account has in the store, loose ones too."""
    account_id = repo.ok("whoami")["accountId"]
    with database(repo) as db:
        return tuple(db.count(table.account_id == account_id) for table in (DocumentFile, Chunk))


def test_a_file_comes_back_whole_or_in_part_whatever_its_size_and_source(account):
    body = """
for content in (noise, io.BytesIO(noise), (noise[at : at + 70001] for at in range(0, len(noise), 70001))):
    file = ctx.files.add("scan.pdf", content)
    assert ctx.files.read(file) == noise and ctx.files.get(file["id"]) == file
return file
"""
    check = """
file, stream = given["file"], ctx.files.open(given["file"])
assert stream.read() == noise
for offset, length in ((0, 0), (1, 5), (2**20 - 3, 2**20 + 9), (len(noise), 1), (7, None)):
    assert ctx.files.read(file, offset, length) == noise[offset:][:length]
    assert stream.seek(offset) == offset and stream.read(length) == noise[offset:][:length]
"""
    actions(account, Store=NOISE + body, Check=NOISE + check)
    for size in (0, MIB, 2 * MIB + 17):
        file = run(account, "Store", size=size)
        digest = hashlib.sha256(random.Random(1).randbytes(size)).hexdigest()
        assert file == {"id": file["id"], "name": "scan.pdf", "contentType": "application/pdf", "size": size} | {
            "sha256": digest
        }
        run(account, "Check", size=size, file=file)
    account.land()
    assert "FILE_NOT_FOUND" in failure(account, "Check", "--data-mode", "prod", file=file)


def test_what_fails_leaves_no_file_and_deletes_none(account):
    doomed = """
        ctx.files.add("new.txt", "x" * 1_500_000)
        assert ctx.files.delete(given["file"]) and not ctx.files.get(given["file"])
        raise ValueError("no")
    """
    catching = """
        try:
            ctx.action("Doomed", given)
        except ComponentError:
            return ctx.files.read(given["file"]).decode()
    """
    drop = 'return [ctx.files.delete(given["file"]), ctx.files.delete(given["file"])]'
    actions(account, Store='return ctx.files.add("a.txt", "Größe")', Doomed=doomed, Catching=catching, Drop=drop)
    file, twin = run(account, "Store"), run(account, "Store")
    assert "ValueError" in failure(account, "Doomed", file=file)
    assert (run(account, "Catching", file=file), held(account)) == ("Größe", (2, 2))
    assert (run(account, "Drop", file=twin), held(account)) == ([True, False], (1, 1))
    assert run(account, "Catching", file=file) == "Größe"


def test_a_rerun_gets_the_same_id_and_keeps_only_its_own_content_even_across_a_commit(account):
    body = """
        def pieces():
            yield b"a" * (2**20 + 1)
            if given["commits"]:
                ctx.commit()
            n = things.get("a")["n"]
            yield str(n).encode() * 2**20 * (3 - n)
        file = ctx.files.add("n.txt", pieces())
        ctx.rest(given["url"], params={"file": file["id"]})
        things.set("b", {"file": file})
        return [ctx.files.read(file, file["size"] - 1).decode(), file["size"] >> 20]
    """
    actions(account, Store=body, Set='things.set("a", given)', Drop='ctx.files.delete(things.get("b")["file"])')
    for commits in (False, True):
        run(account, "Set", n=1)
        with meanwhile(lambda: run(account, "Set", n=2)) as (url, seen):
            assert run(account, "Store", url=url, commits=commits) == ["2", 2]
        assert {each["path"] for each in seen} == {"/?file=" + stored(account)["b"]["file"]["id"]}
        run(account, "Drop")
        assert held(account) == (0, 0)


def test_only_one_of_two_runs_deletes_a_file(account):
    drop = 'had = ctx.files.delete(given["file"])\nif "url" in given: ctx.rest(given["url"])\nreturn had'
    actions(account, Store='return ctx.files.add("a", b"a")', Drop=drop)
    file = run(account, "Store")
    with meanwhile(lambda: run(account, "Drop", file=file)) as (url, seen):
        assert run(account, "Drop", file=file, url=url) is False
    assert len(seen) == 1


def test_a_suite_has_files_of_its_own_and_bad_calls_name_their_cause(account):
    actions(account, Store='return ctx.files.add("a", b"a")', Get='return ctx.files.get(given["file"])')
    account.write("components/readers/new_Inbox.py", "def run(ctx):\n    return ctx.files.keep(ctx.input['files'][0])")
    set_secret(account, "BANK", "hunter2-hunter2")
    shared = run(account, "Store")["id"]
    upload = '{"name": "a.bin", "body": {"base64": "/wA="}}'
    results = outcomes(
        account,
        own=f'assert not ctx.files.get("{shared}"); ctx.report(ctx.files.add("b", "b"))',
        kept=f'assert ctx.files.read(ctx.reader("Inbox", files=[{upload}])["body"]) == bytes([255, 0])',
        unsent='ctx.files.keep({"name": "a", "sha256": "0"})',
        data='ctx.files.add("a.json", {"a": 1})',
        missing='ctx.files.open("file_0")',
        secret='ctx.files.add("a", "x" * (2**20 - 5) + ctx.secret("BANK"))',
    )
    assert [each["error"] and each["error"].partition(":")[0] for each in results.values()] == [
        *(None, None, "BAD_CALL", "TypeError", "FILE_NOT_FOUND", "SECRET_NOT_STORED")
    ]
    assert run(account, "Get", file=results["own"]["report"]) is None


def test_a_reader_keeps_an_upload_byte_for_byte(account):
    source = """
        def run(ctx):
            return ctx.documents("things").add({"scans": [ctx.files.keep(each) for each in ctx.input["files"]]})
    """
    account.write("components/readers/new_Inbox.py", source)
    sent = {"a.pdf": random.Random(2).randbytes(900_000), "b.json": b'\xef\xbb\xbf{ "a": 1.50 }\r\n'}
    answer = post(url_of(account, "reader/Inbox"), files=[("file", each) for each in sent.items()])
    actions(account, Digest='import hashlib\nreturn hashlib.sha256(ctx.files.read(given["file"])).hexdigest()')
    for file in answer.json()["scans"]:
        assert run(account, "Digest", file=file) == hashlib.sha256(sent.pop(file["name"])).hexdigest()
    assert not sent


@pytest.mark.slow
def test_groovy_has_the_same_files(account, program):
    program("groovy")
    source = """
        byte[] noise = new byte[2 * 1048576]
        new Random(1).nextBytes(noise)
        def file = files.add('a.bin', noise), copy = files.add('b.bin', files.open(file), 'image/png')
        assert files.read(copy.id) == noise && copy.sha256 == file.sha256 && files.get(copy) == copy
        assert files.read(file, 1048570, 10) == noise[1048570..<1048580] as byte[]
        assert files.delete(file) && !files.get(file) && files.read(files.add('c', '')).length == 0
        raises('no file') { files.open(file) }
        files.open(files.keep(input.files[0])).getText('UTF-8') + files.add('d.csv', 'Größe').size
    """
    account.write("components/readers/new_Inbox.groovy", source)
    assert post(url_of(account, "reader/Inbox"), files={"file": ("a.txt", "Süß".encode())}).json() == "Süß7"


@pytest.mark.slow
@pytest.mark.parametrize("language", ["py", "groovy"])
def test_a_gibibyte_is_stored_and_read_in_bounded_memory_and_more_is_refused(cli, program, language):
    """A worker has less than the file's size to work in."""
    if language == "groovy":
        program("groovy")
    cli.ok("init", "large", "--empty")
    repo = cli.at("large")
    python = """
        import hashlib
        def run(ctx):
            file = ctx.files.add("large", (bytes([n % 256]) * 2**20 for n in range(ctx.input["mebibytes"])))
            ctx.commit()
            assert hashlib.file_digest(ctx.files.open(file), "sha256").hexdigest() == file["sha256"]
            return file["size"]
    """
    groovy = """
        def pieces = (0..<input.mebibytes).iterator()
        def next = { pieces.next(); new ByteArrayInputStream(new byte[1 << 20]) }
        def content = new SequenceInputStream([hasMoreElements: pieces::hasNext, nextElement: next] as Enumeration)
        files.open(files.add('large', content)).transferTo(OutputStream.nullOutputStream())
    """
    repo.write(f"components/actions/new_Large.{language}", python if language == "py" else groovy)
    repo.write("components/actions/new_Large.meta.yml", "timeoutSeconds: 600")
    run(repo, "Large", mebibytes=8)
    platform = repo.ok("platform", "status")["pid"]
    before = _peak(platform)
    assert "FILE_TOO_LARGE" in failure(repo, "Large", "--timeout-ms", 600_000, mebibytes=1025)
    assert run(repo, "Large", "--timeout-ms", 600_000, mebibytes=1024) == 1 << 30
    assert _peak(platform) - before < 100 * MIB
    with database(repo) as db:
        assert db.scalar(select(func.sum(func.length(Chunk.content)))) == 1032 * MIB


def _peak(pid):
    with open(f"/proc/{pid}/status") as status:
        return next(int(line.split()[1]) << 10 for line in status if line.startswith("VmHWM"))
