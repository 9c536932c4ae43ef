"""Create the tables"""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_ADD = "INSERT INTO recall_words (rowid, words) VALUES (new.id, new.words);"
_DROP = "INSERT INTO recall_words (recall_words, rowid, words) VALUES ('delete', old.id, old.words);"


def upgrade() -> None:
    op.create_table(
        "recall_docs",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("account_id", sa.Integer(), nullable=False),
        sa.Column("data_mode", sa.String(), nullable=True),
        sa.Column("path", sa.String(), nullable=False),
        sa.Column("title", sa.String(), nullable=False),
        sa.Column("tags", sa.JSON(), nullable=False),
        sa.Column("object_id", sa.String(), nullable=True),
        sa.Column("problem", sa.String(), nullable=True),
        sa.Column("updated_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("markdown", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["account_id"], ["accounts.id"], name=op.f("fk_recall_docs_account_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_recall_docs")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("recall_docs", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_recall_docs_account_id"), ["account_id", "updated_at"], unique=False)
        batch_op.create_index(batch_op.f("ix_recall_docs_path"), ["path", "account_id"], unique=False)

    op.create_table(
        "recall_notes",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("account_id", sa.Integer(), nullable=False),
        sa.Column("data_mode", sa.String(), nullable=False),
        sa.Column("summary", sa.String(), nullable=False),
        sa.Column("details", sa.String(), nullable=True),
        sa.Column("components", sa.JSON(), nullable=False),
        sa.Column("ticket_id", sa.Integer(), nullable=True),
        sa.Column("author", sa.String(), nullable=False),
        sa.Column("retired", sa.Boolean(), nullable=False),
        sa.Column("reason", sa.String(), nullable=True),
        sa.Column("updated_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["account_id"], ["accounts.id"], name=op.f("fk_recall_notes_account_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_recall_notes")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("recall_notes", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_recall_notes_account_id"), ["account_id", "data_mode", "updated_at"], unique=False
        )

    op.create_table(
        "recall_scopes",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("account_id", sa.Integer(), nullable=False),
        sa.Column("data_mode", sa.String(), nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("checked_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("swept_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("masks", sa.Integer(), nullable=True),
        sa.Column("erased_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("commit", sa.String(), nullable=True),
        sa.Column("model", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(["account_id"], ["accounts.id"], name=op.f("fk_recall_scopes_account_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_recall_scopes")),
        sa.UniqueConstraint("account_id", "data_mode", name=op.f("uq_recall_scopes_account_id")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "recall_entries",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("scope_id", sa.Integer(), nullable=False),
        sa.Column("account_id", sa.Integer(), nullable=False),
        sa.Column("category", sa.String(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("changed_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("indexed_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("command", sa.JSON(), nullable=False),
        sa.Column("status", sa.String(), nullable=True),
        sa.Column("components", sa.JSON(), nullable=False),
        sa.Column("same_as", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(["account_id"], ["accounts.id"], name=op.f("fk_recall_entries_account_id")),
        sa.ForeignKeyConstraint(["scope_id"], ["recall_scopes.id"], name=op.f("fk_recall_entries_scope_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_recall_entries")),
        sa.UniqueConstraint("scope_id", "category", "key", name=op.f("uq_recall_entries_scope_id")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("recall_entries", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_recall_entries_account_id"), ["account_id"], unique=False)
        batch_op.create_index("ix_recall_entries_recent", ["scope_id", "category", "changed_at"], unique=False)
        batch_op.create_index(batch_op.f("ix_recall_entries_same_as"), ["same_as", "scope_id"], unique=False)

    op.create_table(
        "recall_passages",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("scope_id", sa.Integer(), nullable=False),
        sa.Column("entry_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("title", sa.String(), nullable=False),
        sa.Column("text", sa.String(), nullable=False),
        sa.Column("words", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["entry_id"], ["recall_entries.id"], name=op.f("fk_recall_passages_entry_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["scope_id"], ["recall_scopes.id"], name=op.f("fk_recall_passages_scope_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_recall_passages")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("recall_passages", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_recall_passages_entry_id"), ["entry_id"], unique=False)
        batch_op.create_index(batch_op.f("ix_recall_passages_scope_id"), ["scope_id", "id"], unique=False)

    op.create_table(
        "recall_vectors",
        sa.Column("passage_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("scope_id", sa.Integer(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["passage_id"], ["recall_passages.id"], name=op.f("fk_recall_vectors_passage_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["scope_id"], ["recall_scopes.id"], name=op.f("fk_recall_vectors_scope_id")),
        sa.PrimaryKeyConstraint("passage_id", name=op.f("pk_recall_vectors")),
    )
    with op.batch_alter_table("recall_vectors", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_recall_vectors_scope_id"), ["scope_id", "passage_id"], unique=False)
    _index_the_words()


def _index_the_words() -> None:
    if op.get_bind().dialect.name == "postgresql":
        op.execute(
            "CREATE INDEX recall_words ON recall_passages USING gin (array_to_tsvector(string_to_array(words, ' ')))"
            " WITH (gin_pending_list_limit = 128)"
        )
        return
    op.execute(
        "CREATE VIRTUAL TABLE recall_words USING fts5"
        "(words, content=recall_passages, content_rowid=id, tokenize=ascii, detail=none, columnsize=0)"
    )
    for change, step in {"INSERT": _ADD, "DELETE": _DROP}.items():
        op.execute(f"CREATE TRIGGER recall_words_{change.lower()} AFTER {change} ON recall_passages BEGIN {step} END")
