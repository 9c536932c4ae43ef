"""Whatever a parser of ours is given, it answers or refuses in its own words."""

import json
import math
import os
import shutil
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from remits_agents.roles.files import parse_role
from remits_cli import Checkout, RemitsError, StateFolder
from remits_components.layout import Layout
from remits_components.server.source.sidecars import SidecarError, read_sidecar
from remits_components.worktree import Worktree
from remits_corpus.formats.manifests import CorpusManifest
from remits_platform.server.hooks import SearchText
from remits_recall.server.index.cutting import LONGEST_PASSAGE, passages
from remits_recall.transcripts.formats import steps_in
from remits_runtime.server.documents.filters import path_of
from remits_runtime.server.tools.log_filters import LogFilter
from remits_testing.contract import CaseResult
from remits_testing.server.results.roots import LONGEST_ROOT, failure_roots
from remits_testing.server.running import selectors
from remits_tickets.paths import normal_pattern, overlap
from remits_workloads.plans.reading import PlanReader
from support import transcripts
from support.documents import declare

reuses_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])


def soup(*tokens, most=14):
    """Mostly the language's own tokens, so that random text gets past its first character."""
    token = st.sampled_from(tokens)
    return st.lists(st.one_of(token, token, token, st.text(max_size=3)), max_size=most).map("".join)


TITLES = soup(
    "Post", "new", "_", "-", " ", ".", "meta", "ß", "e\u0301", "İ", "1", "²", '"', "\\", "*", "\t", "\n", most=5
)
LAYOUT = Layout()
PATHS = st.builds(
    "components/{}/{}_{}.{}".format,
    st.sampled_from(["actions", "Actions", "html_templates", "tools", "x", "actions/x"]),
    st.sampled_from(["new", "NEW", "1", "007", "0", "9999999999", "٣", ""]),
    TITLES,
    st.sampled_from(["py", "PY", "meta.yml", "meta.yaml", "json", "html", "py~", "meta.py"]),
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=5,
)


@given(PATHS, st.integers(1, 10**6))
def test_a_file_is_a_component_with_a_name_that_numbering_keeps_or_it_is_none(path, number):
    if (place := LAYOUT.place_of(path)) is None:
        return
    numbered = LAYOUT.place_of(place.stem.numbered(number).path + path.removeprefix(place.stem.path))
    assert not LAYOUT.is_stray(path)
    assert place.stem.name
    assert (numbered.stem.id, numbered.stem.name, numbered.field) == (number, place.stem.name, place.field)


@given(st.lists(soup("a", "B", "|", ",", " ", most=4), max_size=4), soup("a", "B", "|", ",", " "))
def test_a_selector_chooses_only_real_cases_or_is_reported(cases, selector):
    chosen, missed = selectors.chosen(cases, [selector]), selectors.unmatched([cases], [selector])
    assert {*chosen, *selectors.similar([cases], missed)} <= set(cases)
    assert chosen or missed


FILTERS = soup(
    *("severity", "timestamp", "textPayload", "jsonPayload", ".a", '."b"', "object_id", " AND ", " OR ", " NOT "),
    *("=", "!=", ">=", "<", ":", "=~", "!~", "(", ")", "-", " ", "*", '"', "\\", '"("', "--", "ERROR", "²", "1e999"),
    *('"0001-01-01T00:00:00+23:59"', '"9999-12-31T23:59:59-23:59"', "NULL_VALUE", "9" * 400),
    most=7,
)


@given(FILTERS, JSON)
def test_a_log_filter_is_refused_or_decides_every_entry_and_its_negation_the_other_way(text, payload):
    entry = {"timestamp": "2030-01-01T00:00:00+00:00", "severity": "INFO", "textPayload": "a", "jsonPayload": payload}
    with suppress(RemitsError):
        wanted, opposite = LogFilter(text), LogFilter(f"NOT ({text}\n)")
        assert wanted.matches(entry) is not opposite.matches(entry)
        assert all(isinstance(each, str) for each in wanted.required_texts())


@given(st.lists(soup("assert ", "1", "0x1f", "e", "-", ".", "@", "#", "'", ", ", "T", "Values: ", "\n", "ab12" * 200)))
def test_every_failure_is_under_one_short_root(errors):
    cases = [
        CaseResult(suite="s", name=str(place), status="failed", duration_ms=1, error=error, line=place % 2)
        for place, error in enumerate(errors)
    ]
    roots = failure_roots(cases)
    assert sorted(name for root in roots for name in root.cases) == sorted(case.name for case in cases)
    assert all(len(root.root) <= LONGEST_ROOT for root in roots)


YAML = ": ", "\n", " ", "- ", "[", "]", "{", "}", ",", "? ", "&x ", "*x", "!!set ", "|", '"', "---", "<<", "\\U"


@given(soup("name", "a", *YAML))
def test_a_sidecar_is_a_mapping_or_is_refused_with_a_line(text):
    try:
        assert isinstance(read_sidecar(text), dict)
    except SidecarError as error:
        assert error.line >= 1  # noqa: PT017


@given(soup("a", ".", "`", "\\", " "))
def test_a_field_path_has_no_empty_step_or_is_refused(text):
    with suppress(ValueError, RemitsError):
        assert all(path_of(text))


CELLS = (
    *(".a", ":json", ":number", ",", ";", "\n", "\r", '"', "1", "1,5", "1e999", "NaN", "'"),
    *("{", "}", "[", "]", ":", '"\\ud800"', '"\\u0000"', "null"),
)


