import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Where every program has been installed, a skip means that something is wrong."""
    report = yield
    if report.skipped and os.environ.get("REMITS_TESTS_MUST_RUN"):
        report.outcome = "failed"
    return report
