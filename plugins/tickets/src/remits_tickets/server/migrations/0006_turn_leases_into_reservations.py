"""Turn leases into reservations, and give tickets a work order"""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "reservations",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("repo_account_id", sa.Integer(), nullable=False),
        sa.Column("pattern", sa.String(), nullable=False),
        sa.Column("exclusive", sa.Boolean(), nullable=False),
        sa.Column("holder", sa.String(), nullable=False),
        sa.Column("ticket_id", sa.Integer(), nullable=True),
        sa.Column("location", sa.JSON(), nullable=False),
        sa.Column("reason", sa.String(), nullable=True),
        sa.Column("seconds", sa.Double(), nullable=True),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["repo_account_id"], ["accounts.id"], name=op.f("fk_reservations_repo_account_id")),
        sa.ForeignKeyConstraint(["ticket_id"], ["tickets.id"], name=op.f("fk_reservations_ticket_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_reservations")),
    )
    op.create_index("ix_reservations_repo_account_id", "reservations", ["repo_account_id"])
    op.create_index("ix_reservations_ticket_id", "reservations", ["ticket_id"])
    op.execute(
        "INSERT INTO reservations"
        " (repo_account_id, pattern, exclusive, holder, ticket_id, location, reason, expires_at)"
        " SELECT repo_account_id, '**', true, holder, ticket_id, location, reason, expires_at FROM ticket_leases"
    )
    op.drop_table("ticket_leases")
    op.add_column("tickets", sa.Column("work_order", sa.JSON(), nullable=True))
    op.add_column("tickets", sa.Column("for_agent", sa.String(), nullable=True))
