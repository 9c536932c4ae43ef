"""The error codes of the agents plugin."""

from remits_cli import ErrorCode, Exit


class AgentCode(ErrorCode):
    AGENT_NOT_INSTALLED = Exit.BAD_INPUT, "The coding agent's program is not on the PATH."
    AGENT_CANNOT_START = Exit.FAILED, "The coding agent ended before it did anything, as it does when signed out."
    BAD_ROLE = Exit.BAD_INPUT, "A role's file cannot be read. The message names the line."
    ROLE_NOT_FOUND = Exit.BAD_INPUT, "Trunk has no such role, and none is built in."
    FOREIGN_SERVICE = Exit.REFUSED, "Another program's service, such as the npm CLI's, is running on this machine."
