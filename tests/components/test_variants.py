import pytest

from support.landing import client_of, gates, handle, nothing_written, start_variant, writes
from support.sources import answer, names, returning, set_answer


def branch(repo, *flags, name="special"):
    return repo("components", "branch", name, *flags)


def advance_trunk(repo, change):
    trunk = repo.clone(f"trunk{len(list(repo.cwd.parent.iterdir()))}")
    change(trunk)
    trunk.land()


def test_the_whole_story_from_a_new_component_to_a_retired_branch(repo):
    repo.write("components/actions/new_Fresh.py", returning(1))
    repo.ok("components", "commit", "--yes")
    elsewhere = repo.clone("elsewhere")
    assert elsewhere.file("actions/*_Fresh.py").name[0].isdigit()
    start_variant(elsewhere)
    subscriber, sibling = client_of(repo), client_of(repo, "Sibling")
    assert branch(repo, "--subscribe", subscriber).envelope.ok
    for checkout in (repo, elsewhere):
        assert [answer(checkout, "--as-account", each) for each in (subscriber, sibling)] == ["special", "trunk"]

    set_answer(repo, "bad")
    repo.ok("components", "commit", "--yes")
    elsewhere.git("switch", "main")
    elsewhere.git("pull")
    repo.ok("components", "rollback", "--yes")
    elsewhere.write("components/actions/new_Unrelated.py", returning(1))
    assert answer(elsewhere) == "trunk"
    assert gates(elsewhere("components", "commit", "--yes")) == ["behind_remote"]
    elsewhere.git("pull")
    assert writes(elsewhere.ok("components", "commit", "--yes")["sync"]) == {"added": ["Unrelated"]}
    assert answer(repo, "--as-account", sibling) == "trunk"

    assert branch(repo, "--retire").outcome == (3, "BRANCH_IN_USE")
    assert branch(repo, "--retire", "--force").envelope.ok
    assert (answer(repo, "--as-account", subscriber), repo.ok("components", "branches")["total"]) == ("trunk", 0)


def test_the_working_tree_decides_unless_a_flag_does(repo):
    start_variant(repo)
    assert [answer(repo, *flags) for flags in ([], ["--variant-branch", "none"], ["--variant-branch", "main"])] == [
        "special",
        "trunk",
        "trunk",
    ]
    assert repo.ok("components", "status")["branchContext"]["role"] == "variant"
    repo.git("switch", "--create", "idea", "main")
    assert [answer(repo, *flags) for flags in ([], ["--variant-branch", "special"])] == ["trunk", "special"]
    assert "[subscription-fallback]" in repo("components", "status").stdout
    assert repo("test", "run", "--variant-branch", "typo").outcome == (2, "BRANCH_NOT_FOUND")


def test_a_feature_branch_can_be_previewed_but_not_synced(repo):
    repo.git("switch", "--create", "idea")
    set_answer(repo, "idea")
    repo.push()
    with nothing_written(repo):
        assert writes(repo.ok("components", "sync", "--dry-run")) == {"updated": ["Answer"]}
        assert repo("components", "sync").result["refusal"] == "feature_branch_landing"


def test_a_variant_holds_overrides_additions_and_tombstones(repo):
    repo.write("components/actions/new_Old.py", returning(1))
    repo.land()
    start_variant(repo)
    repo.write("components/actions/new_Extra.py", returning(1))
    repo.write("README.md", "Special")
    repo.file("actions/*_Old.py").unlink()
    repo.push()
    with nothing_written(repo):
        assert gates(repo("components", "sync")) == ["removal_not_approved"]
        assert gates(repo("components", "sync", "--safe", "--force-tombstones")) == ["fail_on_removed"]
    repo.ok("components", "sync", "--force-tombstones")
    view = branch(repo).result
    assert [names(view[kind]) for kind in ("overridden", "added", "removed")] == [
        ["Answer"],
        ["Extra", "README"],
        ["Old"],
    ]
    assert "ends the search" in repo("components", "explain", "Old").stdout
    assert (
        repo.ok("components", "explain", "Old", "--variant-branch", "none")["searches"][0]["winner"]["layer"] == "trunk"
    )


def test_safe_needs_no_flag_on_a_variant_and_shows_its_plan_first(repo):
    start_variant(repo)
    for value in ("more", "trunk"):
        set_answer(repo, value)
        repo.push()
        ran = repo("components", "sync", "--safe")
        assert (ran.result["synced"], f"UPDATED {handle(repo)} Answer" in ran.stderr) == (True, True)
    assert branch(repo).result["overridden"] == []


