import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from remits_cli import BadInputError, Client, FailedError, RefusedError
from support.sources import SUITE, suite
from support.tickets import open_ticket


def client(user, **options):
    return Client(user.cwd, env=user.env, **options)


def test_every_transport_gives_the_same_envelope(account):
    ticket = open_ticket(account, "--tags", "a")
    calls = [
        (("ticket", "queue"), {"status": ["open", "accepted"], "unrouted": True, "unassigned": False, "search": None}),
        (("ticket", "complete"), {"ticket": ticket, "resolution": "--help"}),
        (("data-mode",), {}),
        (("whoami",), {"nonsense": 1}),
        (("nothing",), {}),
    ]
    answers = {
        transport: [
            (each.to_json(), each.exit_code)
            for each in (client(account, transport=transport).run(*words, **options) for words, options in calls)
        ]
        for transport in ("inprocess", "subprocess", "hybrid")
    }
    assert answers["inprocess"] == answers["subprocess"] == answers["hybrid"]
    assert [code for _, code in answers["hybrid"]] == [0, 3, 0, 2, 2]
    assert answers["hybrid"][0][0]["result"]["total"] == 1


def test_errors_are_typed_and_keep_their_envelope(account):
    account.write(SUITE, suite(a="assert 0", b="pass", c="pass"))
    sdk = client(account)
    with pytest.raises(FailedError) as raised:
        sdk.run_or_raise("test", "run", names=["a", "c"])
    assert (raised.value.code, raised.value.envelope.result["total"]) == ("TEST_FAILED", 2)
    with pytest.raises(RefusedError):
        sdk.run_or_raise("components", "commit")
    with pytest.raises(BadInputError):
        sdk.run_or_raise("components", "explain", "Nothing")


def test_clients_for_different_worlds_work_at_once(account):
    clients = [client(account, data_mode=mode, workspace=mode) for mode in ("test", "prod")] * 10
    with ThreadPoolExecutor(4) as pool:
        worlds = [each.world for each in pool.map(lambda each: each.run("whoami"), clients)]
    assert [(each["dataMode"], each["workspace"]) for each in worlds] == [("test", "test"), ("prod", "prod")] * 10


@pytest.mark.parametrize("transport", ["inprocess", "subprocess"])
def test_a_stream_is_an_iterator_that_ends_with_the_result(account, transport):
    account.write(SUITE, suite(a="pass", b="pass"))
    assert [event["type"] for event in client(account, transport=transport).stream("test", "run")] == [
        "start",
        "progress",
        "progress",
        "result",
    ]


def test_hybrid_turns_to_the_program_for_a_command_that_this_interpreter_lacks(cli):
    cli.write("bin/remits-cli", f"#!/bin/sh\nexec {sys.executable} -m remits_cli --json data-mode\n").chmod(0o755)
    sdk = client(cli.with_env(PATH=f"{cli.cwd}/bin{os.pathsep}{cli.env['PATH']}"))
    assert (sdk.run("theirs").command, sdk.run("config").command) == ("remits-cli data-mode", "remits-cli config")


def test_a_long_lived_caller_sees_a_change_of_branch_at_once(account):
    sdk = client(account)
    for branch in ("one", "two"):
        assert sdk.run("whoami").world["gitBranch"] != branch
        account.git("switch", "--create", branch)
        assert sdk.run("whoami").world["gitBranch"] == branch


def test_processes_forked_after_a_call_each_get_their_own_answers(account):
    script = """
        import multiprocessing
        from remits_cli import Client

        def ask(name):
            return Client().run_or_raise("whoami", workspace=name).world["workspace"]

        ask("first")
        names = [f"w{number}" for number in range(200)]
        with multiprocessing.get_context("fork").Pool(4) as pool:
            assert pool.map(ask, names, 1) == names
    """
    subprocess.run([sys.executable, account.write("../forks.py", script)], cwd=account.cwd, env=account.env, check=True)
