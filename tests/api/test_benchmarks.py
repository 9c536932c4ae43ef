"""A whole run of the benchmarks takes an hour, so what would end it is found here."""

import re
from importlib import import_module

from support.lines import index_of
from support.manual import ROOT


def test_the_sweep_times_only_commands_that_every_interface_offers(cli):
    plugins, lines = index_of(cli), re.findall(r"^[a-z].*", (ROOT / "benchmarks/day.txt").read_text(), re.M)
    entries = [plugins.route(line.split())[0] for line in lines]
    assert len(entries) > 200
    assert [each["name"] for each in entries if each["attended"] or not each["runs"]] == []


def test_every_group_loads():
    for file in ROOT.glob("benchmarks/groups/[a-z]*.py"):
        assert callable(import_module(f"benchmarks.groups.{file.stem}").measure)
