import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import update

from remits_components.contract import Layer, StageMode
from remits_components.layout import Layout
from remits_components.server.api import LayerEntry
from remits_components.server.lanes.staging import reconcile
from remits_components.server.source.definitions import define
from remits_components.server.tables import Lane, StagedEntry
from remits_platform.server.database import now
from support.backstage import database, eventually, follow, request
from support.sources import ACTION, answer, names, returning, set_answer, with_answer

LAYOUT = Layout()


def stage(repo, *flags):
    staged = repo.ok("components", "stage", *flags)
    return staged["workset"], staged["submitted"], staged["overlay"]


def warnings(ran):
    return " ".join(ran.envelope.warnings)


def expire(repo):
    with database(repo) as db:
        db.execute(update(Lane).where(Lane.account_id == repo.account_id).values(expires_at=now()))


def test_the_three_modes_report_workset_submitted_and_overlay(repo):
    set_answer(repo, "edited")
    assert stage(repo) == (1, 2, 2)
    assert stage(repo, "--changed-only") == (1, 1, 2)
    assert "Retained 1 earlier entry" in warnings(repo("components", "stage", "--changed-only"))
    assert stage(repo, "--workset") == stage(repo, "--changed-only", "--replace-lane") == (1, 1, 1)


def test_an_empty_workset_clears_only_when_asked(repo):
    stage(repo)
    assert stage(repo, "--workset") == (0, 0, 2)
    assert stage(repo, "--workset", "--empty-workset", "clear") == (0, 0, 0)


def test_every_family_and_the_readme_are_read(account):
    families = [each for each in LAYOUT.families if each.has_ids]
    for family in families:
        account.ok("components", "new", family, f"My {family}")
    account.write("README.md", "Hello")
    staged = account.ok("components", "stage", "--workset")["updated"]
    assert names(staged) == sorted(["README", *(f"My {family}" for family in families)])
    assert account("components", "new", "action", "my-ACTION").outcome == (3, "DUPLICATE_COMPONENT")


def test_only_content_that_the_platform_lacks_is_sent(repo):
    assert repo.ok("components", "stage")["uploadedFiles"] == 0
    set_answer(repo, "edited")
    assert [repo.ok("components", "stage")["uploadedFiles"] for _ in range(2)] == [1, 0]


def test_the_platform_asks_for_content_that_it_lacks_and_for_edits_of_the_commit_that_it_has(repo):
    def staged(baseline):
        changes = {"files": {"digests": {"components/prompts/new_Unseen.md": "0" * 64}}, "baseline": baseline}
        world = {"repoAccountId": repo.account_id, "gitBranch": "main", "checkoutId": "by-hand"}
        return request(repo, "components/stage", {"mode": "workset", "changes": changes}, **world).json()

    assert staged("0" * 40)["error"]["code"] == "BASELINE_MOVED"
    asking = staged(repo.git("rev-parse", "HEAD"))
    assert (asking["error"]["code"], asking["result"]) == ("CONTENT_MISSING", ["0" * 64])


@pytest.mark.parametrize(
    ("file", "content", "said"),
    [
        ("actions/new_Bad.py", "def run(ctx):\n    return (\n", "components/actions/new_Bad.py:2: SyntaxError"),
        ("actions/new_Bad.py", b"x = 1\ny = '\xe9'\n", "line 2 is not UTF-8"),
        ("actions/new_Bad.py", b"#" * (2 << 20), "larger than 1 MiB"),
        ("schemas/new_Bad.json", '{\n"type": }', "new_Bad.json:2: not JSON"),
        ("schemas/new_Bad.json", '{"type": "thing"}', "not a JSON Schema"),
        ("actions/new_Bad.meta.yml", "name: Bad", "there is no components/actions/new_Bad.py"),
    ],
    ids=["syntax", "encoding", "size", "json", "schema", "orphan"],
)
def test_a_bad_file_is_named_and_nothing_is_staged(repo, file, content, said):
    set_answer(repo, "edited")
    repo.write(f"components/{file}", content)
    ran = repo("components", "stage", "--workset")
    assert ran.outcome == (2, "SOURCE_INVALID")
    assert said in ran.stderr
    assert repo.ok("components", "lanes")["total"] == 0


