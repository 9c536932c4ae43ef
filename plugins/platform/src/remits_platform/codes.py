"""The error codes of the platform."""

from remits_cli import ErrorCode, Exit


class PlatformCode(ErrorCode):
    """The error codes of the platform."""

    FORBIDDEN = Exit.NOT_ALLOWED, "The user's role, or the token, does not cover this account, data mode or deed."
    USER_NOT_FOUND = Exit.BAD_INPUT, "The user has no role there."
    KEY_NOT_FOUND = Exit.BAD_INPUT, "The account has no token with this id."
    LAST_ADMINISTRATOR = Exit.REFUSED, "The change would leave a team platform without an administrator."
    HOST_REFUSED = Exit.FAILED, "The platform may not send this request to this host, or use this git remote."
    HTTP_FAILED = Exit.FAILED, "An HTTP request of the platform's got no answer, or too large a one."
    OAUTH_FAILED = Exit.FAILED, "An OAuth server gave no access token, or a secret for asking it is not stored."
    ACCOUNT_NOT_FOUND = Exit.BAD_INPUT, "The platform has no such account."
    ANOTHER_ACCOUNT = Exit.REFUSED, "The checkout's account only shares its number with the platform's."
    ACCOUNT_EXISTS = Exit.REFUSED, "The account number is taken."
    ACCOUNT_IN_USE = Exit.REFUSED, "The account has children or running work, so it cannot be deleted."
    BAD_HIERARCHY = Exit.REFUSED, "The link would make a cycle, or the account is not a descendant."
    STORE_TOO_NEW = Exit.REFUSED, "The database was written by a newer version, and is left untouched."
    STORE_FULL = Exit.FAILED, "The disk of the platform's database is full, or does not take writes."
    STORE_DAMAGED = Exit.FAILED, "Part of the platform's database is corrupt."
    NO_STORE = Exit.BAD_INPUT, "The database to back up holds no platform."
    STORE_IN_USE = Exit.REFUSED, "A restore needs an empty database on which no platform runs."
    BAD_BACKUP = Exit.BAD_INPUT, "The file is missing, damaged or not a backup. Nothing was restored."
    HALF_MISSING = Exit.REFUSED, "The store has the tables of a plugin whose server half is not installed."
    BAD_SETTINGS = Exit.BAD_INPUT, "The platform's settings are not valid."
    TOOL_ERROR = Exit.FAILED, "The tool, or the component that it ran, failed. Repeating the call will not help."
    NOT_SENT = Exit.FAILED, "A notification was not accepted by its channel."
    TRANSIENT = Exit.UNAVAILABLE, "The platform's database was not available. The request can be repeated."
    RATE_LIMITED = (
        Exit.UNAVAILABLE,
        "The account or the platform is at its limit of requests or of runs. Nothing was done.",
    )
    TASK_CANCELLED = Exit.FAILED, "The task was cancelled. Part of its work may have been done."
    FILE_NOT_STORED = Exit.BAD_INPUT, "The platform lacks a file, or what was sent for it does not match its digest."
