"""The Markdown on an account's trunk, as docs. It is read after a landing, and not as a part of one."""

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
    found = sorted((path, id) for path, id in tree.files(SUFFIXES).items() if "node_modules/" not in path)
    files, masks = dict(found[:MOST_FILES]), [TextMasks(platform, mode) for mode in DataMode]
    with platform.database.read() as db:
        stored = {each.path: each for each in db.scalars(ours)}
    changed = [path for path, id in files.items() if path not in stored or stored[path].object_id != id]
    for paths in batches(changed, READ_AT_ONCE):
        contents = tree.read([files[each] for each in paths])
        read = {
            path: _columns(path, content or b"", masks, account_id)
            for path, content in zip(paths, contents, strict=True)
        }
        with platform.database.write() as db:
            db.lock(f"recall-docs:{account_id}")
            for path, columns in read.items():
                earlier = db.scalar(ours.filter_by(path=path).with_only_columns(DocRecord.id))
                db.merge(
                    DocRecord(
                        id=earlier, account_id=account_id, path=path, object_id=files[path], updated_at=now(), **columns
                    )
                )
    for ids in batches(each.id for path, each in stored.items() if path not in files):
        with platform.database.write() as db:
            remove_docs(db, account_id, ids)


def _columns(path: str, content: bytes, masks: list[TextMasks], account_id: int) -> dict[str, str | None]:
    try:
        markdown = plain_text(content)
    except UnreadableFileError as error:
        return {"markdown": "", "title": path, "problem": str(error)}
    for each in masks:
        markdown = each.text(markdown, account_id)
    return {"markdown": markdown, "title": title_of(path, markdown), "problem": None}