def test_a_branch_behind_trunk_never_overrides_what_it_did_not_touch(repo):
    repo.write("components/actions/new_Other.py", returning("old"))
    repo.land()
    start_variant(repo)
    advance_trunk(
        repo,
        lambda trunk: (
            trunk.file("actions/*_Other.py").write_text(returning("new")),
            trunk.write("components/actions/new_Late.py", ""),
        ),
    )
    set_answer(repo, "more")
    repo.push()
    with nothing_written(repo):
        assert gates(repo("components", "sync", "--safe")) == ["behind_trunk"]
    assert names(repo.ok("components", "stage")["updated"]) == ["Answer", "Checks"]
    assert repo.ok("components", "status")["freshness"]["behindTrunk"]
    result = repo.ok("components", "sync")
    assert (writes(result), names(result["skipped"])) == ({"updated": ["Answer"]}, ["Late", "Other"])
    repo.git("pull", "--no-rebase", "--no-edit", "origin", "main")
    assert writes(repo.land("--safe")) == {}


def test_drift_shows_until_trunk_is_merged_in(repo):
    start_variant(repo)
    advance_trunk(repo, lambda trunk: set_answer(trunk, "moved"))
    assert repo.ok("components", "branches")["branches"][0]["drifted"] == 1
    assert (
        "-    return 'moved'\n+    return 'special'\n"
        in branch(repo, "--diff", handle(repo).split(":")[1], "--component-type", "action").stdout
    )
    repo.git("pull", "--no-rebase", "--no-edit", "--strategy-option=ours", "origin", "main")
    repo.land()
    assert branch(repo).result["drifted"] == 0


def test_a_subscription_reaches_descendants_and_can_be_previewed_and_ended(repo):
    start_variant(repo)
    child = client_of(repo)
    grandchild = repo.ok("accounts", "create", "--name", "Grandchild", "--parent", child)["accountId"]
    with nothing_written(repo):
        assert branch(repo, "--subscribe", child, "--dry-run").result["dryRun"]
        assert branch(repo, "--subscribe", repo.account_id).outcome == (3, "BAD_SUBSCRIPTION")
    assert "PROD DATA WRITE" in branch(repo, "--subscribe", child, "--domain", f"C{child}.example.com").stderr
    assert f"c{child}.example.com" in branch(repo, "--subscribers").stdout
    assert branch(repo, "--subscribe", grandchild, "--domain", f"c{child}.example.com").code == "BAD_SUBSCRIPTION"
    assert answer(repo.at(".."), "--account-id", grandchild) == "special"
    assert repo("whoami", "--as-account", grandchild).envelope.world["componentBranch"] == "special"
    assert branch(repo, "--unsubscribe", child).result["subscribers"] == []
    assert answer(repo, "--as-account", grandchild) == "trunk"


def test_with_several_parents_the_edge_is_chosen_and_the_primary_one_confirmed(repo):
    start_variant(repo)
    child, side = client_of(repo), client_of(repo, "Side")
    repo.ok("accounts", "link", child, "--parent", side)
    assert "--parent-account" in branch(repo, "--subscribe", child).stderr
    assert "--confirm-primary-edge" in branch(repo, "--subscribe", child, "--parent-account", repo.account_id).stderr
    assert branch(repo, "--subscribe", child, "--parent-account", side).envelope.ok
    assert answer(repo, "--as-account", child) == "special"
    assert branch(repo, "--copy-to", "other").envelope.ok
    assert branch(
        repo, "--subscribe", child, "--parent-account", repo.account_id, "--confirm-primary-edge", name="other"
    ).envelope.ok
    assert repo("whoami", "--as-account", child).envelope.world["componentBranch"] == "other"


def test_a_copy_is_seeded_and_a_sync_that_lacks_it_must_say_so(repo):
    start_variant(repo)
    with nothing_written(repo):
        assert "Would copy 1 overlay" in branch(repo, "--copy-to", "twin", "--dry-run").stdout
        assert branch(repo, "--copy-to", "main").code == "USAGE"
    assert branch(repo, "--copy-to", "twin").envelope.ok
    assert answer(repo, "--variant-branch", "twin") == "special"
    assert branch(repo, "--copy-to", "twin").outcome == (3, "BRANCH_IN_USE")
    assert branch(repo, "--copy-to", "twin", "--force").envelope.ok
    repo.git("switch", "--create", "twin", "main")
    repo.push()
    assert gates(repo("components", "sync")) == ["overwrite_not_approved"]


@pytest.mark.parametrize(
    "flags", [["--retire", "--subscribers"], ["--force"], ["--domain", "a.example"], ["--dry-run"]]
)
def test_a_flag_without_its_partner_is_not_ignored(cli, flags):
    assert branch(cli, *flags).outcome == (2, "USAGE")


def test_a_clients_own_component_comes_before_its_ancestors_and_a_tombstone_ends_the_search(repo):
    repo.at("..").ok("init", "client", "--empty")
    client = repo.at("../client")
    repo.ok("accounts", "link", client.account_id, "--parent", repo.account_id)
    assert answer(client) == "trunk"
    client.write("components/actions/new_Answer.py", returning("own"))
    client.land()
    assert answer(client) == "own"
    verdicts = [step["verdict"] for step in client.ok("components", "explain", "answer")["searches"][0]["steps"]]
    assert verdicts == ["not here", "wins", "shadowed"]
    client.file("actions/*_Answer.py").unlink()
    assert answer(client) == "COMPONENT_NOT_FOUND"
