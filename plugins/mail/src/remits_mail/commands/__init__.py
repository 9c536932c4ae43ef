from remits_cli import group
from remits_mail.commands import messages, paths

mail = group(*messages.COMMANDS, *paths.COMMANDS)
