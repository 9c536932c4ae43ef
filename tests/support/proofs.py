"""Verifications over a small Action and its suite."""

import json

from support.sources import suite

CLAIM = ("--claim", "works")


def with_suite(repo, **cases):
    """An account with a landed Action `Answer`, an unrelated `Other`, and a suite `Checks` that calls the first."""
    repo.write("components/actions/new_Answer.py", "def run(ctx):\n    return 1\n")
    repo.write("components/actions/new_Other.py", "def run(ctx):\n    return 1\n")
    cases = cases or {"answers": 'assert ctx.action("Answer")', "is_small": 'assert ctx.action("Answer") != 10'}
    repo.write("components/tests/new_Checks.py", suite(**cases))
    repo.land()
    return repo


def edit(repo, title, value):
    repo.file(f"actions/*_{title}.py").write_text(f"def run(ctx):\n    return {value}\n")


def start(repo, *flags, manifest=None, shape=("--test", "Checks")):
    """Start a verification with the manifest, or else with one claim, `works`. Returns its id."""
    if manifest is not None:
        flags = (*flags, "--manifest", repo.write("../manifest.json", json.dumps(manifest)))
    name = repo.ok("verify", "start", "--summary", "It works", *flags)["envelopeId"]
    if manifest is None:
        repo.ok("verify", "claim", "works", "--text", "It works", *shape, "--envelope", name)
    return name


def standing(repo, *flags):
    """The first requirement's status, and all that the report says about it. The exit code must agree."""
    ran = repo("verify", "report", *flags)
    finding = ran.result["requirements"][0]
    assert ran.outcome == ((0, None) if ran.result["verdict"] == "verified" else (1, "NOT_VERIFIED"))
    return finding["status"], " ".join([*finding["reasons"], *finding["caveats"]])


def stands(repo, status, said="", *flags):
    found = standing(repo, *flags)
    assert found[0] == status, found
    assert said in found[1], found


def packets(repo, *flags):
    return repo.ok("verify", "show", *flags)["packets"]
