"""Tell accounts of one number apart"""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("accounts", sa.Column("uid", sa.String(), server_default="", nullable=False))
