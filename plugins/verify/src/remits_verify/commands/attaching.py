"""Evidence that rests on its sender's word: files, notes, and what was done in a browser."""

import hashlib
import re
from collections.abc import Callable, Iterator
from typing import Any

import click

from remits_cli import MASK, App, Code, Definition, Proof, command
from remits_cli.options import AS_ACCOUNT
from remits_verify import pointers, submitting
from remits_verify.collecting import record
from remits_verify.commands.artifacts import upload
from remits_verify.commands.parameters import LANE, envelope
from remits_verify.contract import LONGEST_PROSE, Attached, Outcome
from remits_verify.producers import CATEGORY, CLAIM

_IN_PATH = r"(?<=/t/)rmp_[-\w]+"
_IN_QUERY = r"(?i)([?&#][-\w]*(?:token|key|secret|password|signature)=)[^&#]*"

label = click.option("--label", metavar="TEXT", help="A few words on what the evidence shows.")
url = click.option("--url", metavar="URL", help="The page. A token in it is masked.")
screenshot = click.option("--screenshot", metavar="FILE", help="A PNG, JPEG, GIF or WebP image, for the report's page.")
failed = click.option("--failed", is_flag=True, help="Record the step as failed, which outranks an earlier success.")


def render(attached: Attached) -> Iterator[str]:
    yield f"Attached {attached.packet_id} ({attached.packet_type}) to {attached.envelope_id}, on your word."
    if attached.categories:
        yield f"Categories: {', '.join(attached.categories)}"


def attaching(name: str, example: str = "") -> Callable[[Callable[..., Attached]], Definition]:
    def define(function: Callable[..., Attached]) -> Definition:
        world = LANE if name == "attach" else [*LANE, AS_ACCOUNT]
        definition = command(name, render=render, world=world, examples=[example] if example else [])(
            label(envelope(function))
        )
        definition.params += [CLAIM, CATEGORY]
        return definition

    return define


@attaching("attach", "--note 'The total reads 120.00'")
@click.option("--artifact", metavar="FILE", help="A file to attach. Its content, size and hash are kept.")
@screenshot
@click.option("--note", metavar="TEXT", help="Something that you observed.")
def attach(
    app: App, artifact: str | None, screenshot: str | None, note: str | None, label: str | None, **_: object
) -> Attached:
    """Attach a file, a screenshot or a note. The report marks it as resting on your word."""
    if (artifact and screenshot) or not (artifact or screenshot or note):
        raise Code.USAGE("Give --artifact or --screenshot, or a --note, or one file and a note.")
    summary = ": ".join(filter(None, [label or artifact or screenshot, note]))
    return _send(app, "artifact", summary, [label], subject=label or "")


@attaching("browser-start")
@click.option("--url", required=True, metavar="URL", help="The page that you opened. A token in it is masked.")
def browser_start(app: App, label: str | None, url: str, **_: object) -> Attached:
    """Record that you opened a page in a browser."""
    return _send(app, "browser_session", label or f"opened {_masked(url)}", ["start", label])


@attaching("browser-step")
@click.option(
    "--action",
    default="observe",
    metavar="VERB",
    help="What you did, such as click, fill, upload or reload (default: observe).",
)
@click.option("--target", metavar="TEXT", help="The element of the page that you acted on.")
@click.option("--value", metavar="TEXT", help="What was entered or seen. It is masked where the target is a secret.")
@url
@screenshot
@failed
def browser_step(
    app: App, action: str, target: str | None, value: str | None, label: str | None, **_: object
) -> Attached:
    """Record one thing that you did in the browser."""
    if value and re.search(r"(?i)passw|secret|token|credential|api.?key", target or ""):
        value = MASK
    step = " ".join(filter(None, [action, target, value and f"= {value}"]))
    details = {"action": action, "target": target, "value": value}
    summary = f"{label} ({step})" if label else step
    return _send(app, "browser_step", summary, [action, label], subject=f"{action} {target}"[:2000], details=details)


@attaching("browser-snapshot")
@url
@screenshot
@failed
def browser_snapshot(app: App, label: str | None, url: str | None, **_: object) -> Attached:
    """Record that you looked at the page as it stood."""
    summary = label or f"snapshot of {_masked(url) if url else 'the page'}"
    return _send(app, "browser_snapshot", summary, ["snapshot", label], subject=label or "")


def _send(
    app: App,
    packet_type: str,
    summary: str,
    names: list[str | None],
    subject: str = "",
    details: dict[str, Any] | None = None,
) -> Attached:
    if len(summary) > LONGEST_PROSE:
        raise Code.USAGE(
            f"That is longer than {LONGEST_PROSE} characters.", fix="Attach it as a file, with --artifact."
        )
    options, name = app.options, pointers.chosen(app, app.options["envelope"])
    file = options.get("screenshot") or options.get("artifact")
    # A browser step is in the world of its token, which only the platform knows. A file goes to this command's.
    submitting.check_ahead(app, name, Proof("artifact") if file or packet_type == "artifact" else None)
    family = "artifact" if packet_type == "artifact" else "browser_session"
    slugs = (re.sub(r"\W+", "_", each.lower()).strip("_")[:150] for each in names if each)
    details = (details or {}) | {"url": options.get("url") and _masked(options["url"])}
    if token := re.search(_IN_PATH, options.get("url") or ""):
        app.redactor.learn(token[0])
        details["tokenDigest"] = hashlib.sha256(token[0].encode()).hexdigest()
    packet = {
        "packetType": packet_type,
        "outcome": Outcome.FAILED if options.get("failed") else Outcome.PASSED,
        "summary": summary,
        "subject": subject,
        "categories": [f"{family}.{slug}" for slug in slugs if slug],
        "details": {key: app.redactor.text(value) for key, value in details.items() if value},
        "artifact": upload(app, file, image=bool(options.get("screenshot"))).model_dump() if file else None,
    }
    attached = submitting.attach(app, name, packet)
    record(app, packet | attached.model_dump(include={"envelope_id", "packet_id", "claims"}))
    app.suggest("See how the claims stand", "verify", "status", "--envelope", name)
    return attached


def _masked(url: str) -> str:
    return re.sub(_IN_QUERY, rf"\1{MASK}", re.sub(_IN_PATH, MASK, url))
