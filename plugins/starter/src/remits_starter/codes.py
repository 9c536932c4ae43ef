"""The error codes of the starter plugin."""

from remits_cli import ErrorCode, Exit


class StarterCode(ErrorCode):
    FOLDER_IN_USE = Exit.REFUSED, "The folder holds files, and is not an account repository."
    ACCOUNT_IN_USE = Exit.REFUSED, "The platform has another account under the number that the repository names."
    REPOSITORY_NEEDED = Exit.BAD_INPUT, "A new account on a team's platform needs a repository on a git host."
    DEMO_FAILED = Exit.FAILED, "A step of the demo did not end as it should."
