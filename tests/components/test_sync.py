import json
import uuid

import pytest

from support.backstage import at_terminal, base_url, guest, member, request
from support.landing import gates, handle, mark, nothing_written, writes
from support.sources import ACTION, answer, names, returning, set_answer


def test_a_sync_numbers_new_files_pushes_that_and_returns_the_sha(account):
    account.write(ACTION, returning(1))
    account.write(ACTION.replace(".py", ".meta.yml"), "description: Says one.")
    result = account.land()
    [added] = result["added"]
    assert account.git("rev-parse", "HEAD") == result["postSyncSha"] != result["commit"]
    assert sorted(file.name for file in account.cwd.glob("components/*/*")) == [
        f"{added['componentId']}_Answer.{end}" for end in ("meta.yml", "py")
    ]
    [listed] = json.loads((account.cwd / "account-info.json").read_text())["components"]
    assert (listed["id"], listed["description"]) == (added["componentId"], "Says one.")


def test_the_plan_names_the_fields_that_changed_and_renames_and_summary_drops_the_rest(repo):
    old = repo.file("actions/*_Answer.py")
    new = old.with_name(old.name.replace("Answer", "Reply"))
    repo.git("mv", old, new)
    new.write_text(returning(2))
    new.with_suffix(".meta.yml").write_text("description: Two.")
    repo.push()
    with nothing_written(repo):
        plan, summary = (
            repo.ok("components", "sync", "--dry-run"),
            repo.ok("components", "sync", "--dry-run", "--summary"),
        )
        listed = repo("components", "sync", "--names-only").stdout.splitlines()[:2]
    assert (plan["updated"][0]["fields"], plan["renamed"][0]["previousName"]) == (["description", "source"], "Answer")
    assert (names(plan["unchanged"]), summary["unchanged"], summary["counts"]["unchanged"]) == (["Checks"], [], 1)
    assert listed == [f"{bucket} {handle(repo, title='Reply')} Reply" for bucket in ("UPDATED", "RENAMED")]


@pytest.mark.parametrize(
    "flags", [[], ["--yes"], ["--yes", "--force-tombstones"], ["--fail-on-removed"], ["--expected-removed", "test:1"]]
)
def test_a_deletion_is_refused_unless_it_is_named(repo, flags):
    doomed = handle(repo)
    repo.file("actions/*_Answer.py").unlink()
    repo.push()
    with nothing_written(repo):
        ran = repo("components", "sync", *flags)
    assert gates(ran)
    assert f"--expected-removed {doomed}" in ran.stderr
    assert "would be refused" in repo("components", "sync", "--dry-run").stderr
    assert writes(repo.ok("components", "sync", "--expected-removed", f"test:1, {doomed.title()}")) == {
        "removed": ["Answer"]
    }


@pytest.mark.parametrize(("typed", "code"), [("yes\n", 0), ("\n", 3)])
def test_a_person_at_a_terminal_can_confirm_a_deletion(repo, typed, code):
    repo.file("actions/*_Answer.py").unlink()
    repo.push()
    assert at_terminal(repo, "components", "sync", typing=typed)[0] == code
    assert repo("components", "explain", "Answer").envelope.ok is (code == 3)


def test_an_empty_or_a_wrong_tree_is_refused(repo):
    repo.write("account-info.json", '{"accountId": 1}')
    repo.git("rm", "-r", "components")
    repo.push()
    repo.git("checkout", "HEAD~", "--", "account-info.json")
    with nothing_written(repo):
        assert gates(repo("components", "sync", "--yes")) == ["wrong_account", "removal_not_approved"]


def test_an_edit_that_git_never_had_is_overwritten_only_by_name(repo):
    mark(repo, handle(repo), in_git=False)
    set_answer(repo, "from git")
    repo.push()
    with nothing_written(repo):
        assert gates(repo("components", "sync", "--yes")) == ["overwrite_not_approved"]
    assert writes(repo.ok("components", "sync", "--expected-overwritten", "action:answer")) == {"updated": ["Answer"]}


def test_an_auxiliary_component_is_never_planned_as_a_removal(repo):
    mark(repo, handle(repo), auxiliary=True)
    repo.file("actions/*_Answer.py").unlink()
    assert (writes(repo.land()), answer(repo)) == ({}, "trunk")


def test_a_component_with_an_error_stays_as_it_was_and_still_counts_as_an_edit(repo):
    repo.file("actions/*_Answer.py").write_text("def run(:\n")
    repo.write("components/actions/new_Fine.py", returning(1))
    repo.push()
    with nothing_written(repo):
        assert gates(repo("components", "sync", "--fail-on-errors")) == ["fail_on_errors"]
    result = repo.land()
    assert (writes(result), result["errors"][0]["line"]) == ({"added": ["Fine"]}, 1)
    assert repo("test", "run").code == "SOURCE_INVALID"
    assert answer(repo.at(".."), "--account-id", repo.account_id) == "trunk"


def test_a_link_in_git_is_an_error_and_a_duplicate_a_refusal(repo):
    repo.write("components/actions/new_Latin\udce9.py", "")
    (repo.cwd / "components/actions/new_Link.py").symlink_to("/etc/hostname")
    assert [each["path"] for each in repo.land()["errors"]] == ["components/actions/new_Link.py"]
    repo.write(ACTION, returning(2))
    repo.push()
    assert repo("components", "sync").outcome == (3, "DUPLICATE_COMPONENT")


