"""What is shown of a transcript's steps. All of it is masked before it is matched or cut."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence

from remits_cli import Model
from remits_recall.text.excerpts import excerpt
from remits_recall.text.terms import terms_in
from remits_recall.transcripts.formats import RawStep, StepKind

ITEM_BYTES = 240
NEARBY_STEPS = 3
STEM = 4
"""A term and the words that it stands for share at least so many first letters, unless they are short."""

Mask = Callable[[str], str]

_SENTENCE = re.compile(r"(?<=[.!?])\s+|\n+")
_DECIDING = re.compile(
    r"(?i)\b(decid\w+|decision|chose|going with|opt(ed|ing) (for|to)|instead of|rather than|root cause"
    r"|the (cause|fix|reason) (is|was)|(I|we)('ll| will| should) (use|keep|switch|drop|leave))\b"
)
_STUCK = re.compile(
    r"(?i)\b(block(ed|er|ers)|stuck|(I|we) (cannot|can't|couldn't|could not)|unable to|waiting (for|on)|not allowed)\b"
)
_CONCLUDING = re.compile(r"ticket[ _]complete|knowledge[ _]note")
_ASKING = re.compile(r"ticket[ _]ask")


class TranscriptStep(Model):
    line: int
    kind: StepKind
    text: str


class Extraction(Model):
    commands: list[TranscriptStep]
    files: list[TranscriptStep]
    decisions: list[TranscriptStep]
    blockers: list[TranscriptStep]
    left_out: int
    """How many earlier ones there are besides."""


def may_hold(text: str, terms: Collection[str]) -> bool:
    """A quick look, which spares masking and stemming most steps."""
    folded = text.casefold()
    return not text.isascii() or any(term[: min(STEM, len(term) - 1) or 1] in folded for term in terms)


def shares(steps: Sequence[RawStep], terms: Collection[str], mask: Mask) -> dict[int, float]:
    """By the place of each step that has any of the terms, what share of them it has."""
    likely = (place for place, step in enumerate(steps) if may_hold(step.text, terms))
    found = {place: len(set(terms_in(mask(steps[place].text))).intersection(terms)) for place in likely}
    return {place: number / len(terms) for place, number in found.items() if number}


def shown(step: RawStep, mask: Mask, terms: Collection[str] = (), most: int = ITEM_BYTES) -> TranscriptStep:
    return TranscriptStep(line=step.line, kind=step.kind, text=excerpt(mask(step.text), terms, most))


def extraction(steps: Sequence[RawStep], terms: Collection[str], mask: Mask, most: int) -> Extraction:
    """The last few of each kind. With terms, only from the steps near those that have most of them."""
    if terms:
        found = shares(steps, terms, mask)
        best = max(found.values(), default=0)
        near = {
            each + step for each in found if found[each] >= best / 2 for step in range(-NEARBY_STEPS, NEARBY_STEPS + 1)
        }
        steps = [step for place, step in enumerate(steps) if place in near]
    kinds = {
        "commands": [each for each in steps if each.kind is StepKind.COMMAND],
        "files": sorted({each[1:]: each for each in steps if each.kind in (StepKind.EDIT, StepKind.READ)}.values()),
        "decisions": list(_marked(steps, mask, _DECIDING, _CONCLUDING)),
        "blockers": sorted(
            [*_marked(steps, mask, _STUCK, _ASKING), *(each for each in steps if each.kind is StepKind.ERROR)]
        ),
    }
    return Extraction(
        **{name: [shown(each, mask, terms) for each in items[-most:]] for name, items in kinds.items()},
        left_out=sum(len(items[:-most]) for items in kinds.values()),
    )


def _marked(steps: Sequence[RawStep], mask: Mask, said: re.Pattern[str], done: re.Pattern[str]) -> Iterator[RawStep]:
    """The agent's sentences with such words, and its calls of such commands."""
    for step in steps:
        if step.kind is StepKind.AGENT and said.search(step.text):
            yield from (step._replace(text=each) for each in _SENTENCE.split(mask(step.text)) if said.search(each))
        elif step.kind in (StepKind.COMMAND, StepKind.TOOL) and done.search(step.text):
            yield step
