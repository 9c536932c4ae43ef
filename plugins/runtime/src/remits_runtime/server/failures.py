"""How a component's failure is told, in every language."""

from remits_cli import Model


class Frame(Model):
    path: str
    line: int | None = None


class Failure(Model):
    type: str
    message: str
    expression: str | None = None
    values: dict[str, str] = {}
    trace: list[Frame] = []
    """Through the user's files, outermost first."""

    def __str__(self) -> str:
        place = self.trace[-1] if self.trace else None
        where = f" (at {place.path}{f':{place.line}' if place.line else ''})" if place else ""
        return ": ".join(filter(None, [self.expression or self.type, self.message])) + where


class ComponentFailed(Exception):  # noqa: N818
    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.message)
        self.failure = failure
