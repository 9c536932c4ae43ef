"""Reads a plan as people type it, in JSON or YAML. Whatever is wrong with it is named by its line."""

import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import yaml
from pydantic import ValidationError

from remits_cli import Model, RemitsError
from remits_cli.fields import explain
from remits_cli.text import camel
from remits_tickets.api import did_you_mean
from remits_workloads.codes import WorkloadCode
from remits_workloads.plans.graph import StageError, in_order
from remits_workloads.plans.model import MOST_STAGES, Acceptance, PlannedStage, WorkloadPlan

M = TypeVar("M", bound=Model)

MOST_BYTES = 1 << 20
DEEPEST = 10
_SPELLINGS: dict[type[Model], dict[str, str]] = {
    WorkloadPlan: {"steps": "stages"},
    PlannedStage: {
        **dict.fromkeys(("name", "title"), "name"),
        **dict.fromkeys(("description", "prompt"), "task"),
        **dict.fromkeys(("depends", "dependencies", "after", "needs"), "depends_on"),
        **dict.fromkeys(("path", "files", "reservedpaths"), "paths"),
        **dict.fromkeys(("criteria", "acceptancecriteria"), "acceptance"),
        "timeout": "time_limit",
    },
    Acceptance: {"suite": "test"},
}
_FENCE = re.compile(r"^```\w*[ \t]*$", re.MULTILINE)
_COMMENT = re.compile(r"^ *//.*", re.MULTILINE)


class PlanReader:
    def __init__(self, source: str, check_role: Callable[[str], object] = str) -> None:
        """`check_role` raises a coded error for a role that there is not."""
        self._source, self._check_role = source, check_role

    def read(self, content: bytes, intent: str | None = None) -> WorkloadPlan:
        """It is a list of stages, or an object that has one. An intent that is given replaces its own."""
        root = self._compose(content)
        fields = self._fields(root, WorkloadPlan) if isinstance(root, yaml.MappingNode) else {"stages": root}
        if not isinstance(listed := fields.get("stages"), yaml.SequenceNode):
            raise self._fault(listed or root, "a plan needs a list of stages")
        if len(listed.value) > MOST_STAGES:
            raise self._fault(listed.value[MOST_STAGES], f"a plan can have {MOST_STAGES} stages")
        stages = list(map(self._stage, listed.value))
        try:
            in_order(stages)
        except StageError as error:
            raise self._fault(listed.value[error.index], str(error)) from None
        return self._build(WorkloadPlan, root, fields, stages=stages, **({"intent": intent} if intent else {}))

    def _compose(self, content: bytes) -> yaml.Node:
        if len(content) > MOST_BYTES:
            raise WorkloadCode.BAD_PLAN(f"{self._source} is larger than {MOST_BYTES >> 20} MiB.")
        text = ""
        try:
            text = _as_yaml(content.decode("utf-8-sig"))
            self._require_shallow(text)
            root: yaml.Node | None = yaml.compose(text, yaml.SafeLoader)
        except UnicodeDecodeError as error:
            raise self._fault(content.count(b"\n", 0, error.start), "it is not UTF-8") from None
        except yaml.reader.ReaderError as error:
            raise self._fault(text.count("\n", 0, error.position), "it is not UTF-8 text") from None
        except yaml.MarkedYAMLError as error:
            raise self._fault(error.problem_mark.line if error.problem_mark else 0, str(error.problem)) from None
        if root is None:
            raise self._fault(0, "it is empty")
        return root

    def _require_shallow(self, text: str) -> None:
        depth = 0
        for event in yaml.parse(text, yaml.SafeLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > DEEPEST and event.start_mark:
                raise self._fault(event.start_mark.line, f"it is nested more than {DEEPEST} levels deep")

    def _stage(self, node: yaml.Node) -> PlannedStage:
        fields = self._fields(node, PlannedStage)
        if name := fields.pop("name", None):
            fields = {"id": name, "task": name} | fields
        lists = {field: self._items(fields[field], "[,;\n]") for field in ("depends_on", "paths") if field in fields}
        given: dict[str, Any] = {field: list(map(self._text, items)) for field, items in lists.items()}
        if "acceptance" in fields:
            given["acceptance"] = list(map(self._criterion, self._items(fields["acceptance"], "[|\n]")))
        stage = self._build(PlannedStage, node, fields, **given)
        try:
            self._check_role(stage.role)
        except RemitsError as error:
            error.message = f"{self._source}, line {fields.get('role', node).start_mark.line + 1}: {error.message}"
            raise
        return stage

    def _criterion(self, node: yaml.Node) -> Acceptance:
        fields = self._fields(node, Acceptance) if isinstance(node, yaml.MappingNode) else {"text": node}
        return self._build(Acceptance, node, fields)

    def _fields(self, node: yaml.Node, model: type[Model]) -> dict[str, yaml.Node]:
        """Those that have a value. Case and separators in a key make no difference."""
        if not isinstance(node, yaml.MappingNode):
            raise self._fault(node, "a stage is an object, with an id and a task")
        known = {name.replace("_", ""): name for name in model.model_fields} | _SPELLINGS[model]
        found: dict[str, yaml.Node] = {}
        for key, value in node.value:
            if (field := known.get(re.sub(r"[-_\s]", "", (typed := self._text(key)).lower()))) is None:
                hint = did_you_mean(typed, [*map(camel, model.model_fields)])
                raise self._fault(key, f"there is no field {typed!r}. {hint}")
            if found.setdefault(field, value) is not value:
                raise self._fault(key, f"{camel(field)} is given twice")
        return {field: value for field, value in found.items() if not _is_blank(value)}

    def _items(self, node: yaml.Node, separators: str) -> list[yaml.Node]:
        """A list may be one text with separators, or its only item."""
        if isinstance(node, yaml.ScalarNode):
            parts = filter(str.strip, re.split(separators, node.value))
            return [yaml.ScalarNode(node.tag, each, node.start_mark) for each in parts]
        return [each for each in node.value if not _is_blank(each)] if isinstance(node, yaml.SequenceNode) else [node]

    def _text(self, node: yaml.Node) -> str:
        if not isinstance(node, yaml.ScalarNode):
            raise self._fault(node, "text is expected here. Put it in quotes if it has a colon or a bracket")
        # JSON writes some characters as two escapes.
        return str(node.value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def _build(self, model: type[M], node: yaml.Node, fields: Mapping[str, yaml.Node], **given: object) -> M:
        texts = {field: self._text(value) for field, value in fields.items() if field not in given}
        try:
            return model.model_validate({camel(field): value for field, value in (texts | given).items()})
        except ValidationError as error:
            [wrong, *_] = error.errors()
            places = {camel(field): value for field, value in fields.items()}
            raise self._fault(places.get(str(wrong["loc"][0]), node), explain([wrong])) from None

    def _fault(self, place: yaml.Node | int, problem: str) -> RemitsError:
        line = 1 + (place if isinstance(place, int) else place.start_mark.line)
        return WorkloadCode.BAD_PLAN(f"{self._source}, line {line}: {problem}{'' if problem[-1] in '.?' else '.'}")


def _as_yaml(text: str) -> str:
    """YAML covers JSON, but for its tabs and the comments that people add. Every line stays where it is."""
    text = _FENCE.sub("", text.replace("\r\n", "\n")).replace("\t", "  ").replace("\N{NO-BREAK SPACE}", " ")
    return _COMMENT.sub("", text) if text.lstrip().startswith(("[", "{", "//")) else text


def _is_blank(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and (node.tag.endswith(":null") or not node.value.strip())
