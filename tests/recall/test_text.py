"""The pure functions on text."""

import json
from datetime import UTC, datetime

import pytest
from benchmarks.questions import RARE, history, questions
from hypothesis import given, strategies

from remits_cli import Redactor
from remits_platform.server.hooks import SearchText
from remits_recall.contract import Recalled, RecallHit
from remits_recall.server.index.cutting import LONGEST_PASSAGE, passages
from remits_recall.text.excerpts import excerpt, fitted
from remits_recall.text.masking import masked
from remits_recall.text.terms import terms_in

AT = datetime(2027, 1, 1, tzinfo=UTC)
pieces = strategies.sampled_from(
    ["word ", "x" * 400, "\n", "\n\n", ". ", "税", '"', "\x1b", "okapi "]
) | strategies.text(max_size=5)
prose = strategies.lists(pieces, max_size=40).map("".join)


@given(strategies.text())
def test_a_term_needs_no_escaping_in_either_database(text):
    assert all(each.isalnum() for term in terms_in(text) for each in term if each.isascii())


@given(strategies.lists(prose, max_size=4))
def test_cutting_loses_nothing_and_makes_no_passage_too_long(texts):
    cuts = passages("Title", [SearchText(each, AT) for each in texts])
    assert "".join("".join(each.text.split()) for each in cuts) == "".join("".join(texts).split())
    assert all(len(each.text) <= LONGEST_PASSAGE for each in cuts)


@given(strategies.lists(strategies.tuples(prose, prose), max_size=12), strategies.integers(1024, 4000))
def test_an_answer_fits_its_budget_and_keeps_its_best_hit(found, budget):
    hits = [RecallHit(category="ticket", id="1", title=title, text=text, at=AT, command="x") for title, text in found]
    answer = fitted(Recalled(hits=hits, by_meaning=False), "okapi", budget)
    assert len(answer.model_dump_json().encode()) <= budget
    assert (bool(answer.hits), answer.truncated) == (bool(hits), len(answer.hits) < len(hits))


def test_an_excerpt_spends_no_bytes_on_fences_and_rules():
    assert excerpt("Run:\n```sh\nmake\n```\n| a |\n|---|\n| b |", (), 100) == "Run: make | a | | b |"


@pytest.mark.parametrize(
    "text",
    [
        "export STRIPE_KEY=SECRET9",
        'curl -H "Authorization: Bearer SECRET9" x',
        json.dumps(json.dumps({"apiKey": "SECRET9"})),
        "run --token SECRET9 now",
        "the password is SECRET9.",
        "postgres://ada:SECRET9@db/x",
        "see sk-ant-api03-SECRET9aaaaaaaaaaaa",
        "-----BEGIN RSA PRIVATE KEY-----\nSECRET9\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_a_pasted_credential_is_masked(text):
    once = masked(text, Redactor())
    assert ("SECRET9" in once, masked(once, Redactor())) == (False, once)


def test_prose_about_credentials_is_left_alone():
    text = "The password is wrong, the token expired, and the risk-assessment-for-everyone key broke."
    assert masked(text, Redactor()) == text


def test_half_of_the_questions_share_no_rare_word_with_their_answer_and_40_are_set_aside():
    stories, asked = [set(terms_in(" ".join(each))) for each in history()], questions()
    for each in asked:
        shared = set(terms_in(each.text)) & set(terms_in(" ".join(each.answer)))
        assert any(sum(term in story for story in stories) <= RARE for term in shared) != each.is_reworded, each.text
    kinds = [(each.is_aside, each.is_reworded) for each in asked]
    assert (len(stories), [kinds.count(each) for each in sorted(set(kinds))]) == (1000, [30, 30, 20, 20])
