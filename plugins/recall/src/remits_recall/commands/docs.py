"""`docs`: documents in the search, and the state of its index."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from remits_cli import App, Code, Effect, Model, command, group
from remits_cli.options import given, limit, offset
from remits_cli.text import count, parts_of, some
from remits_recall import contract, render
from remits_recall.codes import RecallCode
from remits_recall.commands.search import answered, query_of, search_options
from remits_recall.contract import (
    ChunkQuery,
    DocContext,
    DocList,
    DocListQuery,
    DocQuery,
    DocRef,
    DocSummary,
    IndexStatus,
    NewDoc,
    Recalled,
    Reindexing,
    WholeDoc,
)
from remits_recall.doc_files import UnreadableFileError, files_in, markdown_of, sendable
from remits_recall.workers import require_not_worker

_doc_id = click.argument("doc_id", type=int, metavar="DOC")


class AddedDocs(Model):
    docs: list[DocSummary]
    unreadable: dict[str, str]
    """By path, why."""


def render_added(result: AddedDocs) -> Iterator[str]:
    yield f"Added {count(len(result.docs), 'doc')}."
    yield from render.doc_rows(result.docs)
    yield from render.left_out(result.unreadable)


@command(render=render_added, examples=["handbook.pdf runbooks/ --tags finance"])
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--title", metavar="TEXT", help="For one file (default: its first heading, or its name).")
@click.option("--tags", default="", metavar="A,B", help="Labels to find them by, separated by commas.")
def add(app: App, paths: Sequence[str], title: str | None, tags: str) -> AddedDocs:
    """Add Markdown, text, HTML or PDF files, or the folders that hold them. Adding a file again replaces its doc.

    The repository's own Markdown needs no adding: it is indexed at each landing.
    """
    files = list(dict.fromkeys(each for path in paths for each in files_in(Path(os.path.abspath(app.cwd / path)))))
    if not files or (title and len(files) > 1):
        raise Code.USAGE("--title is for one file." if files else f"There are no docs in {some(paths)}.")
    root, added, unreadable = app.checkout.root if app.checkout else None, [], {}
    if not (root and all(each.resolve().is_relative_to(root.resolve()) for each in files)):
        require_not_worker(app, "add a file from outside its clone")
    for file in files:
        path = sendable(str(file.relative_to(root) if root and file.is_relative_to(root) else file))
        try:
            doc = NewDoc(path=path, title=title, tags=parts_of(tags), markdown=markdown_of(file))
        except UnreadableFileError as error:
            unreadable[path] = str(error)
        else:
            added.append(app.client.call(contract.ADD_DOC, doc))
    result = AddedDocs(docs=added, unreadable=unreadable)
    if unreadable:
        raise RecallCode.DOC_UNREADABLE(f"Could not read {some(unreadable)}.", result=result)
    app.suggest("See the docs", "docs", "list")
    return result


@command(effect=Effect.READ, render=render.recalled, examples=["'month end close' --doc 1"])
@search_options
@click.option("--doc", "doc_id", type=int, metavar="ID", help="Only within this doc.")
@click.option("--semantic", is_flag=True, help="Rank by meaning alone, which needs embeddings on the platform.")
def search(app: App, words: Sequence[str], budget: int, **options: Any) -> Recalled:
    """Search the docs alone. Unlike `recall`, it may give several passages of one doc."""
    asked = DocQuery(query=query_of(words), **given(options))
    return answered(app, app.client.call(contract.SEARCH_DOCS, asked), asked.query, budget)


@command(effect=Effect.READ, render=render.context, examples=["1:4 --after 2"])
@click.argument("chunk_id", metavar="CHUNK")
@click.option("--before", type=int, default=1, metavar="N", help="How many passages before it (default: 1).")
@click.option("--after", type=int, default=1, metavar="N", help="How many passages after it (default: 1).")
def context(app: App, chunk_id: str, before: int, after: int) -> DocContext:
    """Show a passage that a search found, with its neighbours. CHUNK is the doc's id and the passage's number."""
    if not (numbers := re.fullmatch(r"(\d{1,10}):(\d{1,10})", chunk_id.strip(), re.ASCII)):
        raise Code.USAGE(f"{chunk_id!r} is not a chunk id such as 1:4.")
    asked = ChunkQuery(doc_id=int(numbers[1]), position=int(numbers[2]), before=before, after=after)
    found = app.client.call(contract.DOC_CONTEXT, asked)
    app.suggest("Read the whole", "docs", "show", found.doc_id)
    return found


@command("list", effect=Effect.READ, render=render.docs)
@click.option("--tag", metavar="NAME", help="Only docs with this tag.")
@limit(50)
@offset
def list_docs(app: App, **filters: Any) -> DocList:
    """List the docs that were added, and the repository's Markdown."""
    found = app.client.call(contract.LIST_DOCS, DocListQuery(**given(filters)))
    if found.docs:
        app.suggest("Read the first", "docs", "show", found.docs[0].doc_id)
    else:
        app.suggest("See what is indexed", "docs", "status")
    return found


@command(effect=Effect.READ, render=render.whole_doc, examples=["1"])
@_doc_id
def show(app: App, doc_id: int) -> WholeDoc:
    """Show a whole doc, as Markdown."""
    found = app.client.call(contract.SHOW_DOC, DocRef(doc_id=doc_id))
    app.suggest("See the others", "docs", "list")
    return found


@command(render=lambda doc: [f"Removed doc {doc.doc_id}, {doc.title}."], examples=["1"])
@_doc_id
def remove(app: App, doc_id: int) -> DocSummary:
    """Remove a doc that was added."""
    removed = app.client.call(contract.REMOVE_DOC, DocRef(doc_id=doc_id))
    app.suggest("See the others", "docs", "list")
    return removed


@command(effect=Effect.READ, render=render.status)
def status(app: App) -> IndexStatus:
    """Show what the search index holds, of docs and all else, and whether it is up to date."""
    found = app.client.call(contract.STATUS, None)
    app.suggest("See the docs", "docs", "list")
    return found


@command(render=render.status)
@click.option("--doc", "doc_id", type=int, metavar="ID", help="Only this doc.")
def reindex(app: App, doc_id: int | None) -> IndexStatus:
    """Build the account's whole search index again from its sources. A large one goes on in the background."""
    found = app.client.call(contract.REINDEX, Reindexing(doc_id=doc_id))
    app.suggest("See how far it is", "docs", "status")
    return found


docs = group(add, search, context, list_docs, show, remove, status, reindex)
