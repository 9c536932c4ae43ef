from hypothesis import given
from hypothesis import strategies as st

from remits_testing.contract import CaseResult
from remits_testing.server.roots import failure_roots
from remits_testing.server.selectors import chosen, unmatched

PARTICULARS = st.one_of(
    st.integers(),
    st.uuids(),
    st.dates(),
    st.integers(0).map("INV-{}".format),
    st.floats(-1e9, 1e9).map("{:.2f}".format),
)
NAMES = st.lists(st.text("ab|, ", min_size=1).filter(str.strip), min_size=1, unique=True)


def roots(*errors):
    cases = [
        CaseResult(suite="s", name=str(number), status="failed", duration_ms=0, error=error)
        for number, error in enumerate(errors)
    ]
    return failure_roots(cases)


@given(st.data(), st.sampled_from([st.integers(), st.uuids(), st.dates(), st.floats(-1e9, 1e9).map("{:.2f}".format)]))
def test_ids_and_numbers_do_not_split_a_root(data, particular):
    assert len(roots(*(f"ValueError: invoice {data.draw(particular)} is late" for _ in range(3)))) == 1


@given(PARTICULARS)
def test_different_words_are_different_roots(particular):
    assert len(roots(*(f"KeyError: {field} of {particular}" for field in ("line1", "line2", "total")))) == 3


@given(st.lists(st.sampled_from("abc")))
def test_roots_hold_every_failure_once_and_come_largest_first(errors):
    counts = [root.count for root in roots(*errors)]
    assert (sum(counts), counts) == (len(errors), sorted(counts, reverse=True))


@given(NAMES, st.data())
def test_a_cases_exact_name_selects_it_alone(cases, data):
    name = data.draw(st.sampled_from(cases))
    assert (chosen(cases, [name]), unmatched([cases], [name])) == ([name], [])


@given(NAMES, st.text("ab|, "))
def test_a_selector_that_chooses_nothing_is_always_reported(cases, selector):
    assert chosen(cases, [selector]) or unmatched([cases], [selector])
