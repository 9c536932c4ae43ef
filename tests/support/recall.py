"""Asking `recall`, and a history with one thing of each kind."""

import json

from sqlalchemy import select

from remits_recall.server.tables import Passage
from support.backstage import database
from support.tickets import open_ticket

FAILING = """
from remits import case

@case("weighs")
def weighs(ctx):
    raise ValueError("the quokka is too heavy")
"""
WORDS = {
    "ticket": "aardvark",
    "note": "narwhal",
    "doc": "dugong",
    "verification": "vicuna",
    "failure": "quokka",
    "landing": "lemur",
    "mail": "manatee",
    "component": "capybara",
}
"""By category, a word that only its thing has. `wombat` is in the repository's Markdown."""


def hits(user, query, *flags):
    return user.ok("recall", *flags, "--", query)["hits"]


def found(user, query, *flags):
    return [(each["category"], each["id"]) for each in hits(user, query, *flags)]


def commit(repo, message):
    repo.push(message)
    repo.ok("components", "sync", "--yes")
    repo.git("pull", "--quiet")


def with_one_of_each(repo):
    repo.write("components/actions/new_Feed.py", "def run(ctx): ...")
    repo.write("components/actions/new_Feed.meta.yml", "description: Feeds the capybara.")
    repo.write("components/tests/new_Scales.py", FAILING)
    repo.write("decisions/0001-burrows.md", "# Burrows\n\n## Decision\n\nThe wombat digs its own.")
    commit(repo, "Look after the lemur")
    ticket = open_ticket(repo, "--affected-component", "Feed", subject="It is hungry")
    repo.ok("ticket", "note", "--ticket", ticket, "--message", "The aardvark wants ants")
    repo.ok("knowledge", "note", "--summary", "A narwhal needs room", "--component", "feed", "--ticket", ticket)
    repo.ok("docs", "add", repo.write("../care.md", "# Care\n\nThe dugong eats grass."))
    repo.ok("mail", "send", "--to", f"ticket:{ticket}", "--body", "Mind the manatee")
    assert repo("test", "run").code == "TEST_FAILED"
    repo.ok("verify", "start", "--summary", "The vicuna is shorn")
    return ticket


def indexed_text(user):
    """Of every account."""
    with database(user) as db:
        return json.dumps(list(map(tuple, db.execute(select(Passage.title, Passage.text, Passage.words))))).lower()


def pdf(*pages):
    """Each page is a list of lines, each with the size of its type."""
    kids = " ".join(f"{4 + 2 * place} 0 R" for place in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    for lines in pages:
        drawn = "\n".join(
            f"BT /F1 {size} Tf 50 {750 - 30 * row} Td ({text}) Tj ET" for row, (text, size) in enumerate(lines)
        )
        page = "/Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources << /Font << /F1 3 0 R >> >>"
        objects += [
            f"<< {page} /Contents {len(objects) + 2} 0 R >>",
            f"<< /Length {len(drawn)} >>\nstream\n{drawn}\nendstream",
        ]
    body, offsets = "%PDF-1.4\n", []
    for number, each in enumerate(objects, 1):
        offsets.append(f"{len(body):010} 00000 n \n")
        body += f"{number} 0 obj\n{each}\nendobj\n"
    size = len(objects) + 1
    table = f"xref\n0 {size}\n0000000000 65535 f \n{''.join(offsets)}trailer\n<< /Size {size} /Root 1 0 R >>\n"
    return f"{body}{table}startxref\n{len(body)}\n%%EOF\n".encode()
