from hypothesis import given
from hypothesis import strategies as st

from remits_runtime.server.sanitizing import Sanitizer
from remits_runtime.server.schemas import sensitive_names


@given(st.lists(st.text("abc", min_size=6, max_size=9), min_size=1, max_size=5), st.sampled_from([0, 50]))
def test_a_secret_is_masked_wherever_it_is_copied_however_many_there_are(secrets, others):
    rows = [{"I-BAN": each} for each in (*secrets, *(f"other{number:04}" for number in range(others)))]
    masked = Sanitizer({"iban"}).data({"note": " and ".join(secrets), "rows": rows})
    assert masked["note"] == " and ".join(["[REDACTED]"] * len(secrets))
    assert {row["I-BAN"] for row in masked["rows"]} == {"[REDACTED]"}


def test_a_saved_context_loses_request_bodies_and_bulk():
    saved = Sanitizer().for_saving({"a": {"params": 1, "token": "t"}, "long": "x" * 3000, "many": [0] * 150})
    assert (saved["a"], saved["long"][-17:], saved["many"][-1]) == ({}, "[3000 characters]", "[50 more]")


def test_a_field_is_marked_by_itself_its_items_or_what_it_refers_to():
    schema = """{"properties": {"card": {"$ref": "#/$defs/pan"}, "pins": {"items": {"sensitive": true}}, "name": {}},
                 "$defs": {"pan": {"sensitive": true}}}"""
    assert sensitive_names(schema) == {"card", "pins", "pan"}
