from remits_cli import group
from remits_testing.commands.runs import cancel, run, status

test = group(run, status, cancel)
