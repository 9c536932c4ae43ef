"""Create the tables"""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "test_runs",
        sa.Column("task_id", sa.String(), nullable=False),
        sa.Column("total", sa.Integer(), nullable=False),
        sa.Column("unmatched", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["task_id"], ["tasks.id"], name=op.f("fk_test_runs_task_id")),
        sa.PrimaryKeyConstraint("task_id", name=op.f("pk_test_runs")),
    )
    op.create_table(
        "test_cases",
        sa.Column("task_id", sa.String(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("result", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["task_id"], ["test_runs.task_id"], name=op.f("fk_test_cases_task_id")),
        sa.PrimaryKeyConstraint("task_id", "position", name=op.f("pk_test_cases")),
    )
