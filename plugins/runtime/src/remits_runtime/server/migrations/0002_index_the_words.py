"""Index the words"""

from alembic import op

revision = "0002"
down_revision = "0001"

_ADD = "INSERT INTO document_words (rowid, words) VALUES (new.number, new.words);"
_DROP = "INSERT INTO document_words (document_words, rowid, words) VALUES ('delete', old.number, old.words);"


def upgrade() -> None:
    if op.get_bind().dialect.name == "postgresql":
        op.execute("CREATE INDEX document_words ON documents USING gin (to_tsvector('simple', words))")
        return
    op.execute(
        "CREATE VIRTUAL TABLE document_words USING fts5"
        "(words, content='documents', content_rowid='number', tokenize='ascii')"
    )
    for change, steps in {"INSERT": _ADD, "DELETE": _DROP, "UPDATE": _DROP + _ADD}.items():
        op.execute(f"CREATE TRIGGER document_words_{change.lower()} AFTER {change} ON documents BEGIN {steps} END")
