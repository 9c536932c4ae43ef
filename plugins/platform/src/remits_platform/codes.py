"""The error codes of the platform."""

from remits_cli import ErrorCode, Exit


class PlatformCode(ErrorCode):
    FORBIDDEN = Exit.NOT_ALLOWED, "The token does not cover this account, data lane or kind of change."
    ACCOUNT_NOT_FOUND = Exit.BAD_INPUT, "The platform has no such account."
    ACCOUNT_EXISTS = Exit.REFUSED, "The account number is taken."
    BAD_HIERARCHY = Exit.REFUSED, "The link would make a cycle, or the account is not a descendant."
    STORE_TOO_NEW = Exit.REFUSED, "The database was written by a newer version, and is left untouched."
    BAD_SETTINGS = Exit.BAD_INPUT, "The platform's `settings.json` is not valid."
    TOOL_ERROR = Exit.FAILED, "The tool, or the component that it ran, failed. Repeating the call will not help."
    NOT_SENT = Exit.FAILED, "A notification was not accepted by its channel."
    TRANSIENT = Exit.UNAVAILABLE, "The platform's database was not available. The request can be repeated."
    FILE_NOT_STORED = Exit.BAD_INPUT, "The platform lacks a file, or what was sent for it does not match its digest."
