"""Groups failures by what is left of them once the particulars are removed."""

import re
from collections import defaultdict
from collections.abc import Iterable

from remits_testing.contract import CaseResult, FailureRoot

LONGEST_ROOT = 500

_PARTICULARS = re.compile(
    r"""
      (?<![0-9a-f]) [0-9a-f]{8} (?:-[0-9a-f]{4}){3} -[0-9a-f]{12}       # a UUID
    | (?<![a-z0-9]) (?:0x)? (?=[a-f]*\d) (?=\d*[a-f]) [0-9a-f]{6,} (?![a-z0-9])  # a hash or an address
    | (?<![\w#]) -? \d+ (?:[.,:T-]\d+)*                                # a number, a date or a time
    | \d{3,}                                                           # the serial of an id; `field2` is a name
    """,
    re.IGNORECASE | re.VERBOSE,
)


def headline(case: CaseResult) -> str:
    return " ".join((case.expression or (case.error or "").partition("\n")[0])[:LONGEST_ROOT].split())


def without_particulars(text: str) -> str:
    return _PARTICULARS.sub("#", text)


def failure_roots(cases: Iterable[CaseResult]) -> list[FailureRoot]:
    """Largest first, then in the order of their first case."""
    groups = defaultdict(list)
    for case in cases:
        if case.status == "failed":
            groups[without_particulars(headline(case))].append(case)
    return [
        FailureRoot(
            root=root if len(set(map(headline, members))) > 1 else headline(members[0]),
            count=len(members),
            suite=members[0].suite,
            example=members[0].name,
            cases=[member.name for member in members],
        )
        for root, members in sorted(groups.items(), key=lambda group: -len(group[1]))
    ]