@pytest.mark.parametrize("clash", ["id", "file name", "sidecar"])
def test_two_files_that_claim_one_id_or_name_are_refused_naming_both(repo, clash):
    original = repo.file("actions/*_Answer.py")
    other = {"id": original.name.replace("Answer", "Copy"), "file name": "new_answer.py", "sidecar": "new_Other.py"}[
        clash
    ]
    repo.write(f"components/actions/{other}", returning(1))
    if clash == "sidecar":
        repo.write("components/actions/new_Other.meta.yml", "name: ANSWER")
    for command in (["components", "stage"], ["components", "stage", "--workset"], ["test", "run"]):
        ran = repo(*command)
        assert ran.outcome == (3, "DUPLICATE_COMPONENT")
        assert original.name in ran.stderr
        assert other in ran.stderr


def test_a_rename_keeps_its_id_and_hides_the_old_name(repo):
    old = repo.file("actions/*_Answer.py")
    repo.git("mv", old, old.with_name(old.name.replace("Answer", "Größe Prüfung")))
    staged = repo.ok("components", "stage", "--workset")
    assert [(each["componentId"], each["name"]) for each in staged["updated"]] == [
        (int(old.name.split("_")[0]), "Größe Prüfung")
    ]
    assert (staged["workset"], staged["deleted"], answer(repo)) == (1, [], "COMPONENT_NOT_FOUND")


def test_a_deletion_can_be_staged_and_undone(repo):
    repo.file("actions/*_Answer.py").unlink()
    assert answer(repo) == "COMPONENT_NOT_FOUND"
    repo.git("checkout", "--", ".")
    assert answer(repo) == "trunk"


def test_windows_line_ends_and_litter_are_no_change(repo):
    file = repo.file("actions/*_Answer.py")
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    for litter in (".DS_Store", f".{file.name}.swp", f"{file.name}~", "__pycache__/x.pyc"):
        repo.write(f"components/actions/{litter}", b"\xff")
    ran = repo("components", "stage")
    assert (ran.result["workset"], ran.result["uploadedFiles"], warnings(ran)) == (0, 0, "")


@pytest.mark.parametrize("flags", [[], ["--workset"]])
def test_links_and_strays_are_named_and_not_uploaded(repo, flags):
    secret = repo.write("../outside/new_Secret.py", returning("secret"))
    (repo.cwd / "components/actions/new_Link.py").symlink_to(secret)
    (repo.cwd / "components/rules").symlink_to(secret.parent)
    repo.write("components/actions/Forgot.py", returning(1))
    ran = repo("components", "stage", *flags)
    assert ran.result["uploadedFiles"] == 0
    assert [name for name in ("new_Link.py", "components/rules", "Forgot.py") if name not in warnings(ran)] == []


def test_a_run_stages_edits_whether_committed_or_not_and_sees_them_changed_back(repo):
    set_answer(repo, "edited")
    assert answer(repo) == "edited"
    repo.git("commit", "-am", "Edit")
    repo.ok("components", "clear", "--all")
    assert answer(repo) == "edited"
    set_answer(repo, "trunk")
    assert answer(repo) == "trunk"


def test_an_ignored_component_file_still_runs(account):
    account.write(".gitignore", "new_Answer.py")
    assert answer(with_answer(account, "ignored")) == "ignored"


@pytest.mark.parametrize(
    "flags", [["--no-stage"], ["--branch", "other"], ["--variant-branch", "none"], ["--data-mode", "prod"]]
)
def test_where_nothing_is_staged_the_files_are_named(repo, flags):
    set_answer(repo, "edited")
    ran = repo("test", "run", *flags)
    assert ran.result["cases"][0]["report"] == {"answer": "trunk"}
    assert "_Answer.py" in warnings(ran)


