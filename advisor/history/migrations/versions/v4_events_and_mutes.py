"""Keeps emergencies and mutes, and says of each encounter whether it was muted."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Float, String, Text, false

revision = "4"
down_revision = "3"


def upgrade() -> None:
    op.add_column("encounters", Column("muted", Boolean, nullable=False, server_default=false()))
    op.create_table(
        "events",
        Column("airport", String(10), primary_key=True),
        Column("source", String(10), primary_key=True),
        Column("time", BigInteger, primary_key=True, autoincrement=False),
        Column("id", String(7), primary_key=True),
        Column("kind", String(16), nullable=False),
        Column("callsign", Text),
        Column("emergency", Text),
        Column("squawk", Text),
        Column("lat", Float, nullable=False),
        Column("lon", Float, nullable=False),
        Column("text", Text, nullable=False),
    )
    op.create_table(
        "mutes",
        Column("airport", String(10), primary_key=True),
        Column("source", String(10), primary_key=True),
        Column("time", BigInteger, primary_key=True, autoincrement=False),
        Column("id", String(8), primary_key=True),
        Column("until_time", BigInteger, nullable=False),
        Column("ended_time", BigInteger),
        Column("text", Text, nullable=False),
        Column("reason", Text, nullable=False),
    )
