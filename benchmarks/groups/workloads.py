"""A diamond of 12 stages on 4 workers, against its longest chain; and mail and reservations as they grow tenfold."""

import json
import time
from collections.abc import Iterator

from sqlalchemy import insert, select

from benchmarks.harness import TENFOLD, Row, against, medians, new_account, warmed
from remits_fixtures.driver import Cli
from remits_mail.server.tables import Letter, LetterCopy
from remits_platform.server.database import Database

STAGE_SECONDS, DEPTH = 10, 5
DIAMOND = {
    "top": "",
    **{f"wide{n}": "top" for n in range(4)},
    **{f"deep{n}": f"wide{n}" for n in range(4)},
    "left": "deep0, deep1",
    "right": "deep2, deep3",
    "tip": "left, right",
}
# Its commands run while its clock does. The first worker of wide1 fails at once, and that of deep2 is killed.
AGENT = f"""
    #!/bin/sh
    set -e
    sleep {STAGE_SECONDS} &
    stage=$(sed -n 's/.*"subject": "\\([a-z0-9]*\\):.*/\\1/p') ticket="--ticket $REMITS_TICKET_ID"
    remits-cli ticket accept $ticket
    if mkdir "$TRIED/$stage"; then
        case $stage in wide1) exit 1;; deep2) kill -9 $PPID; wait;; esac
    fi
    echo $stage > components/prompts/new_$stage.md
    remits-cli verify start $ticket --summary Works
    remits-cli verify test --test 'Invoice Tests' --claim c1
    remits-cli ticket complete $ticket --resolution Done
    wait
"""


def measure(user: Cli) -> Iterator[Row]:
    yield from _diamond(user)
    repos = {size: _with_mail(new_account(user, f"of{size}"), size) for size in (2_000, 20_000)}
    for argv in (["mail", "inbox"], ["mail", "send", "--to", "reader", "--body", "Hello"]):
        work = {
            f"`{' '.join(argv[:2])}`, {size:,} read": lambda r=repo, a=argv: r.ok(*a) for size, repo in repos.items()
        }
        yield from against(medians(work, rounds=30), next(iter(work)), target=TENFOLD)
    [repo, _], paths = repos.values(), ",".join(f"components/actions/{number}_*.py" for number in range(100))
    repo.with_env(REMITS_ACTOR="other").ok("mail", "reserve", "--paths", paths)
    work = {
        "`whoami`, by `invoke`": lambda: repo.ok("whoami"),
        "`mail reserve`, beside 100 globs": lambda: repo.ok("mail", "reserve", "--paths", "components/*/Tax*.md"),
    }
    yield from against(medians(work, rounds=30), next(iter(work)))


def _diamond(user: Cli) -> Iterator[Row]:
    user.write("bin/claude", AGENT).chmod(0o755)
    (tried := user.cwd / "tried").mkdir()
    user.ok("init", "acme")
    repo = warmed(user.with_env(PATH=f"{user.cwd}/bin:{user.env['PATH']}", TRIED=tried).at("acme"))
    stages = [
        {
            "id": name,
            "task": "Work",
            "dependsOn": after,
            "paths": f"components/prompts/new_{name}.md",
            "acceptance": "Works",
        }
        for name, after in DIAMOND.items()
    ]
    plan = user.write("plan.json", json.dumps({"intent": "A diamond", "stages": stages}))
    began = time.perf_counter()
    number = repo.ok("workload", "run", plan)["workloadId"]
    started = repo.ok("agent", "serve", "--until-idle", "--max-concurrent", 4)["started"]
    seconds = time.perf_counter() - began
    repo.ok("ticket", "review", "--ticket", number, "--approve")
    assert (started, len(repo.ok("ticket", "land", "--ticket", number)["change"]["files"])) == (15, len(DIAMOND))
    chain = f"its longest chain, {DEPTH} stages of {STAGE_SECONDS} s"
    times = {chain: DEPTH * STAGE_SECONDS * 1000, "A workload of 12 stages, from its run to its review": seconds * 1000}
    yield from against(times, chain, target=(1.3, 1.1))


def _with_mail(repo: Cli, size: int) -> Cli:
    """Written straight to the store, and read already."""
    repo.ok("mail", "register", "--name", "reader")
    place = {"account_id": repo.account_id, "data_mode": "test"}
    letter = place | {
        "thread_id": 1,
        "sender": "writer",
        "author": "writer",
        "to": ["reader"],
        "subject": "Hi",
        "body": "Hi",
    }
    store = Database(f"sqlite:///{repo.state}/platform/platform.sqlite")
    with store.write() as db:
        db.execute(insert(Letter), [letter] * size)
        ids = db.scalars(select(Letter.id).filter_by(**place)).all()
        db.execute(
            insert(LetterCopy), [place | {"message_id": each, "address": "reader", "unread": False} for each in ids]
        )
    store.close()
    return repo
