"""The public surface of remits-cli. Names load on first use, so importing this costs nothing."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from remits_cli.app import App as App
    from remits_cli.definition import command as command
    from remits_cli.definition import group as group
    from remits_cli.effects import Effect as Effect
    from remits_cli.envelope import Envelope as Envelope
    from remits_cli.errors import ErrorCode as ErrorCode
    from remits_cli.errors import Exit as Exit
    from remits_cli.errors import NextAction as NextAction
    from remits_cli.errors import RemitsError as RemitsError
    from remits_cli.health import Finding as Finding
    from remits_cli.health import Health as Health
    from remits_cli.health import Repair as Repair
    from remits_cli.invocation import invoke as invoke
    from remits_cli.plugins.hooks import Adapter as Adapter
    from remits_cli.plugins.hooks import Command as Command
    from remits_cli.plugins.hooks import DefaultHost as DefaultHost
    from remits_cli.plugins.hooks import Guard as Guard
    from remits_cli.plugins.hooks import HealthCheck as HealthCheck
    from remits_cli.plugins.hooks import Observer as Observer
    from remits_cli.plugins.hooks import Options as Options
    from remits_cli.plugins.hooks import Panel as Panel
    from remits_cli.plugins.hooks import SessionKeeper as SessionKeeper
    from remits_cli.plugins.hooks import SignIn as SignIn
    from remits_cli.plugins.hooks import hookimpl as hookimpl
    from remits_cli.sdk import BadInputError as BadInputError
    from remits_cli.sdk import Client as Client
    from remits_cli.sdk import CommandError as CommandError
    from remits_cli.sdk import FailedError as FailedError
    from remits_cli.sdk import NotAllowedError as NotAllowedError
    from remits_cli.sdk import RefusedError as RefusedError
    from remits_cli.sdk import StillRunningError as StillRunningError
    from remits_cli.sdk import UnavailableError as UnavailableError
    from remits_cli.streams import Streams as Streams
    from remits_cli.wire import Endpoint as Endpoint
    from remits_cli.wire import Model as Model
    from remits_cli.world import DataMode as DataMode
    from remits_cli.world import World as World

__version__ = "0.1.0"

_HOMES = {
    "app": "App",
    "definition": "command group",
    "effects": "Effect",
    "envelope": "Envelope",
    "errors": "ErrorCode Exit NextAction RemitsError",
    "health": "Finding Health Repair",
    "invocation": "invoke",
    "plugins.hooks": "Adapter Command DefaultHost Guard HealthCheck Observer Options Panel "
    "SessionKeeper SignIn hookimpl",
    "sdk": "Client CommandError "
    "BadInputError FailedError NotAllowedError RefusedError StillRunningError UnavailableError",
    "streams": "Streams",
    "wire": "Endpoint Model",
    "world": "DataMode World",
}
_MODULES = {name: module for module, names in _HOMES.items() for name in names.split()}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
