"""Keep the facts of a process"""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("nodes", sa.Column("facts", sa.JSON(), nullable=True))
