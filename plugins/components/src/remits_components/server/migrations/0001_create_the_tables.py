"""Create the tables"""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "component_heads",
        sa.Column("account_id", sa.Integer(), nullable=False),
        sa.Column("branch", sa.String(), nullable=False),
        sa.Column("git_branch", sa.String(), nullable=False),
        sa.Column("commit", sa.String(), nullable=True),
        sa.Column("history", sa.JSON(), nullable=False),
        sa.Column("unsynced", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["account_id"], ["accounts.id"], name=op.f("fk_component_heads_account_id")),
        sa.PrimaryKeyConstraint("account_id", "branch", name=op.f("pk_component_heads")),
    )
    op.create_table(
        "component_ids",
        sa.Column("account_id", sa.Integer(), nullable=False),
        sa.Column("family", sa.String(), nullable=False),
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("reserved_for", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(["account_id"], ["accounts.id"], name=op.f("fk_component_ids_account_id")),
        sa.PrimaryKeyConstraint("account_id", "family", "id", name=op.f("pk_component_ids")),
    )
    with op.batch_alter_table("component_ids", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_component_ids_family"), ["family", "id"], unique=False)

    op.create_table(
        "component_revisions",
        sa.Column("account_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("branch", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("commit", sa.String(), nullable=True),
        sa.Column("message", sa.String(), nullable=False),
        sa.Column("changes", sa.JSON(), nullable=False),
        sa.Column("user_id", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["account_id"], ["accounts.id"], name=op.f("fk_component_revisions_account_id")),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_component_revisions_user_id")),
        sa.PrimaryKeyConstraint("account_id", "number", name=op.f("pk_component_revisions")),
    )
    op.create_table(
        "component_versions",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("account_id", sa.Integer(), nullable=False),
        sa.Column("branch", sa.String(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("name_key", sa.String(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("since", sa.Integer(), nullable=False),
        sa.Column("until", sa.Integer(), nullable=True),
        sa.Column("definition", sa.JSON(), nullable=False),
        sa.Column("tombstone", sa.Boolean(), nullable=False),
        sa.Column("in_git", sa.Boolean(), nullable=False),
        sa.Column("auxiliary", sa.Boolean(), nullable=False),
        sa.Column("trunk_hash", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(["account_id"], ["accounts.id"], name=op.f("fk_component_versions_account_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_component_versions")),
    )
    with op.batch_alter_table("component_versions", schema=None) as batch_op:
        batch_op.create_index("ix_component_versions_key", ["account_id", "branch", "key"], unique=False)
        batch_op.create_index("ix_component_versions_name", ["account_id", "branch", "name_key"], unique=False)

    op.create_table(
        "lanes",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("account_id", sa.Integer(), nullable=False),
        sa.Column("user_id", sa.Integer(), nullable=False),
        sa.Column("git_branch", sa.String(), nullable=True),
        sa.Column("workspace", sa.String(), nullable=True),
        sa.Column("checkout_id", sa.String(), nullable=True),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("staged_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["account_id"], ["accounts.id"], name=op.f("fk_lanes_account_id")),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_lanes_user_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_lanes")),
    )
    with op.batch_alter_table("lanes", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_lanes_account_id"), ["account_id"], unique=False)

    op.create_table(
        "component_subscriptions",
        sa.Column("edge_id", sa.Integer(), nullable=False),
        sa.Column("owner_id", sa.Integer(), nullable=False),
        sa.Column("branch", sa.String(), nullable=False),
        sa.Column("domain", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(["edge_id"], ["account_edges.id"], name=op.f("fk_component_subscriptions_edge_id")),
        sa.ForeignKeyConstraint(["owner_id"], ["accounts.id"], name=op.f("fk_component_subscriptions_owner_id")),
        sa.PrimaryKeyConstraint("edge_id", "owner_id", name=op.f("pk_component_subscriptions")),
        sa.UniqueConstraint("domain", name=op.f("uq_component_subscriptions_domain")),
    )
    with op.batch_alter_table("component_subscriptions", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_component_subscriptions_owner_id"), ["owner_id"], unique=False)

    op.create_table(
        "lane_entries",
        sa.Column("lane_id", sa.String(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("definition", sa.JSON(), nullable=False),
        sa.Column("tombstone", sa.Boolean(), nullable=False),
        sa.Column("committed_hash", sa.String(), nullable=True),
        sa.Column("checkout_id", sa.String(), nullable=True),
        sa.Column("actor", sa.String(), nullable=True),
        sa.Column("staged_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["lane_id"], ["lanes.id"], name=op.f("fk_lane_entries_lane_id")),
        sa.PrimaryKeyConstraint("lane_id", "key", name=op.f("pk_lane_entries")),
    )
