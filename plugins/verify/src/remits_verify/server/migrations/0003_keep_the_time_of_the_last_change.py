"""Keep the time of the last change"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("verifications", sa.Column("updated_at", sa.DateTime(timezone=True), nullable=True))
    op.execute("UPDATE verifications SET updated_at = coalesce(last_packet_at, created_at)")
    op.create_index("ix_verifications_recent", "verifications", ["account_id", "data_mode", "updated_at"])
