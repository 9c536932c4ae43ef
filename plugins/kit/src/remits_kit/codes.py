"""The error codes of the kit."""

from remits_cli import ErrorCode, Exit


class KitCode(ErrorCode):
    NAME_TAKEN = Exit.REFUSED, "A command, plugin or folder has the name already."
    PLUGIN_NOT_FOUND = Exit.BAD_INPUT, "No such plugin is installed."
    PLUGIN_NEEDED = Exit.REFUSED, "remits-cli, or another plugin, cannot do without this one."
    SOURCE_UNKNOWN = Exit.BAD_INPUT, "Where remits-cli was installed from is not known, or is gone."
    INSTALLER_FAILED = Exit.FAILED, "pip, pipx or uv is missing, or failed."
    KEYRING_UNAVAILABLE = Exit.FAILED, "The system keyring could not be used."