def test_a_file_changed_back_is_named_while_its_entry_still_runs(repo):
    set_answer(repo, "edited")
    stage(repo, "--workset")
    repo.git("checkout", "--", ".")
    assert len(repo.ok("components", "status")["unstaged"]) == 1
    assert answer(repo, "--no-stage") == "edited"


@pytest.mark.parametrize("workspaces", [(None, None), ("a", "b"), ("same", "same")])
def test_two_clones_run_their_own_versions_at_once(repo, workspaces):
    clones = {"first": repo, "second": repo.clone("second")}
    for (name, clone), workspace in zip(clones.items(), workspaces, strict=True):
        set_answer(clone, name)
        if workspace:
            clone.ok("workspace", "use", workspace)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(answer, [*clones.values()] * 6)) == [*clones] * 6


def test_a_copied_folder_has_its_own_lane(repo):
    copy = repo.at(shutil.copytree(repo.cwd, repo.cwd.parent / "copy"))
    assert copy("whoami").envelope.world["laneId"] != repo("whoami").envelope.world["laneId"]


def test_entries_of_others_in_a_shared_workspace_are_left_and_named(repo):
    ours, theirs = repo.with_env(REMITS_WORKSPACE="w"), repo.clone("theirs").with_env(REMITS_WORKSPACE="w")
    set_answer(theirs, "theirs")
    stage(theirs, "--workset")
    assert answer(ours) == "theirs"
    assert "by others" in warnings(ours("test", "run"))


def test_a_clone_that_is_behind_says_so_and_stages_no_old_file_or_deletion(repo):
    stage(repo)
    ahead = repo.clone("ahead")
    set_answer(ahead, "newer")
    ahead.write("components/actions/new_Extra.py", returning(1))
    ahead.land()
    status = repo.ok("components", "status")
    assert status["freshness"] == {"fresh": False, "landingsSinceStaged": 1, "behind": True, "behindTrunk": False}
    assert names(each for each in status["entries"] if each["outdated"]) == ["Answer"]
    assert answer(repo) == "newer"
    ran = repo("components", "stage")
    assert (ran.result["overlay"], ran.result["deleted"], "behind" in warnings(ran)) == (1, [], True)
    assert answer(repo, "--no-stage") == "newer"


def test_a_new_file_that_has_landed_since_shadows_its_numbered_self(repo):
    repo.write("components/actions/new_Late.py", returning(1))
    repo.push()
    repo.ok("components", "sync")
    repo.write("components/actions/new_Late.py", returning(2))
    assert answer(repo) == "trunk"
    assert repo.ok("components", "explain", "Late")["searches"][0]["winner"]["layer"] == "lane"


@pytest.mark.parametrize("state", ["detached", "shallow", "no commits", "no git", "subfolder"])
def test_edits_run_in_any_state_of_git(repo, state):
    set_answer(repo, "edited")
    if state == "detached":
        repo.git("checkout", "--detach")
    elif state == "shallow":
        repo.push()
        repo.git("clone", "--depth=1", f"file://{repo.git('remote', 'get-url', 'origin')}", "../shallow")
        repo = repo.at("../shallow")
    elif state == "subfolder":
        repo = repo.at("components/actions")
    else:
        shutil.rmtree(repo.cwd / ".git")
        if state == "no commits":
            repo.git("init")
    assert answer(repo) == "edited"
    unrelated = any("shares no commit" in each for each in repo("test", "run").envelope.warnings)
    assert unrelated is (state not in ("detached", "subfolder"))


