"""The error codes of sign-in."""

from remits_cli import ErrorCode, Exit


class SignInCode(ErrorCode):
    SIGN_IN_REFUSED = Exit.NOT_ALLOWED, "The person, the identity provider or the platform declined the sign-in."
    PROVIDER_FAILED = Exit.UNAVAILABLE, "The OIDC provider could not be reached, or its answer was not valid."
    NO_INVITATIONS = Exit.REFUSED, "The platform identifies people through its OIDC provider, not by invitation."
