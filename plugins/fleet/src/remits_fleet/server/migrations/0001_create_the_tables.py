"""Create the tables"""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "fleet_machines",
        sa.Column("account_id", sa.Integer(), nullable=False),
        sa.Column("user_id", sa.Integer(), nullable=False),
        sa.Column("host", sa.String(), nullable=False),
        sa.Column("facts", sa.JSON(), nullable=False),
        sa.Column("seen_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["account_id"], ["accounts.id"], name=op.f("fk_fleet_machines_account_id")),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_fleet_machines_user_id")),
        sa.PrimaryKeyConstraint("account_id", "user_id", "host", name=op.f("pk_fleet_machines")),
    )
    with op.batch_alter_table("fleet_machines", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_fleet_machines_seen_at"), ["seen_at"], unique=False)
