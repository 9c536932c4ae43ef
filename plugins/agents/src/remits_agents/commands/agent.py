from remits_agents.commands import fleet, presence, serving
from remits_cli import group

agent = group(
    presence.register,
    presence.work,
    presence.status,
    presence.release,
    serving.serve,
    serving.workers,
    fleet.list_agents,
    fleet.map_,
    fleet.inspect,
)
