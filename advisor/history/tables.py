"""The database's tables. Times are Unix seconds. A change here needs a migration."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Float,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    false,
)

METADATA = MetaData()


def _table(name: str, *columns: Column[Any]) -> Table:
    """Begins a table's key with its airport and source, since many of them may share one database."""
    return Table(
        name,
        METADATA,
        Column("airport", String(10), primary_key=True),
        Column("source", String(10), primary_key=True),
        Column("time", BigInteger, primary_key=True, autoincrement=False),
        *columns,
    )


# It has a row for each aircraft's visit, from `time` to `last_time`.
FLIGHTS = _table(
    "flights",
    Column("id", String(7), primary_key=True),
    Column("callsign", Text),
    Column("last_time", BigInteger, nullable=False),
    Column("nearest_nm", Float, nullable=False),
    Column("lowest_ft", Integer),
    Column("runway", Text),
    Column("takeoffs", Integer, nullable=False),
    Column("landings", Integer, nullable=False),
    Column("touch_and_goes", Integer, nullable=False),
    Column("go_arounds", Integer, nullable=False),
    Column("category", Text),
    # Each `Movement` as an object. Rows that release 0.3.0 stored have only the counts.
    Column("movements", JSON(none_as_null=True)),
)
# It has a row for each stretch of time in which the receiver was heard. None goes on past a UTC midnight.
LISTENING = _table("listening", Column("last_time", BigInteger, nullable=False))
# It has a row for each alert, as it was raised. Only `level`, `cleared_time` and `reason` change later.
ALERTS = _table(
    "alerts",
    Column("first_id", String(7), primary_key=True),
    Column("second_id", String(7), primary_key=True),
    Column("kind", String(16), primary_key=True),
    Column("alert_id", Text, nullable=False),
    Column("level", Text, nullable=False),
    Column("probability", Float, nullable=False),
    Column("time_to_conflict_s", Integer, nullable=False),
    Column("text", Text, nullable=False),
    Column("cleared_time", BigInteger),
    Column("reason", Text),
    Column("payload", JSON, nullable=False),
    Column("forecasts", JSON, nullable=False),
)
# It has a row for each change of the daemon's state, and one every few minutes besides.
HEALTH = _table(
    "health",
    Column("state", String(16), primary_key=True),
    Column("payload", JSON, nullable=False),
)
# It has a row for each pair that came near or had an alert. `time` is that of their closest approach, which
# the legs, the place and the distances describe. Only `mark` and `note` change later.
ENCOUNTERS = _table(
    "encounters",
    Column("first_id", String(7), primary_key=True),
    Column("second_id", String(7), primary_key=True),
    Column("id", String(16), nullable=False, index=True),
    Column("first_time", BigInteger, nullable=False),
    Column("last_time", BigInteger, nullable=False),
    Column("first_callsign", Text),
    Column("second_callsign", Text),
    Column("first_leg", Text, nullable=False),
    Column("second_leg", Text, nullable=False),
    Column("place", Text, nullable=False),
    Column("lat", Float, nullable=False),
    Column("lon", Float, nullable=False),
    Column("height_ft", Integer),
    Column("horizontal_ft", Integer, nullable=False),
    Column("vertical_ft", Integer),
    Column("closeness", Float, nullable=False),
    Column("seconds_in_volume", Integer, nullable=False),
    Column("data_age_s", Integer, nullable=False),
    Column("level", Text),
    Column("kind", Text),
    Column("warning_s", Integer),
    Column("imported", Boolean, nullable=False),
    Column("mark", Text),
    Column("note", Text),
    Column("muted", Boolean, nullable=False, server_default=false()),
)
# It has each encounter's replay, under the same key. They lie apart so that a list need not read them.
CLIPS = _table(
    "clips",
    Column("first_id", String(7), primary_key=True),
    Column("second_id", String(7), primary_key=True),
    Column("clip", LargeBinary, nullable=False),
)
# It has a row for each emergency's beginning, change and end.
EVENTS = _table(
    "events",
    Column("id", String(7), primary_key=True),
    Column("kind", String(16), nullable=False),
    Column("callsign", Text),
    Column("emergency", Text),
    Column("squawk", Text),
    Column("lat", Float, nullable=False),
    Column("lon", Float, nullable=False),
    Column("text", Text, nullable=False),
)
# It has a row for each mute that an operator set, from `time`. Only `ended_time` changes later.
MUTES = _table(
    "mutes",
    Column("id", String(8), primary_key=True),
    Column("until_time", BigInteger, nullable=False),
    Column("ended_time", BigInteger),
    Column("text", Text, nullable=False),
    Column("reason", Text, nullable=False),
)
