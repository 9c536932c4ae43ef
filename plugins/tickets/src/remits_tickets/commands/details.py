import base64

import click

from remits_cli import App, Code, Effect, command, destination, replacing
from remits_tickets import render
from remits_tickets.commands.verbs import notes, send, text, ticket_option, verb, word
from remits_tickets.contract import ATTACHMENT, AttachmentRef, Changed, verbs
from remits_tickets.contract.values import ParticipantRole


@command(render=render.changed, examples=["--ticket 1 --type screenshot --label Before --file before.png"])
@ticket_option()
@click.option(
    "--type",
    "kind",
    required=True,
    metavar="TYPE",
    help="The kind of artifact, such as screenshot, trace, log, test_result or link.",
)
@text("--label", "A short name that says what the artifact shows.", required=True)
@text("--url", "A link to the artifact, if it is kept elsewhere.", metavar="URL")
@text("--content", "Text to keep as an attachment.")
@text("--file", "A file to keep as an attachment.", metavar="PATH")
def artifact(
    app: App, ticket_id: int, kind: str, label: str, url: str | None, content: str | None, file: str | None
) -> Changed:
    """Add evidence to a ticket: a link, some text or a file."""
    if sum(each is not None for each in (url, content, file)) != 1:
        raise Code.USAGE("Give one of --url, --content and --file.")
    data = None if content is None else content.encode(errors="replace")
    if file:
        try:
            with open(app.cwd / file, "rb") as source:
                data = source.read(verbs.MAX_ATTACHMENT_BYTES + 9)
        except OSError as error:
            raise Code.USAGE(f"Cannot read {file}: {error.strerror}.") from error
    encoded, filename = (
        None if data is None else base64.b64encode(data).decode(),
        (app.cwd / file).name if file else None,
    )
    return send(
        app, ticket_id, verbs.AddArtifact(type=kind, label=label, url=url, content_base64=encoded, filename=filename)
    )


@command(
    effect=Effect.READ,
    attended=True,  # It writes a file. Agents have the tool mcp_support_ticket.
    render=lambda saved: [f"Wrote {saved['file']}."],
    examples=["--ticket 1 --index 0 --output before.png"],
)
@ticket_option()
@click.option("--index", type=int, default=0, metavar="N", help="Which, as `ticket read` numbers them (default: 0).")
@click.option("--output", "-o", required=True, metavar="FILE", help="The file to write it to.")
def attachment(app: App, ticket_id: int, index: int, output: str) -> dict[str, str]:
    """Save one of a ticket's attachments."""
    found = app.client.call(ATTACHMENT, AttachmentRef(ticket_id=ticket_id, index=index))
    with replacing(path := destination(app.cwd / output)) as file:
        file.write(base64.b64decode(found.content_base64))
    app.suggest("See the ticket", "ticket", "read", "--ticket", ticket_id)
    return {"file": str(path)}


COMMANDS = (
    artifact,
    attachment,
    verb(
        verbs.Assign,
        "Say whose ticket this is. Only that user's agents are then offered it.",
        text("--assignee", "Who the ticket is assigned to. An empty value clears it.", required=True, metavar="EMAIL"),
        notes,
    ),
    verb(
        verbs.Planning,
        "Fill the planning slots. An empty value clears one.",
        text(
            "--workstream",
            "A label that decides which agents get the ticket; see `agent serve --serves`.",
            metavar="NAME",
        ),
        text("--planned-in", "The sprint or release that the ticket is planned for.", metavar="NAME"),
        text("--board-stage", "The ticket's column on your board.", metavar="NAME"),
        click.option("--rank", type=int, metavar="N", help="The ticket's place in your own order; lower comes first."),
        text("--size", "An estimate of the effort, in your own words or units.", metavar="SIZE"),
        text("--blocked-by", "What the ticket waits for. No agent is offered a blocked ticket.", metavar="WHAT"),
        notes,
        example="--planned-in 'Sprint 12' --rank 1",
    ),
    verb(
        verbs.Tag,
        "Add tags, which `queue --search` finds.",
        text("--tags", "The tags to add, separated by commas.", required=True, metavar="A,B"),
    ),
    verb(
        verbs.Participant,
        "Add a person to a ticket.",
        text("--email", "The participant's email address.", required=True, metavar="EMAIL"),
        word("--role", ParticipantRole, "The participant's role (default: watcher)"),
    ),
    verb(
        verbs.SetField,
        "Set a field of your organization's own.",
        text("--key", "The name of the custom field.", required=True, metavar="KEY"),
        text("--value", "The field's value. An empty value clears it.", required=True, metavar="VALUE"),
        example="--key region --value north",
    ),
)
