"""The error codes of the testing plugin."""

from remits_cli import ErrorCode, Exit


class SuiteCode(ErrorCode):
    TEST_FAILED = Exit.FAILED, "A case failed, a suite has no cases, or a selector matched none."
    NO_TESTS = Exit.FAILED, "The account has no Test component."
    STILL_RUNNING = Exit.RUNNING, "The run has not finished."
    RUN_INCOMPLETE = Exit.UNAVAILABLE, "The platform stopped or failed during the run, so there is no verdict."
    RUN_NOT_FOUND = Exit.BAD_INPUT, "The platform has no test run with this task id."
