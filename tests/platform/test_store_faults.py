import json
import resource
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from support.backstage import shell
from support.operating import configured

FILL = "def run(ctx):\n    for _ in range(ctx.input['n']): ctx.documents('heap').add({'text': 'x' * 500_000})"
SEARCH = "tool", "--name", "mcp_firestore_search", "--input", '{"collection": "heap"}'


def with_documents(cli):
    repo = configured(cli)
    repo.write("components/actions/new_Fill.py", FILL)
    repo.ok("send", "Fill", "--data", '{"n": 1}', "--follow")
    return repo


@pytest.mark.slow
def test_a_corrupt_page_is_named_by_the_command_by_doctor_and_by_jobs_status(cli):
    repo, file = with_documents(cli), cli.state / "platform/platform.sqlite"
    cli.ok("platform", "stop")
    with closing(sqlite3.connect(file)) as store:
        [page] = store.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'documents'").fetchone()
        [size] = store.execute("PRAGMA page_size").fetchone()
    with file.open("r+b") as raw:
        raw.seek((page - 1) * size)
        raw.write(b"\xff" * size)
    jobs, doctor = repo("jobs", "status"), repo("doctor")
    assert (jobs.outcome, "corrupt" in jobs.stderr) == ((1, "JOBS_DOWN"), True)
    assert (doctor.code, doctor.result["checks"]["server"]["details"]["code"]) == ("UNHEALTHY", "STORE_DAMAGED")
    assert repo(*SEARCH).code == "STORE_DAMAGED"

    cli.ok("platform", "stop")
    file.write_bytes(b"not a database" * 100)
    assert "is corrupt" in repo("whoami").stderr


def test_a_database_that_takes_no_writes_is_named_until_it_does_again(cli):
    repo = with_documents(cli)
    pid = cli.ok("platform", "status")["pid"]
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (4096, resource.RLIM_INFINITY))
    assert repo("notify", "send", "Hello").code == "STORE_FULL"
    assert (repo("jobs", "status").code, repo("doctor").code) == ("JOBS_DOWN", "UNHEALTHY")
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
    assert repo.ok("jobs", "status")["overall"] == {"status": "healthy", "reasons": []}


@pytest.mark.slow
def test_a_full_disk_is_named_before_any_write_has_failed(cli, program):
    if subprocess.run([program("unshare"), "-Urm", "true"], check=False).returncode:
        pytest.skip("needs a mount namespace")
    (folder := cli.state / "platform").mkdir(parents=True)
    script = f"""
        mount -t tmpfs -o size=16m none {folder} || exit
        remits() {{ {sys.executable} -m remits_cli "$@" --json; }}
        remits init acme --empty >/dev/null && cd acme
        cat /dev/zero >{folder}/filler
        remits jobs status; remits doctor; remits notify send "$(seq 15000)"
        rm {folder}/filler
        remits doctor; remits platform stop >/dev/null
    """
    done = shell(cli, f"unshare -Urm sh -c {shlex.quote(script)}")
    jobs, doctor, write, later = map(json.loads, done.stdout.splitlines())
    assert (jobs["result"]["overall"]["status"], doctor["ok"], later["ok"]) == ("down", False, True)
    assert all("disk is full" in json.dumps(each) for each in (jobs, doctor, write))
