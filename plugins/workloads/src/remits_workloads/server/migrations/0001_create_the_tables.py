"""Create the tables"""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "workloads",
        sa.Column("ticket_id", sa.Integer(), nullable=False),
        sa.Column("account_id", sa.Integer(), nullable=False),
        sa.Column("data_mode", sa.String(), nullable=False),
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("land", sa.String(), nullable=False),
        sa.Column("fail_fast", sa.Boolean(), nullable=False),
        sa.Column("drafts", sa.Boolean(), nullable=False),
        sa.Column("budget_time", sa.Double(), nullable=True),
        sa.Column("budget_usd", sa.Double(), nullable=True),
        sa.Column("spent_before", sa.JSON(), nullable=False),
        sa.Column("is_over_budget", sa.Boolean(), nullable=False),
        sa.Column("is_assembled", sa.Boolean(), nullable=False),
        sa.Column("is_cancelled", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["account_id"], ["accounts.id"], name=op.f("fk_workloads_account_id")),
        sa.ForeignKeyConstraint(["ticket_id"], ["tickets.id"], name=op.f("fk_workloads_ticket_id")),
        sa.PrimaryKeyConstraint("ticket_id", name=op.f("pk_workloads")),
    )
    with op.batch_alter_table("workloads", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_workloads_account_id"), ["account_id", "data_mode", "ticket_id"], unique=False
        )
        batch_op.create_index(batch_op.f("ix_workloads_digest"), ["digest"], unique=False)

    op.create_table(
        "workload_stages",
        sa.Column("ticket_id", sa.Integer(), nullable=False),
        sa.Column("workload_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("depends_on", sa.JSON(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("phase", sa.String(), nullable=False),
        sa.Column("is_verified", sa.Boolean(), nullable=False),
        sa.Column("change", sa.JSON(), nullable=True),
        sa.ForeignKeyConstraint(["ticket_id"], ["tickets.id"], name=op.f("fk_workload_stages_ticket_id")),
        sa.ForeignKeyConstraint(["workload_id"], ["workloads.ticket_id"], name=op.f("fk_workload_stages_workload_id")),
        sa.PrimaryKeyConstraint("ticket_id", name=op.f("pk_workload_stages")),
    )
    with op.batch_alter_table("workload_stages", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_workload_stages_workload_id"), ["workload_id"], unique=False)
