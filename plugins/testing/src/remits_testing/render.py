"""The verdict of a run. It stays a few kilobytes however large the run; `--json` and `--verbose` have the rest."""

import json
from collections.abc import Iterator

from remits_cli.text import clip, some
from remits_testing.contract import CaseResult, FailureRoot, SuiteRun

DETAILED_ROOTS = 3
LISTED_ROOTS = 25
WIDTH = 100
INDENT = " " * 8


def verdict(run: SuiteRun, verbose: bool = False) -> Iterator[str]:
    if run.staged:
        for verb, refs in (
            ("Staged", run.staged.updated),
            ("Staged the deletion of", run.staged.deleted),
            ("Unstaged", run.staged.dropped),
        ):
            if refs:
                yield f"{verb}: {some((ref.path for ref in refs), 3)}"
    if run.status.pending or run.problem:
        yield f"Task {run.task_id} is {run.status}" + (
            f": {run.passed} passed and {run.failed} failed so far." if run.cases else "."
        )
        return
    yield f"Ran {some((suite.name for suite in run.suites), 3)} as {run.task_id}"
    yield f"Cases: {run.passed} passed, {run.failed} failed, {run.total} total"
    if verbose:
        yield from (f"  {case.status}  {case.name}  ({case.duration_ms:g} ms)" for case in run.cases)
        yield from (f"  ran {each} from {each.layer}, {each.signature}" for each in run.components)
    if not run.failure_roots:
        return
    yield ""
    yield f"Failure roots ({run.failed} failed case(s), {len(run.failure_roots)} distinct root(s)):"
    cases = {(case.suite, case.name): case for case in run.cases}
    listed = run.failure_roots if verbose else run.failure_roots[:LISTED_ROOTS]
    for rank, root in enumerate(listed):
        detailed = verbose or rank < DETAILED_ROOTS
        lines = _root(root, cases[root.suite, root.example], detailed=detailed, most=None if verbose else 4)
        yield from lines if verbose else (clip(line, 160 if detailed else WIDTH) for line in lines)
    if len(listed) < len(run.failure_roots):
        yield f"  and {len(run.failure_roots) - len(listed)} smaller roots (--verbose lists them)"


def _root(root: FailureRoot, example: CaseResult, *, detailed: bool, most: int | None) -> Iterator[str]:
    yield f"{root.count:>4}x  {root.root}"
    yield f"{INDENT}e.g. {root.example}" + (f"  (+{root.count - 1} more)" if root.count > 1 else "")
    if not detailed:
        return
    if example.trace:
        yield f"{INDENT}at {example.trace[-1]}"
    if example.error and example.error != root.root:
        yield from (INDENT + line for line in example.error.splitlines()[:most])
    yield from (f"{INDENT}{expression} = {value}" for expression, value in list(example.values.items())[:most])
    if example.report:
        yield f"{INDENT}report: {json.dumps(example.report, ensure_ascii=False)}"
    if most is None:
        yield from (
            f"{INDENT}log: {line['message']} {json.dumps(line['fields'], ensure_ascii=False)}" for line in example.logs
        )
        yield from (f"{INDENT}printed: {line}" for line in example.output.splitlines())
