"""The error codes of the verify plugin."""

from remits_cli import ErrorCode, Exit


class VerifyCode(ErrorCode):
    NOT_VERIFIED = Exit.FAILED, "The verdict is `partially_verified` or `unverified`."
    NO_ACTIVE_VERIFICATION = Exit.BAD_INPUT, "No verification is named, and this actor has none active in this world."
    VERIFICATION_NOT_FOUND = Exit.BAD_INPUT, "The platform has no verification with this id."
    VERIFICATION_CLOSED = Exit.REFUSED, "The verification was abandoned or superseded, and takes nothing more."
    VERIFICATION_FULL = Exit.REFUSED, "The verification holds as many packets or requirements as it can."
    WRONG_WORLD = Exit.REFUSED, "The command would run in another world than the verification is about."
    UNKNOWN_CLAIM = Exit.BAD_INPUT, "The verification has no claim or requirement with this id."
    BAD_MANIFEST = Exit.BAD_INPUT, "The manifest cannot be read, or a field of it is wrong."
    BAD_ARTIFACT = Exit.BAD_INPUT, "The file cannot be read, is too large, or is not what it was said to be."
