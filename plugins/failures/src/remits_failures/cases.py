"""A capture as the source of a Test. Whatever came from the run is written as a literal, so it stays data."""

from collections.abc import Iterator, Mapping
from textwrap import indent
from typing import Any

from remits_cli.text import camel, clip, printable
from remits_failures.contract import Capture, CapturedWait

WIDTH = 100
EXPECTATION = "Once it passes, assert what should have happened."
_DECIMALS = "$remits.decimal", "$remits.number"
_BYTES = "$remits.bytes"


class PythonCase:
    extension, comment, brackets = ".py", "#", "{}"

    def __init__(self, capture: Capture) -> None:
        self.capture = capture
        self._imports: set[str] = set()

    def source(self, run_id: str) -> str:
        capture = self.capture
        notes = [f"Run {run_id} failed with {clip(capture.error, 300)}", *capture.gaps]
        header = "".join(f"{self.comment} {self.remark(each)}\n" for each in notes)
        body = "\n".join([*self._setting(), *self._running(), f"{self.comment} {EXPECTATION}"])
        return header + self.case(f"{capture.name} takes the input of {run_id}", indent(body, "    "))

    def case(self, name: str, body: str) -> str:
        imports = "".join(f"{each}\n" for each in sorted(self._imports)) + "\n" * bool(self._imports)
        return f"{imports}from remits import case\n\n\n@case({self.text(name)})\ndef reproduces(ctx):\n{body}\n"

    def remark(self, text: str) -> str:
        # A comment in the first lines could otherwise declare the file's encoding.
        return printable(text).replace("coding", "co ding")

    def call(self, name: str, /, *arguments: Any, on: str = "ctx.", **options: Any) -> str:
        given = [*map(self.literal, arguments), *(f"{key}={self.literal(each)}" for key, each in options.items())]
        return on + name + self.joined(given, "()")

    def checked(self, call: str) -> Iterator[str]:
        yield from (f"answer = {call}", 'assert answer["statusCode"] < 500')

    def text(self, text: str) -> str:
        quoted = repr(text)
        return f'"{quoted[1:-1]}"' if not {'"', "'"} & set(text) else quoted

    def scalar(self, value: object) -> str:
        return repr(value)

    def decimal(self, digits: str) -> str:
        self._imports.add("from decimal import Decimal")
        return f"Decimal({self.text(digits)})"

    def binary(self, encoded: str) -> str:
        self._imports.add("from base64 import b64decode")
        return f"b64decode({self.text(encoded)})"

    def literal(self, value: Any) -> str:
        if isinstance(value, Mapping):
            if len(value) == 1 and (mark := next(iter(value))) in (*_DECIMALS, _BYTES) and isinstance(value[mark], str):
                return self.binary(value[mark]) if mark == _BYTES else self.decimal(value[mark])
            return self.joined(
                [f"{self.text(key)}: {self.literal(each)}" for key, each in value.items()], self.brackets
            )
        if isinstance(value, list):
            return self.joined(list(map(self.literal, value)), "[]")
        return self.text(value) if isinstance(value, str) else self.scalar(value)

    def joined(self, parts: list[str], brackets: str) -> str:
        line = ", ".join(parts)
        if len(line) > WIDTH - 20 or "\n" in line:
            line = "\n" + indent(",\n".join(parts), "    ") + self.last_comma(brackets) + "\n"
        return brackets[0] + line + brackets[1]

    def last_comma(self, brackets: str) -> str:
        return ","

    def _setting(self) -> Iterator[str]:
        capture = self.capture
        for name in capture.secrets:
            yield self.call("secret_mock", name, f"made-up-{name.lower()}")
        for each in capture.documents:
            yield self.call("set", each.id, each.data, on=self.call("documents", each.collection) + ".")
        for request in capture.requests:
            first, *others = request.responses
            if others or first.keys() != {"statusCode", "body"} or first["statusCode"] != 200:
                yield self.call("rest_mock", request.url, method=request.method, responses=request.responses)
            else:
                yield self.call("rest_mock", request.url, first["body"], method=request.method)
        if capture.model_replies:
            yield self.call("ai_mock", *capture.model_replies)

    def _running(self) -> Iterator[str]:
        capture = self.capture
        if capture.family in ("reader", "embeddable"):
            request = dict(capture.input)
            yield from self.checked(
                self.call(
                    "reader" if capture.family == "reader" else "visit", capture.name, request.pop("body"), **request
                )
            )
        elif capture.has_waited:
            yield self.call("event", capture.name, capture.input)
            yield from map(self._ending, capture.waits)
            yield self.call("travel", days=365)
        else:
            yield self.call(capture.family, capture.name, capture.input)

    def _ending(self, wait: CapturedWait) -> str:
        if wait.approval:
            return self.call("answer", wait.approval, wait.data["answer"], by=wait.data["by"])
        return self.call("signal", wait.signal, wait.data) if wait.signal else self.call("travel", seconds=wait.seconds)


class GroovyCase(PythonCase):
    extension, comment, brackets = ".groovy", "//", "[]"

    def case(self, name: str, body: str) -> str:
        return f"test({self.text(name)}) {{\n{body}\n}}\n"

    def remark(self, text: str) -> str:
        # Groovy reads `\\u000a` as a line break, even in a comment.
        return printable(text).replace("\\", "/")

    def call(self, name: str, /, *arguments: Any, on: str = "", **options: Any) -> str:
        given = [*map(self.literal, arguments), *(f"{key}: {self.literal(each)}" for key, each in options.items())]
        return on + camel(name) + self.joined(given, "()")

    def checked(self, call: str) -> Iterator[str]:
        yield f"assert {call}.statusCode < 500"

    def text(self, text: str) -> str:
        escaped = (
            _GROOVY_ESCAPES.get(each, each) if each.isprintable() or each in _GROOVY_ESCAPES else _code_units(each)
            for each in text
        )
        return f"'{''.join(escaped)}'"

    def scalar(self, value: object) -> str:
        return "null" if value is None else repr(value).lower()

    def decimal(self, digits: str) -> str:
        return f"new BigDecimal({self.text(digits)})"

    def binary(self, encoded: str) -> str:
        return f"{self.text(encoded)}.decodeBase64()"

    def literal(self, value: Any) -> str:
        return "[:]" if value == {} else super().literal(value)

    def last_comma(self, brackets: str) -> str:
        return "" if brackets == "()" else ","


_GROOVY_ESCAPES = {"\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r", "\t": "\\t"}


def _code_units(letter: str) -> str:
    digits = letter.encode("utf-16-be", "surrogatepass").hex()
    return "".join(f"\\u{digits[at : at + 4]}" for at in range(0, len(digits), 4))


def writer_for(capture: Capture) -> PythonCase:
    """In the language of what failed. A Python case can run a component of any other."""
    return GroovyCase(capture) if capture.extension == GroovyCase.extension else PythonCase(capture)
