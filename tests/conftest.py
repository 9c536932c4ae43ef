import os
import signal

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

ABOUT_STORAGE = {"data", "durable", "stored", "tickets", "transactions"}

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.register_profile("long", deadline=None, database=None, max_examples=5000)
settings.load_profile("seeded")
# A shell starts a background job with SIGINT ignored, and the programs that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--sqlite-only", action="store_true", help="Run on SQLite alone what runs on both databases.")
    parser.addoption("--sample-postgresql", action="store_true", help="Run only a sample of that on PostgreSQL too.")


@pytest.hookimpl(trylast=True)  # The sample is of the tests that were selected.
def pytest_collection_modifyitems(config, items):
    twins = [item for item in items if "postgresql" in item.name.partition("[")[2]]
    if config.getoption("--sqlite-only"):
        left_out = set(twins)
    elif config.getoption("--sample-postgresql"):
        left_out = set(twins) - set({represented_by(item): item for item in reversed(twins)}.values())
    else:
        return
    items[:] = [item for item in items if item not in left_out]


def represented_by(item):
    """Where storage is the subject, the sample has each test once. Elsewhere it has one test of each file."""
    return item.path, item.originalname if item.path.parent.name in ABOUT_STORAGE else None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Where every program has been installed, a skip means that something is wrong."""
    report = yield
    if report.skipped and os.environ.get("REMITS_TESTS_MUST_RUN"):
        report.outcome = "failed"
    return report


@pytest.fixture
def team(team, tmp_path):
    """It takes the repositories that `init` makes."""
    team.settings["repositoryFolders"] = [str(tmp_path)]
    return team


@pytest.fixture
def page(program):
    """A tab of a real Chromium."""
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program("chromium")) as browser:
        yield browser.new_page(viewport={"width": 1280, "height": 900})


@pytest.fixture(params=["chromium", "firefox"])
def either(request, program):
    """A tab of Chromium, and then one of an ordinary Firefox, which Playwright drives by WebDriver BiDi."""
    if request.param == "chromium":
        yield request.getfixturevalue("page")
        return
    firefox = {"channel": "moz-firefox", "executable_path": program("firefox-esr")}
    with sync_playwright() as playwright, playwright.firefox.launch(**firefox) as browser:
        yield browser.new_page(viewport={"width": 1280, "height": 900})


@pytest.fixture(params=["py", "groovy"])
def language(request, program):
    if request.param == "groovy":
        program("groovy")
    return request.param
