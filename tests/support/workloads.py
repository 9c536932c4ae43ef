"""Plans whose stages the stand-in agent, or a test itself, can work."""

import json

from support.fleet import ACCEPT, COMPLETE

PROVE = ["remits-cli verify start --ticket $T --summary Works", "remits-cli verify test --claim c1"]
CHECKS = """
    from remits import case

    @case("passes")
    def passes(ctx):
        assert True
    """


def stage(name, *turns, after="", **fields):
    return {"id": name, "task": json.dumps(turns) if turns else f"Do {name}", "dependsOn": after} | fields


def turn(*steps):
    return [ACCEPT, *steps, COMPLETE]


def planned(repo, *stages, **fields):
    return repo.write("../plan.json", json.dumps({"intent": "Add VAT", "stages": stages} | fields, indent=1))


def standing(repo, workload):
    found = repo("workload", "status", workload).result
    return found["state"], {each["id"]: each["state"] for each in found["stages"]}


def tickets_of(workload):
    return {each["id"]: each["ticketId"] for each in workload["stages"]}
