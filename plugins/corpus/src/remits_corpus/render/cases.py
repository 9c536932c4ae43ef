import json
from collections.abc import Iterator

from remits_cli.text import clip, count, count_shown, some, table
from remits_corpus.contract import Cases, Imported, Retired


def imported(result: Imported) -> Iterator[str]:
    yield (
        f"Imported into {result.corpus}: {result.created} new, {result.updated} updated, {result.unchanged} unchanged; "
        f"{count(result.uploaded_artifacts, 'artifact')} sent. It has {count(result.total, 'case')} to run."
    )
    if result.expected_changed:
        yield f"The expected value changed in: {some(result.expected_changed)}"
    if result.still_retired:
        yield f"Still retired (`corpus retire --restore` brings them back): {some(result.still_retired)}"


def cases(result: Cases, include_values: bool = False, verbose: bool = False) -> Iterator[str]:
    def shown(value: object) -> str:
        text = json.dumps(value, ensure_ascii=False)
        return text if verbose else clip(text, 60)

    yield f"{result.corpus}: {count_shown(len(result.cases), result.total, 'case')}"
    rows = [
        (
            case.case_key + (" (retired)" if case.retired else ""),
            case.revision,
            case.split,
            ",".join(case.tags) or None,
            some(case.artifacts, 2) or None,
            *(map(shown, (case.input, case.expected)) if include_values else ()),
        )
        for case in result.cases
    ]
    if rows:
        yield from table(
            [("KEY", "REVISION", "SPLIT", "TAGS", "ARTIFACTS", "INPUT", "EXPECTED")[: len(rows[0])], *rows]
        )


def retired(result: Retired) -> Iterator[str]:
    state = "retired" if result.retired else "restored"
    if result.changed:
        yield f"{state.capitalize()}: {some(result.changed, 10)}"
    if result.unchanged:
        yield f"{'Retired already' if result.retired else 'Not retired'}: {some(result.unchanged, 10)}"
    yield f"{result.corpus} has {count(result.total, 'case')} to run."
