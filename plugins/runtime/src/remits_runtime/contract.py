from types import NoneType

from remits_cli import Effect, Endpoint, Model


class SandboxFault(Model):
    """Why component code cannot be confined."""

    cause: str
    fix: str


class Workers(Model):
    languages: list[str]
    confined: bool
    fault: SandboxFault | None = None
    inherited_limits: str | None = None


WORKERS = Endpoint("runtime/workers", NoneType, Workers, Effect.READ)

MODEL_PROVIDER = "model-provider"
DEFAULT_PROVIDER = "openai"
