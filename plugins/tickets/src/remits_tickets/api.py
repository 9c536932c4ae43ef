"""For commands that name or show tickets, and the paths that their work touches."""

from remits_tickets.commands.paths import paths_option, typed_paths
from remits_tickets.commands.steps import TICKET_VARIABLE
from remits_tickets.commands.verbs import ticket_option
from remits_tickets.names import did_you_mean, plain_name
from remits_tickets.paths import overlapping
from remits_tickets.render import (
    describe_change,
    describe_lease,
    describe_location,
    describe_usage,
    quoted,
    reservation_lines,
    ticket_lines,
)

__all__ = [
    "TICKET_VARIABLE",
    "describe_change",
    "describe_lease",
    "describe_location",
    "describe_usage",
    "did_you_mean",
    "overlapping",
    "paths_option",
    "plain_name",
    "quoted",
    "reservation_lines",
    "ticket_lines",
    "ticket_option",
    "typed_paths",
]