def test_a_run_from_outside_the_checkout_says_that_it_staged_nothing(cli):
    cli.ok("init", "acme")
    assert "no edits were staged" in cli("test", "run", "--wait", "false").stderr
    assert "no edits were staged" not in cli("test", "run", "--wait", "false", "--account-id", 900001).stderr


def test_git_that_cannot_answer_is_never_taken_for_no_change(repo):
    assert repo.with_env(PATH="/nonexistent")("test", "run").outcome == (1, "GIT_FAILED")
    shutil.rmtree(repo.cwd / ".git")
    assert repo("components", "stage", "--workset").code == "GIT_FAILED"


def test_an_unresolved_merge_is_named(repo):
    for branch in ("left", "right"):
        repo.git("switch", "-c", branch, "main")
        set_answer(repo, branch)
        repo.git("commit", "-am", branch)
    with pytest.raises(Exception, match="CONFLICT"):
        repo.git("merge", "left")
    assert repo("test", "run").outcome == (3, "MERGE_CONFLICT")


def test_an_expired_lane_refuses_until_it_is_restaged_or_cleared(repo):
    set_answer(repo, "edited")
    for position, expected in ((0, "edited"), (1, "trunk")):
        stage(repo, "--workset")
        expire(repo)
        assert repo.ok("components", "lanes")["lanes"][0]["expired"]
        refused = repo("test", "run", "--no-stage")
        assert refused.outcome == (3, "LANE_EXPIRED")
        follow(repo, refused, position)
        assert answer(repo, "--no-stage") == expected


def test_use_renews_a_lane_for_240_minutes_and_an_entry_of_no_checkout_never_expires(repo):
    set_answer(repo, "edited")
    staged = repo.ok("components", "stage", "--workset")
    answer(repo, "--no-stage")
    with database(repo) as db:
        lane = db.get(Lane, staged["laneId"])
        assert lane.expires_at.isoformat() > staged["expiresAt"]
        assert round((lane.expires_at - now()).total_seconds() / 60) == 240
        db.execute(update(StagedEntry).where(StagedEntry.lane_id == lane.id).values(checkout_id=None))
    expire(repo)
    assert answer(repo, "--no-stage") == "edited"


def test_lanes_entries_and_clear(repo):
    for family, extension in (("actions", "py"), ("prompts", "md")):
        repo.write(f"components/{family}/999999_Twin.{extension}", "")
    lane = repo.ok("components", "stage")["laneId"]
    assert [(each["laneId"], each["overlay"]) for each in repo.ok("components", "lanes")["lanes"]] == [(lane, 4)]
    assert repo.ok("components", "status", "--component-type", "Action")["total"] == 2
    assert repo("components", "clear", "--component-id", 999999).outcome == (2, "AMBIGUOUS_COMPONENT")
    assert repo.ok("components", "clear", "--component-id", 999999, "--component-type", "prompt")["overlay"] == 3
    assert names(repo.ok("components", "entries", "--lane-id", lane)["entries"]) == ["Answer", "Checks", "Twin"]
    assert "_Twin.py" in repo("components", "entries", "--lane-id", lane, "--verbose").stdout
    assert repo.ok("components", "clear")["total"] == 3
    assert repo("components", "entries", "--lane-id", "none").code == "LANE_NOT_FOUND"


def test_a_workspace_is_chosen_per_checkout(repo):
    chosen = repo.ok("workspace", "use", "--auto")["workspace"]
    assert repo.ok("workspace") == repo.ok("workspace", "show") == {"workspace": chosen, "source": "checkout"}
    assert repo.clone("other").ok("workspace", "use", "--auto")["workspace"] != chosen
    assert repo.ok("workspace", "clear") == repo.ok("workspace") == {"workspace": None, "source": None}