@reuses_fixtures
@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("a.csv", ""),
        ("a.csv", "caseKey,input.a,expected\n"),
        ("a.jsonl", '{"caseKey":'),
        ("a.json", '[{"caseKey":"a",'),
    ],
)
@given(rest=soup("caseKey", "input", "tags", "artifacts", '"input"', '"tags"', '"artifacts"', "../", *CELLS))
def test_a_corpus_file_gives_cases_that_can_be_sent_or_is_refused(tmp_path, name, start, rest):
    (tmp_path / name).write_text(start + rest, encoding="utf-8")
    with suppress(RemitsError):
        assert all(case.model_dump_json() for case in CorpusManifest(tmp_path / name).cases)


@settings(reuses_fixtures, max_examples=settings().max_examples // 10)
@given(st.dictionaries(TITLES, st.sampled_from(["untracked", "added", "edited", "deleted", "kept"]), max_size=5))
def test_git_is_understood_whatever_the_files_are_called(cli, fates):
    repo = cli.at("repo")
    shutil.rmtree(repo.cwd, ignore_errors=True)
    repo.write("account-info.json", '{"accountId": 1}')
    repo.git("init", "--quiet", "--template=")
    titles = (title.replace("/", "").replace("\0", "") for title in fates)
    files = {
        f"components/actions/{id}_{title}.py": fate
        for id, (title, fate) in enumerate(zip(titles, fates.values(), strict=True), 1)
    }

    def those(*wanted):
        return [path for path, fate in files.items() if fate in wanted]

    for path in those("edited", "deleted", "kept"):
        repo.write(path, "before")
    repo.git("add", "--all")
    repo.git("commit", "--quiet", "--message", "Start")
    for path in those("added"):
        repo.write(path, "after")
    repo.git("add", "--all")
    for path in those("edited", "untracked"):
        repo.write(path, "after")
    for path in those("deleted"):
        os.remove(repo.cwd / path)

    difference = Worktree(
        Checkout(repo.cwd, repo.env, print), StateFolder(repo.state, print), lambda _: None, LAYOUT
    ).uncommitted()
    assert difference.changed == set(LAYOUT.by_stem(those("untracked", "added", "edited")))
    assert sorted(difference.deleted) == sorted(filter(LAYOUT.place_of, those("deleted")))


@given(
    st.sampled_from(["", "- id: a\n  task: x\n  ", '[{"id": "a", "task": ', "stages:\n"]),
    soup("id", "task", "after", "paths", "acceptance", "timeLimit", "a", "1", "```", "//", '"\\ud800"', *YAML),
)
def test_a_plan_can_be_sent_or_is_refused(start, rest):
    with suppress(RemitsError):
        assert PlanReader("plan").read((start + rest).encode(), "Add VAT").model_dump_json()


@given(
    soup(
        "---\n",
        "\r\n",
        "\n",
        "mode",
        "agent",
        "time limit",
        ": ",
        "=",
        "edit",
        "9" * 400,
        "nan",
        "1m",
        "#",
        "'",
        '"',
        " ",
    )
)
def test_a_role_has_instructions_and_a_time_limit_or_is_refused(text):
    with suppress(RemitsError):
        role = parse_role("tax", "tax.md", f"---\n{text}\n---\nLook.".encode())
        assert (bool(role.instructions), 0 < role.seconds < math.inf) == (True, True)


@given(soup("a", "*", "**", "?", "/", "\\", ".", "..", "{", "}", "[", " "))
def test_a_reserved_path_keeps_its_spelling_and_clashes_with_itself_and_everything(text):
    with suppress(ValueError):
        pattern = normal_pattern(text)
        assert (normal_pattern(pattern), overlap(pattern, pattern), overlap(pattern, "**")) == (pattern, True, True)


@given(
    soup(
        "# ", "## ", "\n", "\r", "---", "===", "a: b", "```", "> ", "- ", "word", "x" * 500, "\0", "\x0c", "\u2028", " "
    )
)
def test_any_markdown_is_cut_into_short_passages(text):
    cuts = passages("Title", [SearchText(text, datetime.now(UTC), is_markdown=True)])
    assert max(len(each.text) for each in cuts) <= LONGEST_PASSAGE


@reuses_fixtures
@pytest.mark.parametrize("agent", [transcripts.claude, transcripts.codex, transcripts.gemini])
@given(data=st.data())
def test_a_transcript_with_any_value_changed_gives_steps_of_text(tmp_path, agent, data):
    within = records = agent("/work")[1]
    while True:
        key = data.draw(st.sampled_from(list(within) if isinstance(within, dict) else range(len(within))))
        if not (isinstance(within[key], dict | list) and within[key] and data.draw(st.integers(0, 3))):
            break
        within = within[key]
    within[key] = data.draw(JSON)
    (file := tmp_path / "run.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert all(isinstance(step.text, str) for step in steps_in(file, agent.__name__))


@settings(reuses_fixtures, max_examples=settings().max_examples // 4)
@given(
    condition=soup(
        "total", "a", "`", ".", "=", "!=", "<", " in ", " contains ", " starts with ", " missing", *CELLS, most=6
    ),
    order=soup("total", "-", " desc", ":", "`", ".", "\n", most=3),
    rows=soup("id", "total", "a", "[0]", "\t", "sep=", "\0", "9" * 400, "2027-13-01", *CELLS),
)
def test_a_typed_condition_or_sheet_is_understood_or_refused(account, condition, order, rows):
    declare(account, "Bills", {"total": {"type": "number"}})
    lines = [
        ["query", "bills", f"--where={condition}"],
        ["query", "bills", f"--order-by={order}"],
        *(
            ["import", "bills", account.write(f"../{n}.csv", (head + rows).encode())]
            for n, head in enumerate(["", "id,total,a\n"])
        ),
    ]
    assert "INTERNAL_ERROR" not in [account("data", *each).code for each in lines]
