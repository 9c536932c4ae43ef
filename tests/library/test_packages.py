"""`components/requirements.txt` and its lock."""

import os
import socket
import ssl
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from remits_components.packages.locks import fingerprint
from remits_components.server.packages import distribution
from remits_components.server.packages.installer import PackageSettings
from support.backstage import database
from support.certificates import self_signed
from support.sources import ACTION, ASKING, SUITE, answer
from support.wheels import LOCK, REQUIREMENTS, add_wheel, use_index

GREETING = "components/lib/greeting.py"


def with_greeter(repo, requirement="greeter==1.0"):
    repo.write(REQUIREMENTS, requirement)
    repo.write(GREETING, "import greeter\nTEXT = 'old ' + greeter.VERSION")
    repo.write(ACTION, "from components.lib.greeting import TEXT\nrun = lambda ctx: TEXT")
    repo.write(SUITE, ASKING)
    return repo


def test_packages_are_locked_landed_and_rolled_back_with_their_code(account, wheels):
    with_greeter(account, "# Ours\r\n\r\n  GREETER == 1.0  # pinned\r\n".encode("utf-8-sig"))
    assert answer(account) == "old 1.0"
    first = (account.cwd / LOCK).read_text()
    assert ("tones==2.0" in first, "--hash=sha256:" in first, str(wheels) in first) == (True, True, False)
    account.ok("components", "commit", "--yes")

    add_wheel(wheels, "tones", "3.0")
    account.write(REQUIREMENTS, "greeter>1")
    account.write(GREETING, "import greeter, tones\nTEXT = f'new {greeter.VERSION} {tones.VERSION}'")
    assert "greeter 1.0 -> 2.0" in account("components", "commit", "--yes").stderr
    assert answer(account) == "new 2.0 2.0"
    assert account.ok("components", "lock", "--upgrade-package", "Tones")["changes"] == ["tones 2.0 -> 3.0"]
    assert answer(account) == "new 2.0 3.0"
    add_wheel(wheels, "greeter", "3.0", "tones")
    assert account.ok("components", "lock", "--upgrade")["changes"] == ["greeter 2.0 -> 3.0"]

    account.git("checkout", LOCK)
    account.ok("components", "rollback", "--yes")
    account.git("pull")
    assert ((account.cwd / LOCK).read_text(), answer(account)) == (first, "old 1.0")


def test_a_wheel_that_cannot_be_installed_is_named(account, wheels):
    add_wheel(wheels, "odd", "1.0", files={"odd-1.0.data/nowhere/odd.py": ""})
    ran = with_greeter(account, "greeter\nodd")("test", "run")
    assert (ran.outcome, "odd" in ran.stderr) == ((1, "INSTALL_FAILED"), True)


def test_bad_requirements_get_a_code_and_the_last_good_set_keeps_running(account, wheels):
    with_greeter(account).ok("components", "commit", "--yes")
    good = (account.cwd / LOCK).read_text()
    for text, code in {
        "nowhere": "PACKAGE_NOT_FOUND",
        "greeter==9": "PACKAGE_NOT_FOUND",
        "greeter==2.0\noldie": "PACKAGE_CONFLICT",
        "unbuilt": "NO_WHEEL",
        "--index-url https://example.com": "BAD_REQUIREMENTS",
        "greeter @ file:///etc": "BAD_REQUIREMENTS",
        "oldie": "IMPORT_NOT_PROVIDED",
    }.items():
        account.write(REQUIREMENTS, text)
        assert (text, account("test", "run").code) == (text, code)
        assert (account.cwd / LOCK).read_text() == good or code == "IMPORT_NOT_PROVIDED"
    assert not (wheels / "built").exists()

    account.write(REQUIREMENTS, "greeter==1.0")
    digest = good.partition("sha256:")[2][:64]
    for lock in (good.replace("greeter==1.0", "greeter==2.0"), good.replace(digest, "0" * 64), good + "<<<<<<< HEAD"):
        account.write(LOCK, lock)
        assert account("test", "run").code == "LOCK_MISMATCH"
    account.ok("components", "lock")
    assert (account.cwd / LOCK).read_text() == good

    account.write(REQUIREMENTS, "greeter==1.0\noldie")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        use_index(account, f'index-url = "http://me:hunter2@127.0.0.1:{closed.getsockname()[1]}/simple"')
        unreachable = account("components", "stage")
    assert (unreachable.outcome, "hunter2" in unreachable.stderr) == ((5, "INDEX_UNREACHABLE"), False)
    account.push()
    assert account("components", "sync").code == "LOCK_MISMATCH"
    assert answer(account, "--no-stage") == "old 1.0"


