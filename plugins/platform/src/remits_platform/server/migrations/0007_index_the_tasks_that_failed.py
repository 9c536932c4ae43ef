"""Index the tasks that failed"""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("tasks", sa.Column("has_failed", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.execute(
        "UPDATE tasks SET has_failed = true "
        "WHERE status = 'failed' OR receipt_id IN (SELECT id FROM receipts WHERE outcome = 'failed')"
    )
    ended, failed = ["account_id", "data_mode", "status", "finished_at"], sa.column("has_failed") == sa.true()
    op.create_index("ix_tasks_failed", "tasks", ended, sqlite_where=failed, postgresql_where=failed)
