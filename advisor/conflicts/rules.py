"""Which conflicts call for an alert, which keep one alive, and how urgent it is."""

from advisor.conflicts.conflict import Conflict
from advisor.conflicts.detection import FAINT, UNKNOWN_ALTITUDE_CHANCE
from advisor.conflicts.settings import AlertSettings
from advisor.domain.advisory import AlertLevel
from advisor.domain.scene import Aircraft

# A near pass raises an alert only if a conflict proper is at least this likely.
_POSSIBLE = 0.05
# Intent and runway alerts stay while their probability is above this share of the threshold.
_KEEP_SHARE = 0.3
# An airborne alert outlasts a conflict that is only put off.
_STILL_AHEAD = 0.1
_RUNWAY_WARNING_S = 12
# Receivers lose aircraft as they touch down. Coasted on, such a track fails to slow down.
_LOST_S = 5.0


def calls_for_alert(conflict: Conflict, settings: AlertSettings) -> bool:
    if conflict.kind == "runway":
        return conflict.probability >= settings.runway_probability
    if conflict.station == "formation" or any(map(_lost_landing, conflict.aircraft)):
        return False
    if conflict.kind == "intent":
        return not conflict.station and conflict.probability >= settings.intent_probability
    near_pass = conflict.near_pass >= settings.near_pass_probability and conflict.probability >= _POSSIBLE
    return (
        conflict.colliding
        or conflict.probability >= settings.airborne_probability * _discount(conflict)
        or ((near_pass or conflict.converging) and not conflict.station)
    )


def keeps_alert(conflict: Conflict, settings: AlertSettings) -> bool:
    if conflict.station == "formation":
        return False
    if conflict.kind == "airborne":
        return conflict.probability >= FAINT or conflict.eventually >= _STILL_AHEAD
    threshold = settings.runway_probability if conflict.kind == "runway" else settings.intent_probability
    return conflict.probability >= _KEEP_SHARE * threshold


def level_of(conflict: Conflict, settings: AlertSettings) -> AlertLevel:
    if conflict.kind == "intent":
        return "advisory"
    if conflict.colliding and _discount(conflict) == 1:
        return "warning"
    within_s = _RUNWAY_WARNING_S if conflict.kind == "runway" else settings.warning_time_s
    urgent = conflict.time_s <= within_s and conflict.probability >= settings.warning_probability
    return "warning" if urgent else "caution"


def _discount(conflict: Conflict) -> float:
    """An unknown altitude halves the probability, and must not put the threshold out of reach."""
    return 1.0 if all(aircraft.has_altitude for aircraft in conflict.aircraft) else UNKNOWN_ALTITUDE_CHANCE


def _lost_landing(aircraft: Aircraft) -> bool:
    return aircraft.age_s > _LOST_S and aircraft.over_runway
