"""A warning about one pair of aircraft, from when it is raised until it is cleared."""

from typing import Literal, NamedTuple, get_args

from advisor.domain.units import Floats

# `intent` is early and quiet, `airborne` calls for action now, and `runway` is a clash over one runway.
AlertKind = Literal["intent", "airborne", "runway"]
# These are in rising order of urgency.
AlertLevel = Literal["advisory", "caution", "warning"]
LEVELS: tuple[AlertLevel, ...] = get_args(AlertLevel)
AlertState = Literal["raised", "updated", "cleared"]
# The conflict went away; the two joined up; one is no longer heard; the engine stopped or began anew; or
# the two were muted.
ClearReason = Literal["resolved", "formation", "track_lost", "stopped", "muted"]


class Approach(NamedTuple):
    """Where and when two aircraft are closest. Heights are NaN where unknown."""

    # In Unix seconds.
    time_s: int
    # Half way between the two, in the airport's frame.
    position_m: Floats
    horizontal_m: float
    vertical_m: float


class Alert(NamedTuple):
    """One alert as it stands at the tick `time_s`. Its id, kind and aircraft never change."""

    alert_id: str
    time_s: int
    state: AlertState
    kind: AlertKind
    level: AlertLevel
    # The two ids, in alphabetical order.
    aircraft: tuple[str, str]
    probability: float
    time_to_conflict_s: int
    # A listener that has heard no more of the alert by this Unix time should drop it.
    expires_s: int
    text: str
    closest: Approach
    # The age of the older of the two positions that it rests on.
    data_age_s: float
    # Only a cleared alert has a reason.
    reason: ClearReason | None = None
    # It was made up by `advisor test-alert`. The engine gives none.
    is_test: bool = False