def test_one_edit_among_2000_components_sends_that_file_and_little_more(account):
    for number in range(2000):
        account.write(f"components/actions/new_Action{number}.py", returning(number))
    account.land()
    stage(account, "--workset")
    edited = account.file("actions/*_Action7.py")
    edited.write_text(returning("x" * 5000))
    log = account.cwd / ".remits-cli/sessions/requests.jsonl"
    log.write_text("")
    assert stage(account, "--workset") == (1, 1, 1)
    assert sum(json.loads(line)["requestBytes"] for line in log.read_text().splitlines()) < 5000 + 1500


def held(number, text):
    path = ACTION.replace("new_", f"{number}_")
    return LayerEntry(
        account_id=1, layer=Layer.LANE, definition=define(LAYOUT, LAYOUT.place_of(path).stem, {path: text}, {})
    )


HOLDINGS = st.dictionaries(st.integers(1, 5), st.sampled_from("ab")).map(
    lambda texts: {f"action:{number}": held(number, text) for number, text in texts.items()}
)


@given(st.sampled_from(StageMode), HOLDINGS, HOLDINGS, HOLDINGS, HOLDINGS)
def test_staging_touches_only_what_its_mode_says(mode, incoming, lane, own, beneath):
    plan = reconcile(mode, incoming, lane, own.keys(), beneath)
    after = {key: each for key, each in lane.items() if key not in plan.drop} | plan.put
    assert all((beneath | after)[key] == each for key, each in incoming.items())
    if mode in (StageMode.FULL, StageMode.WORKSET):
        assert after == incoming
    elif mode is StageMode.MERGE:
        assert after == lane | incoming
    else:
        for key in lane.keys() - incoming.keys():
            assert (beneath | after).get(key) == (beneath.get(key) if key in own else lane[key])


@pytest.mark.parametrize("kind", ["clone", "worktree"])
def test_what_is_remembered_of_git_follows_it_and_leaves_its_index_alone(repo, kind):
    if kind == "worktree":
        repo.git("worktree", "add", "--quiet", "-b", "linked", "../linked")
        repo = repo.at("../linked")
    index = repo.cwd / repo.git("rev-parse", "--git-path", "index")

    def seen():
        eventually(lambda: time.time() - index.stat().st_ctime > 0.1)
        before = index.read_bytes()
        first, again = (repo("components", "stage", "--workset") for _ in range(2))
        assert (index.read_bytes(), again.result["uploadedFiles"]) == (before, 0)
        assert first.result["workset"] == again.result["workset"]
        return again.envelope.world["gitBranch"], again.result["workset"]

    seen()
    repo.git("switch", "--quiet", "--create", "other")
    assert seen() == ("other", 0)
    set_answer(repo, "trank")
    assert seen() == ("other", 1)
    repo.git("commit", "--quiet", "--all", "--message", "Edit")
    assert seen() == ("other", 0)


def test_a_slip_in_a_sidecar_is_named_and_other_keys_are_kept(repo):
    repo.write("components/actions/new_Remind.py", "def run(ctx): ...")
    for line, said in {
        "shedule: '@daily'": "shedule: did you mean schedule?",
        "timeout: 5": "timeout: did you mean timeoutSeconds?",
        "schedule: */5 * * * *": "quote text that starts with *",
        "schedule: often": "schedule.cron: wrong number of fields",
    }.items():
        repo.write("components/actions/new_Remind.meta.yml", line)
        assert said in repo("components", "stage").stderr
    repo.write("components/actions/new_Remind.meta.yml", "owner: billing\ncategory: time")
    repo.ok("components", "stage")


def test_only_the_files_that_were_edited_are_named_as_unstaged(sample):
    source, sidecar = (sample.file(f"actions/*_PostInvoice.{each}") for each in ("py", "meta.yml"))
    for edited in (source, sidecar):
        edited.write_text(edited.read_text() + "# edited\n")
        path = str(edited.relative_to(sample.cwd))
        assert sample.ok("components", "status")["unstaged"] == [path]
        assert f"your version of: {path}." in sample("test", "run", "--no-stage", "--wait", "false").stderr
        sample.git("checkout", ".")
