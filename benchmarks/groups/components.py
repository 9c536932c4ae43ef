"""Staging, status and a one-file sync, on a small and a large account."""

from collections.abc import Iterator
from itertools import count

from benchmarks.harness import against, command, medians, new_account
from remits_kit.driver import Cli

BODY = "".join(f"    total += ctx.input.get('line{number}', 0)\n" for number in range(30))
WORK = {"stage --workset": False, "status": False, "sync": True}


def measure(user: Cli) -> Iterator[str]:
    for size in (200, 2000):
        yield from _at_size(new_account(user, f"of{size}"), size)


def _at_size(repo: Cli, size: int) -> Iterator[str]:
    for number in range(size):
        repo.write(f"components/actions/new_Action{number}.py", f"def run(ctx):\n    total = {number}\n{BODY}")
    repo.land()
    file, edits = repo.file("actions/*_Action7.py"), count()

    def edit() -> None:
        file.write_text(f"def run(ctx):\n    total = -{next(edits)}\n{BODY}")

    def push() -> None:
        edit()
        repo.push()

    for how, make in {"cold": command, "by `invoke`": lambda user, *argv: lambda: user.ok(*argv)}.items():
        names = {f"`{line}`, 1 edited of {size}, {how}": line for line in WORK}
        work = {f"`whoami`, {how}": make(repo, "whoami")} | {
            name: make(repo, "components", *line.split()) for name, line in names.items()
        }
        before = {name: push if WORK[line] else edit for name, line in names.items()}
        yield from against(medians(work, before=before), f"`whoami`, {how}")
