from collections.abc import Iterator

from remits_cli import Command, HelpSection, Panel, hookimpl


@hookimpl
def remits_commands() -> Iterator[Command]:
    yield Command("test", "Run Test components on the platform.", "remits_testing.commands:test", HelpSection.MAIN_LOOP)
    # Declared apart, so that `test run` does not import them.
    yield Command("test runs", "List past runs in this data mode.", "remits_testing.commands.history:runs")
    yield Command("test compare", "Say how two runs differ, case by case.", "remits_testing.commands.history:compare")
    yield Command("test watch", "Run the tests again on each save.", "remits_testing.commands.watching:watch")


@hookimpl
def remits_panels() -> Iterator[Panel]:
    columns = {"Suites": "suites", "Verdict": "status", "Passed": "passed", "Failed": "failed", "Ran": "createdAt"}
    yield Panel("Test runs", ("test", "runs", "--limit", "8"), "runs", columns, "tests/{taskId}")


@hookimpl(optionalhook=True)
def remits_pages() -> Iterator[object]:
    from remits_console.api import ConsolePage

    yield ConsolePage("/tests", "remits_testing.pages:runs", "Tests", 50)
    yield ConsolePage("/tests/compare", "remits_testing.pages:comparison")
    yield ConsolePage("/tests/{task_id}", "remits_testing.pages:run")
