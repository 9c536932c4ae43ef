"""Masks the credentials that people paste into prose, beyond those that a `Redactor` has been told of."""

import re

from remits_cli import MASK, Redactor
from remits_cli.hosting import is_secret_name

_ASSIGNED = re.compile(
    r"""(?<![\w-]) (?P<name>[\w-]{3,80})
    (?: \\?["']? [ \t]{0,9} [:=] [ \t]{0,9} | (?P<loose> [ ](?:is[ ]|was[ ])? ) )
    (?= \\?" (?P<double>[^"\\\n]+) | '(?P<single>[^'\n]+) | (?i:bearer[ ]|basic[ ])? (?P<bare>[^\s"'&<,;}`\\]+) )""",
    re.VERBOSE,
)
_MENTION = re.compile(r"(?i)passw|secret|token|authorization|cookie|credential|key|device_code")
_RECOGNIZABLE = re.compile(
    r"""-----BEGIN[A-Z ]*PRIVATE[ ]KEY[A-Z ]*----- (?s:.*?) (?:-----END[A-Z ]*-----|\Z)
    | \b (?: [sr]k_(?:live|test)_ | whsec_ | sk- | gh[pousr]_ | github_pat_ | glpat- | xox[abprs]- | AIza | hf_ )
      (?=[\w-]{0,80}[0-9A-Z]) [\w-]{16,}
    | \b A[KS]IA[A-Z0-9]{16} \b
    | (?<![\w-]) eyJ[\w-]{8,} \. [\w-]{8,} \. [\w-]*
    | (?<=[Bb]earer[ ]) (?=[\w.~+/-]{0,80}\d) [\w.~+/=-]{16,}""",
    re.VERBOSE,
)


def is_secret_variable(name: str) -> bool:
    return is_secret_name(name) or name.endswith("_KEY")


def masked(text: str, known: Redactor) -> str:
    """Known secrets, keys in their makers' formats, and the value after a name such as `password`."""
    text = _RECOGNIZABLE.sub(MASK, known.text(text))
    pieces, done = [], 0
    for found in _ASSIGNED.finditer(text) if _MENTION.search(text) else ():
        start, end = found.span(found.lastgroup or 0)
        if start >= done and is_secret_variable(found["name"]) and _is_value(found, text[start:end]):
            pieces += [text[done:start], MASK]
            done = end
    return "".join(pieces) + text[done:]


def _is_value(found: re.Match[str], word: str) -> bool:
    """After a mere space, as in "the password is wrong", it takes an option or a word with a digit."""
    looks_random = len(word) >= 6 and any(map(str.isdigit, word))
    return not found["loose"] or found["name"].startswith("--") or looks_random
