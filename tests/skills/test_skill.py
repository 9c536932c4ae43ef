import re
from pathlib import Path

import skills_ref

from support.backstage import follow
from support.lines import index_of, require_parses


def test_the_skill_is_valid_its_commands_parse_and_its_line_numbers_are_true(cli):
    folders = [Path(each["directory"]) for each in cli.ok("install", "--skills")["copies"]]
    assert [folder.parts[-3] for folder in folders] == [".claude", ".agents", ".gemini"]
    assert skills_ref.validate(folders[0]) == []
    guide, plugins = (folders[0] / "SKILL.md").read_text(), index_of(cli)
    assert len(guide.splitlines()) < 100
    for line in re.findall(r"`(remits-cli [^`]+)`", guide):
        require_parses(plugins, line)
    listed = set()
    for link in re.findall(r"\]\((references/.+?)\)", guide):
        lines = (folders[0] / link).read_text().split("\n")
        for number, name in re.findall(r"^- L(\d+)  (.+)$", "\n".join(lines), re.M):
            assert lines[int(number) - 1] == f"## {name}"
            listed.add(name)
    assert listed == {name for name, entry in plugins.commands.items() if name and entry["runs"]}


def test_it_follows_the_installed_plugins_and_never_overwrites_an_edit_unasked(cli):
    folder = Path(cli.ok("install", "--skills", "--target", "codex")["copies"][0]["directory"])
    mine = folder / "references/core.md"
    mine.write_text("My own notes")
    cli.ok("plugins", "disable", "tickets")
    audit = cli("skills", "audit")
    assert (audit.outcome, audit.result["copies"][0]["stale"]) == (
        (1, "SKILL_OUTDATED"),
        ["SKILL.md", "references/tickets.md"],
    )
    assert cli("install", "--skills", "--target", "codex").outcome == (3, "SKILL_EDITED")
    assert [each["edited"] for each in follow(cli, audit).result["copies"]] == [["references/core.md"]]
    assert (mine.read_text(), (folder / "references/tickets.md").exists()) == ("My own notes", False)
    assert "remits-cli ticket" not in (folder / "SKILL.md").read_text()
    assert cli("skills", "audit").envelope.ok
    cli.ok("install", "--skills", "--target", "codex", "--overwrite", "true")
    assert "## whoami" in mine.read_text()
