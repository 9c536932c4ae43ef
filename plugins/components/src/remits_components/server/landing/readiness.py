"""Whether what a plan would make live can run: its imports are provided, its tests have passed, its packages are in."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from remits_cli.text import some
from remits_components.contract import Layer
from remits_components.contract.landing import Gate, Gates, TestedContent, TestedState, Violation
from remits_components.layout import PACKAGES
from remits_components.server.landing.planning import SyncPlan
from remits_components.server.lanes.pins import Level, Pin, Resolver, pin_of
from remits_components.server.library.checks import may_take_away, require_provided
from remits_components.server.library.linking import Library, with_code
from remits_components.server.packages.distribution import await_everywhere
from remits_components.server.source.layers import LayerEntries, LayerEntry
from remits_platform.contract import AccountSettings
from remits_platform.server.accounts import descendants, get_account
from remits_platform.server.calls import Call
from remits_platform.server.database import Transaction


def requires_green_tests(db: Transaction, account_id: int) -> bool:
    return AccountSettings.model_validate(get_account(db, account_id).settings).require_green_tests


class Readiness:
    """`texts` has, by digest, the content that the platform does not hold yet."""

    def __init__(self, call: Call, branch: str, plan: SyncPlan, trunk: LayerEntries, texts: Mapping[str, str]) -> None:
        self._call, self._plan, self._read = call, plan, call.platform.database.read
        self._written = with_code(filter(None, plan.rows.values()))
        self._takes_away = any(may_take_away(key, held) for key, held in plan.rows.items())
        own = replace(call.claim, execution_account_id=call.account_id, component_branch=None)
        with self._read() as db:
            level, *ancestors = pin_of(db, own, None).levels
            self._is_required = requires_green_tests(db, call.account_id)
        self._before = Library(
            Resolver(Pin(levels=[level.model_copy(update={"branch": branch}), *ancestors])), self._read
        )
        account_id = call.account_id
        outcome = {
            key: held
            if (held := trunk.get(key)) and held.definition is each
            else LayerEntry(account_id=account_id, layer=Layer.LANE, definition=each)
            for key, each in plan.outcome.items()
        }
        planned = Level(account_id=call.account_id, branch=branch, revision=0, lane="plan")
        self._after = Library(Resolver(Pin(levels=[planned, *ancestors]), lanes={"plan": outcome}), self._read, texts)

    def require_imports(self) -> None:
        require_provided(self._call, self._after, self._written, self._before if self._takes_away else None)

    @property
    def concerns_descendants(self) -> bool:
        """Whether it may break the imports of an account below, which has other shared code or packages."""
        if not (self._takes_away or any(self._after.needs(held).answers for held in self._written)):
            return False
        with self._read() as db:
            return bool(descendants(db, self._call.account_id))

    def tests(self, *, asked: bool) -> TestedContent | None:
        """Only where it was asked for or the account requires it, and something would change."""
        if not (self._plan.buckets.writes() and (asked or self._is_required)):
            return None
        with self._read() as db:
            found = self._call.platform.gather(
                "remits_tested_content", db=db, account_id=self._call.account_id, resolver=self._after.resolver
            )
        return next(iter(found), TestedContent(state=TestedState.NOT_RUN))

    def violations(self, tests: TestedContent | None, gates: Gates) -> Iterator[Violation]:
        if tests and self._is_required and tests.state is not TestedState.PASSED:
            yield Violation(
                gate=Gate.TESTS_REQUIRED,
                message=f"This account lands only what has passed all its tests. {tests}",
                fix="Get `remits-cli test run` to pass on exactly this content.",
            )
        elif tests and tests.state is TestedState.FAILED and not gates.allow_failing_tests:
            yield Violation(
                gate=Gate.TESTS_FAILED,
                message=f"This content is known to fail: {some(tests.failed, 5)}.",
                fix="Mend it, and run the tests again. To land it as it is, add --allow-failing-tests.",
            )

    def await_packages(self) -> None:
        """So that no live request waits for an install."""
        if PACKAGES.key in self._plan.rows and (pins := self._after.lock.pins):
            await_everywhere(self._call.platform, self._call.account_id, pins)
