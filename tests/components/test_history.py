import random

import pytest

from support.landing import gates, handle, nothing_written, sources, start_variant, writes
from support.sources import answer, returning, set_answer


def edit_at_random(repo, rng):
    for _ in range(rng.randint(1, 4)):
        files = sorted(repo.cwd.glob("components/actions/*.py"))
        file, tag = rng.choice(files) if files else None, f"N{rng.getrandbits(32)}"
        kind = rng.choice(["add", "edit", "describe", "rename", "delete"]) if file else "add"
        if kind == "add":
            repo.write(f"components/actions/new_{tag}.py", returning(tag))
        elif kind == "edit":
            file.write_text(returning(tag))
        elif kind == "describe":
            file.with_suffix(".meta.yml").write_text(f"description: {tag}\n")
        else:
            for part in list(file.parent.glob(f"{file.stem}.*")):
                renamed = part.with_name(part.name.replace(file.stem, f"{file.stem.partition('_')[0]}_{tag}"))
                part.rename(renamed) if kind == "rename" else part.unlink()


def approving(plan):
    return [word for each in plan["removed"] for word in ("--expected-removed", f"action:{each['componentId']}")]


@pytest.mark.slow
@pytest.mark.parametrize("on_variant", [False, True], ids=["trunk", "variant"])
@pytest.mark.parametrize("seed", [1, 2, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(3, 15))])
def test_a_dry_run_is_the_sync_a_second_sync_is_nothing_and_rollback_is_exact(repo, seed, on_variant):
    rng, states = random.Random(seed), {}
    if on_variant:
        edit_at_random(repo, rng)
        repo.push()
        repo.land(*approving(repo.ok("components", "sync", "--dry-run")))
        repo.git("switch", "--create", "special")
        repo.write("README.md", "Special")
        repo.land("--create-variant-branch")
    for _ in range(4):
        edit_at_random(repo, rng)
        repo.push()
        plan = repo.ok("components", "sync", "--dry-run")
        landed = repo.land(*approving(plan))
        assert (writes(landed), landed["counts"]) == (writes(plan), plan["counts"])
        again = repo.ok("components", "sync")
        assert (writes(again), again["postSyncSha"], again["revision"]) == (
            {},
            landed["postSyncSha"],
            landed["revision"],
        )
        states[landed["revision"]] = sources(repo)
    for revision in rng.sample(sorted(states), len(states)):
        plan = repo.ok("components", "rollback", "--to", revision, "--dry-run")
        assert writes(repo.ok("components", "rollback", "--to", revision, "--yes", *approving(plan))) == writes(plan)
        repo.git("pull", "--ff-only")
        assert sources(repo) == states[revision]
        assert repo.ok("components", "diff")["total"] == len(writes(repo.ok("components", "sync", "--dry-run"))) == 0


def test_history_lists_landings_and_says_when_it_is_cut(repo):
    set_answer(repo, "second")
    repo.land()
    start_variant(repo)
    repo.git("switch", "main")
    cut = repo.ok("components", "history", "--limit", 1)
    assert (cut["total"], cut["truncated"], cut["revisions"][0]["changes"]) == (
        2,
        True,
        [f"updated {handle(repo)} Answer"],
    )
    assert [each["branch"] for each in repo.ok("components", "history", "--all-branches")["revisions"]] == [
        "special",
        "main",
        "main",
    ]
    [special, *_] = repo.ok("components", "history", "--all-branches")["revisions"]
    assert repo.ok("components", "history", "--revision", special["revision"])["revisions"] == [special]


def test_a_rollback_passes_the_same_gates(repo):
    assert repo("components", "rollback", "--yes").outcome == (3, "CANNOT_ROLL_BACK")
    repo.write("components/actions/new_Extra.py", returning(1))
    repo.land()
    with nothing_written(repo):
        assert gates(repo("components", "rollback")) == ["trunk_confirmation", "removal_not_approved"]
        assert repo("components", "rollback", "--to", 99, "--yes").code == "CANNOT_ROLL_BACK"
    set_answer(repo, "not synced")
    repo.push()
    assert "not synced" in repo("components", "rollback", "--yes").stderr


def test_rolling_back_a_variants_first_revision_returns_it_to_trunk(repo):
    start_variant(repo)
    repo.ok("components", "rollback")
    assert answer(repo, "--variant-branch", "special") == "trunk"


def test_diff_compares_any_two_layers_and_git_can_apply_it(repo):
    start_variant(repo)
    set_answer(repo, "lane")
    repo.ok("components", "stage", "--workset")
    set_answer(repo, "working")
    texts = {"trunk": "trunk", "variant": "special", "lane": "lane", "working": "working"}
    for base, head in (("trunk", "variant"), ("variant", "lane"), ("lane", "working"), ("working", "trunk")):
        diff = repo.ok("components", "diff", "Answer", "--from", base, "--to", head)["diff"]
        assert f"-    return {texts[base]!r}\n+    return {texts[head]!r}\n" in diff
    repo.write("components/actions/new_Extra.py", b"no = 'newline'")
    repo.file("tests/*_Checks.py").unlink()
    expected, patch = sources(repo), repo.write("../patch", repo.ok("components", "diff")["diff"].encode())
    repo.git("stash", "--include-untracked")
    repo.git("apply", patch)
    assert sources(repo) == expected
    assert (
        repo("components", "diff", "Nothing").code
        == repo("components", "explain", "Nothing").code
        == "COMPONENT_NOT_FOUND"
    )
