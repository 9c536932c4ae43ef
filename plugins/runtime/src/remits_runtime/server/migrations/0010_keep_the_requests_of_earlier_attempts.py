"""Keep the requests of a run's earlier attempts."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("run_states", sa.Column("requests", sa.JSON(), nullable=True))
