"""Takes the place of an agent where a ticket's clone already holds all of its work. The monitor hands that in."""

import os
import sys

from remits_cli import invoke
from remits_tickets.api import TICKET_VARIABLE

if __name__ == "__main__":
    ticket = "--ticket", os.environ[TICKET_VARIABLE]
    for argv in (["accept", *ticket], ["complete", *ticket, "--resolution", "Its stages merged without a conflict."]):
        if error := invoke(["ticket", *argv]).error:
            sys.exit(error.message)
