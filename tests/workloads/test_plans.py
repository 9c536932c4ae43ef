import json
from pathlib import Path

import pytest

from remits_agents.roles.files import parse_role
from remits_cli import RemitsError
from remits_workloads.plans.reading import PlanReader
from support.leading import leads_on
from support.workloads import planned, stage

CLEAN = [
    {"id": "tax-rules", "task": "Add 💶", "paths": ["lib/tax.py", "docs"], "acceptance": ["Adds", "Rounds"]},
    {"id": "2", "task": "no", "dependsOn": ["tax-rules"], "role": "reviewer", "timeLimit": 90},
]
TYPED = """\ufeff```yaml
# As a model or a person would write it.
Stages:
  - Name: Tax Rules
    Description: Add 💶
    files: ./lib\\tax.py; docs/
    Acceptance criteria: Adds|Rounds
    needs:

  - {ID: 2, task: no, depends_on: TAX_RULES, role: Reviewer, timeout: 1m30s,}
```
""".replace("\n", "\r\n")


def refusal(reading, *arguments):
    with pytest.raises(RemitsError) as raised:
        reading(*arguments)
    return raised.value.message


def test_a_plan_as_people_type_it_is_the_same_plan():
    texts = json.dumps(CLEAN), "// Ours\n" + json.dumps(CLEAN, indent="\t"), TYPED
    clean, *others = (PlanReader("plan").read(each.encode(), "Add VAT") for each in texts)
    assert (clean.stages[0].task, others) == ("Add 💶", [clean, clean])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            b"- {id: a, task: x, after: b}\n- {id: b, task: x, after: a}",
            "line 1: these wait for each other: a -> b -> a",
        ),
        (
            b"- {id: rates, task: x}\n- {id: b, task: x, after: rate}",
            "line 2: b depends on rate, which is no stage. Did you mean rates",
        ),
        (b"- {id: a, task: x}\n- {id: A, task: y}", "line 2: another stage is called a"),
        (b"- id: a\n  task: x\n  dependOn: b", "line 3: there is no field 'dependOn'. Did you mean dependsOn"),
        (b"- id: a\n  task: x\n  task: y", "line 3: task is given twice"),
        (b"- id: a\n  task: x\n  timeLimit: soon", "line 3: timeLimit"),
        (b"- id: a\n  task: x\n  paths: ../up", "line 3: paths"),
        (b'[{"id": "a",\n"task": "x"\n"role": "coder"}]', "line 3: expected"),
        (b"- id: a\n  task: caf\xe9", "line 2: it is not UTF-8"),
        (b"\n- id: a", "line 2: task"),
        (b"[" * 100_000, "nested more than"),
        (b"[]", "line 1: stages"),
        (b"", "it is empty"),
    ],
    ids=lambda each: each[:30],
)
def test_a_bad_plan_is_refused_with_its_line(text, said):
    assert said in refusal(PlanReader("plan").read, text, "Add VAT")


def test_a_role_as_people_type_it_is_the_same_role_or_names_the_line():
    def read(text):
        return parse_role("tax", "tax.md", text.encode())

    clean = read("---\nagent: codex\nmode: investigate\ntime limit: 10m\n---\nLook.\n")
    typed = "\ufeff\r\n--- \r\nname: x\r\nAgent = 'Codex'\r\n\r\nMODE:Investigate  # safe\r\n"
    typed += "time_limit: 600\r\nmodel:\r\n---\r\n\r\nLook."
    assert (read(typed), clean.seconds, read("Just this.").mode) == (clean, 600, "edit")
    for text, said in {
        "---\nmodus: edit\n---\nx": "line 2: there is no setting 'modus'. Did you mean",
        "---\n\ntime limit: soon\n---\nx": "line 3: 'soon' is not a duration",
        "---\nmodel: --yolo\n---\nx": "line 2",
        "---\nmode: edit\nmode: investigate\n---\nx": "line 3: line 2 has set this",
        "# Tax\n---\nmode: investigate\n---\nx": "line 3: settings belong between",
        "---\nmode: edit\nx": "line 1: no second line",
        "---\nmode: edit\n---\n": "it has no instructions",
    }.items():
        assert said in refusal(read, text)
    assert read("x" * (64 << 10)).mode == "edit"
    with pytest.raises(RemitsError, match="larger than 64 KiB") as large:
        read("x" * ((64 << 10) + 1))
    assert large.value.code == "BAD_ROLE"


def test_planning_checks_and_saves_a_plan_and_starts_nothing(account):
    stages = stage("a", paths="lib/*.py"), stage("b", paths="lib/tax*"), stage("c", after="a", role="scout")
    file = planned(account, *stages)
    made = account("workload", "plan", "--stages-from", file, "--acceptance", "Adds|Rounds", "--write-plan", "../out/")
    assert (made.result["shape"], made.result["longestChain"], Path(made.result["path"]).name) == (
        "chained",
        3,
        "add-vat.json",
    )
    assert (made.envelope.warnings[0][:30], made.result["plan"]["stages"][-1]["dependsOn"]) == (
        "a and b can both edit lib/*.py",
        ["b", "c"],
    )
    tried = leads_on(account, "workload", "run", made.result["path"], "--dry-run")
    assert [each["state"] for each in tried["stages"]] == ["queued", "queued", "waiting", "waiting"]
    assert (
        tried["workloadId"],
        account.ok("ticket", "queue")["total"],
        leads_on(account, "workload", "list")["total"],
    ) == (None, 0, 0)
    assert account.ok("workload", "plan", "--stages-from", file, "--shape", "serial")["longestChain"] == 3
    assert account("workload", "plan", "--stages-from", file, "--shape", "parallel").code == "BAD_PLAN"

    account.write("roles/Tax Expert.md", "---\nmode: investigate\n---\nKnow tax.")
    [only] = leads_on(account, "workload", "plan", "Tidy", "--paths-from", "status", "--paths", "docs", run=False)[
        "plan"
    ]["stages"]
    assert only["paths"] == ["docs/**", "roles/Tax Expert.md"]
    assert leads_on(account, "agent", "roles", "--file", "roles/Tax Expert.md")["roles"][0]["name"] == "tax-expert"
    assert account("agent", "run", "tax-expert", "Look").code == "ROLE_NOT_FOUND"  # It is not on trunk yet.
    account.push()
    assert [each["name"] for each in leads_on(account, "agent", "roles")["roles"]][-2:] == ["scout", "tax-expert"]
    assert leads_on(account, "agent", "show", "Tax_Expert")["instructions"] == "Know tax."
    wrong = account("workload", "run", planned(account, stage("a", role="tax-exprt")))
    assert "line 8: Trunk has no role 'tax-exprt'. Did you mean tax-expert?" in wrong.stderr