def test_an_index_is_trusted_with_the_certificate_that_pip_has_for_it(cli, program, tmp_path):
    (folder := tmp_path / "simple/tones").mkdir(parents=True)
    add_wheel(folder, "tones", "1.0")
    certificate, key = self_signed(program("openssl"), tmp_path, is_authority=False)
    (secure := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(certificate, key)
    user = type(cli)({name: value for name, value in cli.env.items() if "CERT" not in name}, cli.cwd)
    user.ok("init", "acme", "--empty")
    (repo := user.at("acme")).write(REQUIREMENTS, "tones")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as index:
        index.socket = secure.wrap_socket(index.socket, server_side=True)
        threading.Thread(target=index.serve_forever, daemon=True).start()
        settings = f"[global]\nindex-url = https://127.0.0.1:{index.server_port}/simple\n"
        user.write("home/.config/pip/pip.conf", settings)
        refused = repo("components", "lock")
        user.write("home/.config/pip/pip.conf", f"{settings}cert = {certificate}\n")
        trusted = repo("components", "lock")
        index.shutdown()
    assert (refused.code, trusted.code) == ("INDEX_UNREACHABLE", None), trusted.stderr


def test_a_run_gets_its_packages_read_only_and_fresh_and_none_of_the_platform(account, wheels):
    account.write(REQUIREMENTS, "py-counter")
    looking = """
        import counter, glob, os, site, sys
        def run(ctx):
            counter.CALLS.append(1)
            theirs = [file for each in site.getsitepackages() for file in glob.glob(each + "/*")]
            return [counter.CALLS, os.access(counter.__file__, os.W_OK), theirs]
    """
    account.write(ACTION, looking)
    account.write(SUITE, ASKING)
    assert answer(account) == answer(account) == [[1], False, []]


def test_a_run_finds_the_packages_imported_and_its_memory_free_unless_one_starts_a_thread(account, wheels, program):
    program("bwrap")
    ticking = "import threading\nCLOCK = threading.Timer(99, print)\nCLOCK.start()"
    large = "import mmap\nROOM = mmap.mmap(-1, 900 << 20, mmap.MAP_PRIVATE)"
    add_wheel(wheels, "big", "1.0", files={"big/__init__.py": "", "big/part.py": large, "big/ticking.py": ticking})
    account.write(REQUIREMENTS, "big")
    account.write(SUITE, ASKING)
    account.write("components/actions/new_Other.py", "from big import part")
    account.write(ACTION, "from sys import modules\nrun = lambda ctx: bytes(500 << 20) and 'big.part' in modules")
    assert answer(account) is True
    account.write(ACTION, "from big.ticking import CLOCK\nrun = lambda ctx: CLOCK.is_alive()")
    assert answer(account) is True


def test_a_set_expires_unless_it_is_live_and_comes_back_when_a_run_needs_it(account, wheels):
    sets = account.state / "platform/packages/sets"
    with_greeter(account, "greeter==1.0\npy-counter").ok("components", "commit", "--yes")
    account.write(REQUIREMENTS, "greeter==1.0\npy-counter\noldie")
    account.ok("components", "stage")
    for folder in sets.iterdir():
        os.utime(folder, (0, 0))
    with database(account) as db:
        live = distribution._live_sets(db)
    platform = SimpleNamespace(folder=account.state / "platform", settings_of=lambda _: PackageSettings())
    distribution.folders.remove_unused(platform, {distribution.folders.folder_of(platform, each) for each in live})
    assert (bool(list(sets.glob("*/counter.py"))), list(sets.glob("*/oldie"))) == (True, [])
    assert answer(account) == "old 1.0"


@given(st.lists(st.sampled_from(["a", "b>=1", "c[x]==2"]), min_size=1), st.sampled_from(["", " # why", "\n\n# note"]))
def test_requirements_are_the_same_however_they_are_typed(lines, noise):
    typed = "\n".join(f"  {line.upper().replace('>=', ' >= ')}{noise}" for line in reversed(lines))
    assert fingerprint(typed) == fingerprint("\n".join(lines)) != fingerprint("\n".join([*lines, "d"]))
