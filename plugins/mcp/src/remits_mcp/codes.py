"""The error codes of the MCP plugin."""

from remits_cli import ErrorCode, Exit


class McpCode(ErrorCode):
    REGISTRATION_FAILED = Exit.FAILED, "The coding agent is not installed, or did not accept the server."
