from remits_cli import group
from remits_tickets.commands import conversation, deliveries, details, leases, lifecycle, queue

ticket = group(
    *(each for module in (queue, lifecycle, conversation, leases, deliveries, details) for each in module.COMMANDS)
)
