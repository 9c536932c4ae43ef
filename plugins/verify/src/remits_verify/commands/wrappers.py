"""`verify test` is `test run` meant as proof: it is refused, rather than detached, where it could not be."""

import click

from remits_cli import App, Effect, Envelope, command
from remits_verify.commands.parameters import envelope
from remits_verify.pointers import ACTIVE
from remits_verify.producers import CATEGORY, CLAIM


def _wrapper(name: str, target: str, *usual: str, effect: Effect = Effect.WRITE, example: str = "") -> click.Command:
    """`usual` are those of the target's options that this command's help shows."""

    def forward(app: App, envelope: str | None, **_: object) -> Envelope:
        named = envelope is not None or any(word.startswith("--verify-envelope") for word in app.argv)
        return app.forward(target.split(), *([] if named else ["--verify-envelope", ACTIVE]))

    forward.__doc__ = f"Run `{target}` as proof for the active verification.\n\nIt takes every option of `{target}`."
    wrapper = command(name, effect=effect, forwards=True, follows=name == "test", examples=[example])(envelope(forward))
    for option in usual:
        spelling, _, metavar = option.partition(" ")
        wrapper.params.append(
            click.Option(
                [spelling], is_flag=not metavar, metavar=metavar, help=f"The same as {spelling} of `{target}`."
            )
        )
    wrapper.params += [CLAIM, CATEGORY]
    return wrapper


WRAPPERS = [
    _wrapper("stage", "components stage", "--workset"),
    _wrapper("test", "test run", "--test ID|NAME", "--names A|B", "--as-account ID"),
    _wrapper("token", "token", "--path PATH", "--as-account ID"),
    _wrapper("sync", "components sync", "--safe", "--dry-run", "--yes", effect=Effect.PROD_WRITE),
    _wrapper("tool", "tool", "--name NAME", "--input JSON", "--as-account ID", example="--name mcp_account_view"),
]
