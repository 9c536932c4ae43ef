"""The Markdown on an account's trunk, as docs. It is read after a landing, and not as a part of one."""

from collections.abc import Mapping

from sqlalchemy import select

from remits_cli import DataMode
from remits_components.server.api import LandedTree, trunk_commit
from remits_platform.server.accounts import get_account
from remits_platform.server.database import Transaction, batches, now
from remits_platform.server.hooks import Platform
from remits_recall.doc_files import UnreadableFileError, plain_text
from remits_recall.server.docs import remove_docs, title_of
from remits_recall.server.masks import TextMasks
from remits_recall.server.tables import DocRecord

SUFFIXES = ".md", ".markdown", ".mdx"
MOST_FILES = 5000
READ_AT_ONCE = 20


def landed_tree(platform: Platform, db: Transaction, account_id: int) -> LandedTree | None:
    """None where this process cannot read it."""
    commit = trunk_commit(db, account_id)
    tree = LandedTree(platform, get_account(db, account_id), commit) if commit else None
    return tree if tree and tree.is_here else None


def take_markdown(platform: Platform, account_id: int, tree: LandedTree) -> None:
    ours = select(DocRecord).filter_by(account_id=account_id, data_mode=None)
    files, refused = _chosen(tree.files(SUFFIXES))
    masks = [TextMasks(platform, mode) for mode in DataMode]
    with platform.database.read() as db:
        stored = {each.path: each for each in db.scalars(ours)}

    def store(docs: Mapping[str, Mapping[str, str | None]]) -> None:
        with platform.database.write() as db:
            db.lock(f"recall-docs:{account_id}")
            for path, columns in docs.items():
                earlier = db.scalar(ours.filter_by(path=path).with_only_columns(DocRecord.id))
                place = {"id": earlier, "account_id": account_id, "path": path}
                db.merge(DocRecord(**place, **columns, object_id=files.get(path), updated_at=now()))

    changed = [path for path, id in files.items() if path not in stored or stored[path].object_id != id]
    for paths in batches(changed, READ_AT_ONCE):
        contents = zip(paths, tree.read([files[each] for each in paths]), strict=True)
        store({path: _columns(path, content or b"", masks, account_id) for path, content in contents})
    if refused:
        store({path: _left_out(path, problem) for path, problem in refused.items()})
    for ids in batches(each.id for path, each in stored.items() if path not in files and path not in refused):
        with platform.database.write() as db:
            remove_docs(db, account_id, ids)


def _chosen(found: Mapping[str, str | None]) -> tuple[dict[str, str], dict[str, str]]:
    """By path, the ids of the files to read, and why others are left out."""
    paths = sorted(each for each in found if "node_modules/" not in each)
    first, rest = paths[:MOST_FILES], paths[MOST_FILES:]
    refused = {each: "it is larger than 1 MiB" for each in first if not found[each]}
    if rest:
        refused[rest[0]] = f"only the first {MOST_FILES:,} of {len(paths):,} files are read, which end before it"
    return {each: id for each in first if (id := found[each])}, refused


def _left_out(path: str, problem: str) -> dict[str, str | None]:
    return {"markdown": "", "title": path, "problem": problem}


def _columns(path: str, content: bytes, masks: list[TextMasks], account_id: int) -> dict[str, str | None]:
    try:
        markdown = plain_text(content)
    except UnreadableFileError as error:
        return _left_out(path, str(error))
    for each in masks:
        markdown = each.text(markdown, account_id)
    return {"markdown": markdown, "title": title_of(path, markdown), "problem": None}
