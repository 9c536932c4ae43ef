from remits_cli import group
from remits_workloads.commands import following, planning, running

workload = group(planning.plan, running.run, running.dispatch, following.status, following.listing, running.cancel)
