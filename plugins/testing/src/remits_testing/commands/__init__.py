from remits_cli import group
from remits_testing.commands.runs import run, status

test = group(run, status)
