"""Small components to run."""

import json
from textwrap import dedent, indent

ACTION = "components/actions/new_Answer.py"
SUITE = "components/tests/new_Checks.py"


def returning(value):
    return f"def run(ctx):\n    return {value!r}\n"


def suite(**cases):
    """A Test whose cases have these bodies. Underscores in a name become spaces."""
    parts = [
        f"@case({name.replace('_', ' ')!r})\ndef _(ctx):\n{indent(dedent(body).strip(), '    ')}\n"
        for name, body in cases.items()
    ]
    return "\n\n".join(["from remits import ComponentError, case, raises\n", *parts])


ASKING = suite(asks='ctx.report(answer=ctx.action("Answer"))')


def with_answer(repo, value="trunk"):
    """Land an Action called Answer, and a suite that reports what it returns."""
    repo.write(ACTION, returning(value))
    repo.write(SUITE, ASKING)
    repo.land()
    return repo


def set_answer(repo, value):
    repo.file("actions/*_Answer.py").write_text(returning(value))


def answer(repo, *flags):
    """What the Action returns in a run, or the code of the case's failure."""
    ran = repo("test", "run", "--test", "Checks", *flags)
    assert ran.code in (None, "TEST_FAILED"), ran.stderr
    [case] = ran.result["cases"]
    return case["report"]["answer"] if ran.envelope.ok else case["error"].partition(":")[0]


def outcomes(repo, *flags, **cases):
    """Run these cases, and give each one's result by name."""
    repo.write(SUITE, suite(**cases))
    return {case["name"].replace(" ", "_"): case for case in repo("test", "run", *flags).result["cases"]}


def names(refs):
    return sorted(ref["name"] for ref in refs)


def import_scan(repo, content):
    """Store a file, as the artifact of a corpus's one case."""
    repo.write("scan.bin", content)
    cases = [{"caseKey": "one", "artifacts": {"scan": "scan.bin"}}]
    repo.ok("corpus", "import", "--manifest", repo.write("scans.json", json.dumps({"corpus": "scans", "cases": cases})))