def test_safe_on_trunk_needs_yes(repo):
    set_answer(repo, "new")
    repo.push()
    with nothing_written(repo):
        assert gates(repo("components", "sync", "--safe")) == ["trunk_confirmation"]
    assert writes(repo.ok("components", "sync", "--safe", "--yes")) == {"updated": ["Answer"]}


def test_changed_only_counts_uncommitted_edits_or_the_commits_since_a_ref(repo):
    set_answer(repo, "new")
    repo.write("README.md", "Hello")
    repo.push()
    refused = repo("components", "sync", "--changed-only")
    assert (gates(refused), "--changed-since" in refused.stderr) == (["changed_only"], True)
    assert gates(repo("components", "sync", "--changed-only", "--changed-since", "nowhere")) == ["git_unanswered"]
    assert gates(repo.at("..")("components", "sync", "--changed-only", "--account-id", repo.account_id)) == [
        "git_unanswered"
    ]
    assert writes(repo.ok("components", "sync", "--changed-only", "--changed-since", "HEAD~")) == {
        "added": ["README"],
        "updated": ["Answer"],
    }


def test_a_wrong_origin_refuses_safe_and_commit_and_warns_a_plain_sync(repo):
    repo.git("clone", "--bare", ".", "../fork.git")
    repo.git("remote", "set-url", "origin", "../fork.git")
    set_answer(repo, "new")
    with nothing_written(repo):
        for command in (["sync", "--safe"], ["commit"]):
            assert gates(repo("components", *command, "--yes")) == ["wrong_origin"]
    plain = repo("components", "sync", "--summary")
    assert (plain.result["repositoryCheck"]["matches"], len(plain.envelope.warnings)) == (False, 1)


@pytest.mark.parametrize("moved", ["remote", "platform"])
def test_a_write_is_refused_if_anything_moved_since_its_plan(repo, moved):
    set_answer(repo, "planned")
    repo.push()
    plan = repo.ok("components", "sync", "--dry-run")
    repo.push("Another") if moved == "remote" else repo.ok("components", "sync")
    held = {"expectedCommit": plan["commit"], "expectedRevision": plan["baseRevision"]}
    with nothing_written(repo):
        assert (
            request(repo, "components/sync", held, repoAccountId=repo.account_id).json()["error"]["code"]
            == "SYNC_MOVED"
        )


def test_landed_entries_leave_the_callers_lanes_and_other_users_lanes_stay(repo):
    email = f"{repo.account_id}@example.com"
    token = member(repo, email, prod="read")
    set_answer(repo, "new")
    repo.write("components/actions/new_Extra.py", returning(1))
    for each in (repo, guest(repo, token)):
        each.ok("components", "stage", "--workset")
    repo.land()
    assert [(lane["user"], lane["overlay"]) for lane in repo.ok("components", "lanes")["lanes"]] == [(email, 2)]


def test_what_stands_in_the_way_of_a_sync_is_named(repo):
    repo.git("commit", "--allow-empty", "-m", "Local")
    assert "not pushed" in repo("components", "sync").stderr
    assert repo("components", "sync", "--branch", "main~1").outcome == (3, "NO_REPOSITORY")
    repo.git("checkout", "--detach")
    assert repo("components", "sync").outcome == (3, "NO_BRANCH")
    bare = repo.ok("accounts", "create", "--name", "Bare")["accountId"]
    assert (
        "accounts link"
        in repo.at("..")("components", "sync", "--account-id", bare, "--base-url", base_url(repo)).stderr
    )


def test_trunk_is_the_remotes_default_branch_whatever_its_name(platform):
    platform.git("init", "--bare", "--initial-branch=stable", "origin.git")
    number = platform.ok("accounts", "create", "--name", "Own", "--repository", "origin.git")["accountId"]
    platform.git("clone", "origin.git", "own")
    own = platform.at("own")
    own.git("switch", "--orphan", "stable")
    own.write(ACTION, returning(1))
    assert own.land("--account-id", number)["trunk"]
    assert own.ok("components", "status")["branchContext"].items() >= {"role": "trunk", "trunk": "stable"}.items()


def test_a_sync_that_may_not_push_leaves_new_files_out(repo):
    set_answer(repo, "second")
    repo.write("components/actions/new_Extra.py", returning(1))
    repo.push()
    before = repo.git("ls-remote", "origin")
    assert writes(repo.ok("components", "sync", "--no-push")) == {"updated": ["Answer"]}
    assert repo.git("ls-remote", "origin") == before


def test_an_account_in_a_folder_of_a_repository_syncs_trunk_before_any_variant(repo):
    place = "--repository", repo.git("remote", "get-url", "origin"), "--folder", "shop"
    uid = str(uuid.uuid4())
    made = repo.ok("accounts", "create", "--name", "Shop", "--id", repo.account_id + 500_000, "--uid", uid, *place)
    shop = repo.at("shop")
    shop.write("account-info.json", json.dumps({"accountId": made["accountId"], "accountUid": uid}))
    shop.write("components/actions/new_Sell.py", returning(1))
    shop.push()
    shop.git("switch", "--quiet", "--create", "special")
    shop.push()
    assert shop("components", "sync", "--create-variant-branch").outcome == (3, "TRUNK_NOT_SYNCED")
    shop.git("switch", "--quiet", "main")
    assert writes(shop.land()) == {"added": ["Sell"]}
