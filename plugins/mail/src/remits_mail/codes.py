"""The error codes of the mail plugin."""

from remits_cli import ErrorCode, Exit


class MailCode(ErrorCode):
    UNKNOWN_RECIPIENT = Exit.BAD_INPUT, "Nobody here has this name, role, address or ticket."
    MAIL_NOT_FOUND = Exit.BAD_INPUT, "The account has no such message in this data mode."
    MAILBOX_TAKEN = Exit.REFUSED, "Another user has registered this name."
    NOT_RESERVED = Exit.REFUSED, "The caller has no such reservation, or it has expired."
