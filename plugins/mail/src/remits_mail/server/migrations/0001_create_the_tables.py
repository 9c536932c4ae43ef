"""Create the tables"""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "mail_messages",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("account_id", sa.Integer(), nullable=False),
        sa.Column("data_mode", sa.String(), nullable=False),
        sa.Column("thread_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("sender", sa.String(), nullable=False),
        sa.Column("author", sa.String(), nullable=False),
        sa.Column("to", sa.JSON(), nullable=False),
        sa.Column("subject", sa.String(), nullable=False),
        sa.Column("body", sa.String(), nullable=False),
        sa.Column("sent_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["account_id"], ["accounts.id"], name=op.f("fk_mail_messages_account_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_mail_messages")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("mail_messages", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_mail_messages_account_id"), ["account_id", "data_mode", "sent_at"], unique=False
        )
        batch_op.create_index(batch_op.f("ix_mail_messages_sent_at"), ["sent_at"], unique=False)
        batch_op.create_index(batch_op.f("ix_mail_messages_thread_id"), ["thread_id"], unique=False)

    op.create_table(
        "mailboxes",
        sa.Column("account_id", sa.Integer(), nullable=False),
        sa.Column("data_mode", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("user_id", sa.Integer(), nullable=False),
        sa.Column("holder", sa.String(), nullable=False),
        sa.Column("roles", sa.JSON(), nullable=False),
        sa.Column("used_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["account_id"], ["accounts.id"], name=op.f("fk_mailboxes_account_id")),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_mailboxes_user_id")),
        sa.PrimaryKeyConstraint("account_id", "data_mode", "name", name=op.f("pk_mailboxes")),
    )
    with op.batch_alter_table("mailboxes", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_mailboxes_holder"), ["holder"], unique=False)
        batch_op.create_index(batch_op.f("ix_mailboxes_used_at"), ["used_at"], unique=False)

    op.create_table(
        "mail_recipients",
        sa.Column("message_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("address", sa.String(), nullable=False),
        sa.Column("account_id", sa.Integer(), nullable=False),
        sa.Column("data_mode", sa.String(), nullable=False),
        sa.Column("unread", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["account_id"], ["accounts.id"], name=op.f("fk_mail_recipients_account_id")),
        sa.ForeignKeyConstraint(
            ["message_id"], ["mail_messages.id"], name=op.f("fk_mail_recipients_message_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("message_id", "address", name=op.f("pk_mail_recipients")),
    )
    with op.batch_alter_table("mail_recipients", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_mail_recipients_account_id"),
            ["account_id", "data_mode", "address", "unread", "message_id"],
            unique=False,
        )
