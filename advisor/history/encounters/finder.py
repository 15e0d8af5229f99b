"""Follows each pair that comes near, or that has an alert, and gives its encounter once that is over."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from advisor.conflicts.area import AlertArea
from advisor.conflicts.settings import AlertSettings
from advisor.domain.airport import Airport
from advisor.domain.alert import LEVELS, Alert
from advisor.domain.scene import LATELY_HEARD_S, Scene
from advisor.engine.step import Step
from advisor.history.encounters.moment import Moment, Position, moment_of

# All the limits here are judgements. Two are near within this many times the conflict volume.
NEAR_VOLUMES = 2.0
# An encounter is over when the two have been apart, and without an alert, for this long.
_QUIET_S = 30
# It keeps the ticks from this long before its closest approach to its end, or at most as long after.
_AROUND_S = 120
# A position that is older than this is a guess, and gives the closest approach only if there is no other.
_OLDEST_S = 12.0

Pair = tuple[str, str]


class Separation(NamedTuple):
    """How near two aircraft came within one second."""

    time_s: int
    horizontal_m: float
    # It is NaN where either altitude is unknown.
    vertical_m: float
    # The two distances as shares of the conflict volume, taken together. Zero is a collision.
    in_volumes: float
    # The greater of the two shares, which is at most 1 inside the volume.
    greater_share: float
    # One of the two positions is no more than a guess.
    is_guess: bool
    positions: tuple[Position, Position]

    def is_closer_than(self, other: "Separation") -> bool:
        return (self.is_guess, self.in_volumes) < (other.is_guess, other.in_volumes)


@dataclass
class Encounter:
    """Once the finder has given it out, it no longer changes."""

    ids: Pair
    first_s: int
    closest: Separation
    # The last second at which the two were near, or had an alert that kept the encounter going.
    last_s: int
    came_near: bool = False
    # A mute covered the two at some time of it.
    was_muted: bool = False
    entered_s: int | None = None
    seconds_in_volume: int = 0
    # For each of its alerts: when it was raised, when its level changed, and when it was cleared.
    alerts: dict[tuple[str, str], list[Alert]] = field(default_factory=dict)
    # By id, the callsigns under which its alerts may have named each aircraft.
    callsigns: dict[str, set[str]] = field(default_factory=dict)
    # The ticks around the closest approach.
    moments: Sequence[Moment] = ()

    @property
    def said(self) -> list[Alert]:
        """All that the advisor said of the pair, in time order."""
        return sorted(
            (change for life in self.alerts.values() for change in life), key=lambda one: one.time_s
        )

    @property
    def most_urgent(self) -> Alert | None:
        return max(self.said, key=lambda alert: LEVELS.index(alert.level), default=None)

    def warning_before_s(self, time_s: int, kinds: Sequence[str] = ("airborne", "runway")) -> int | None:
        """Gives how long an alert had been on at that time, or else how long before it the last one came."""
        lives = [life for life in self.alerts.values() if life[0].kind in kinds and life[0].time_s <= time_s]
        still_on = [life for life in lives if life[-1].state != "cleared" or life[-1].time_s > time_s]
        if still_on:
            return time_s - min(life[0].time_s for life in still_on)
        return time_s - max(life[0].time_s for life in lives) if lives else None


class EncounterFinder:
    def __init__(self, airport: Airport, settings: AlertSettings) -> None:
        self._area = AlertArea(airport, settings)
        self._horizontal_m, self._vertical_m = settings.volume_m
        self._moments: deque[Moment] = deque(maxlen=2 * _AROUND_S + 1)
        # The changes so far of each alert that is on, by its id and kind.
        self._lives: dict[tuple[str, str], list[Alert]] = {}
        self._under_way: dict[Pair, Encounter] = {}
        # By id, the callsigns of the aircraft that an alert or an encounter is about.
        self._callsigns: dict[str, set[str]] = {}

    def step(self, step: Step) -> list[Encounter]:
        """Takes one tick, and gives the encounters that are over."""
        if step.is_empty and not self._under_way:
            return []
        over = []
        if self._moments and not 0 < step.time_s - self._moments[-1].time_s <= _AROUND_S:
            over = self.finish()
        moment = moment_of(step)
        self._moments.append(moment)

        for pair in self._near_pairs(step.scene, moment):
            if encounter := self._encounter_of(pair, moment):
                encounter.came_near = True
                encounter.last_s = moment.time_s
        self._follow_alerts(step, moment)
        for pair, encounter in list(self._under_way.items()):
            self._measure(encounter, moment)
            first, second = zip(pair, (one.callsign for one in encounter.closest.positions), strict=True)
            encounter.was_muted |= any(mute.covers(first, second) for mute in step.mutes)
            if moment.time_s - max(encounter.last_s, encounter.closest.time_s) >= _QUIET_S:
                over.append(self._end(pair))
        return over

    def finish(self) -> list[Encounter]:
        """Gives the encounters that are under way, as far as they have got, and forgets all traffic."""
        over = [self._end(pair) for pair in list(self._under_way)]
        self._moments.clear()
        return over

    def _near_pairs(self, scene: Scene, moment: Moment) -> Iterator[Pair]:
        """Gives the pairs in flight, in the alert area, that are well heard and near each other."""
        if len(scene.aircraft) < 2:
            return
        west_to_east = sorted(
            (moment.positions[one.id].x_m, one.id)
            for one in scene.aircraft
            if one.in_flight and one.age_s < LATELY_HEARD_S and self._area.holds(one, scene.conditions)
        )
        near_m = NEAR_VOLUMES * self._horizontal_m
        for number, (x_m, id) in enumerate(west_to_east, 1):
            own = moment.positions[id]
            for other_x_m, other_id in west_to_east[number:]:
                if other_x_m - x_m >= near_m:
                    break
                other = moment.positions[other_id]
                is_level = abs(own.height_m - other.height_m) < NEAR_VOLUMES * self._vertical_m
                if is_level and math.hypot(other_x_m - x_m, other.y_m - own.y_m) < near_m:
                    yield min(id, other_id), max(id, other_id)

    def _encounter_of(self, pair: Pair, moment: Moment) -> Encounter | None:
        """Gives the pair's encounter, and begins one if need be. That takes a position of each."""
        if pair not in self._under_way and (separation := self._separation(pair, moment)):
            self._under_way[pair] = Encounter(pair, moment.time_s, separation, last_s=moment.time_s)
        return self._under_way.get(pair)

    def _follow_alerts(self, step: Step, moment: Moment) -> None:
        for alert in step.alert_changes:
            key = alert.alert_id, alert.kind
            life = self._lives.setdefault(key, [])
            if not life or alert.state == "cleared" or alert.level != life[-1].level:
                life.append(alert)
                self._note_callsigns(alert, moment)
            if alert.state == "cleared":
                del self._lives[key]
            elif alert.state == "raised":
                self._encounter_of(alert.aircraft, moment)
        for alert in step.alerts:
            key = alert.alert_id, alert.kind
            encounter = self._under_way.get(alert.aircraft)
            if encounter and key in self._lives:
                encounter.alerts[key] = self._lives[key]
                # An intent may last from one circuit to the next, and must not join two passes into one.
                if alert.kind != "intent" or not encounter.came_near:
                    encounter.last_s = moment.time_s

    def _note_callsigns(self, alert: Alert, moment: Moment) -> None:
        for id in alert.aircraft:
            position = moment.positions.get(id)
            if position and position.callsign:
                self._callsigns.setdefault(id, set()).add(position.callsign)

    def _measure(self, encounter: Encounter, moment: Moment) -> None:
        separation = self._separation(encounter.ids, moment)
        if separation and separation.is_closer_than(encounter.closest):
            encounter.closest = separation
        if separation and not separation.is_guess and separation.greater_share <= 1:
            encounter.seconds_in_volume += 1
            encounter.entered_s = encounter.entered_s or moment.time_s
        # A formation may go on for long after its closest approach, whose ticks would by then be forgotten.
        is_due = moment.time_s - encounter.closest.time_s >= _AROUND_S
        if is_due and not _has_its_moments(encounter):
            encounter.moments = tuple(self._moments)

    def _end(self, pair: Pair) -> Encounter:
        encounter = self._under_way.pop(pair)
        if not _has_its_moments(encounter):
            encounter.moments = tuple(self._moments)
        first_s = encounter.closest.time_s - _AROUND_S
        encounter.moments = [moment for moment in encounter.moments if moment.time_s >= first_s]
        encounter.alerts = {key: life.copy() for key, life in encounter.alerts.items()}
        encounter.callsigns = {id: self._callsigns.get(id, set()).copy() for id in pair}
        if not (self._under_way or self._lives):
            self._callsigns.clear()
        return encounter

    def _separation(self, pair: Pair, moment: Moment) -> Separation | None:
        first = moment.positions.get(pair[0])
        second = moment.positions.get(pair[1])
        if first is None or second is None:
            return None
        # Two that meet head on close by 100 m from one tick to the next, so the nearest point lies between.
        apart_m = complex(first.x_m - second.x_m, first.y_m - second.y_m)
        relative_mps = complex(first.vx_mps - second.vx_mps, first.vy_mps - second.vy_mps)
        nearest_s = -(apart_m / relative_mps).real if relative_mps else 0.0
        horizontal_m = abs(apart_m + min(max(nearest_s, -0.5), 0.5) * relative_mps)
        vertical_m = abs(first.height_m - second.height_m)
        horizontal_share = horizontal_m / self._horizontal_m
        # An unknown altitude may be any, and counts as at the volume's edge.
        vertical_share = 1.0 if math.isnan(vertical_m) else vertical_m / self._vertical_m
        return Separation(
            time_s=moment.time_s,
            horizontal_m=horizontal_m,
            vertical_m=vertical_m,
            in_volumes=math.hypot(horizontal_share, vertical_share),
            greater_share=max(horizontal_share, vertical_share),
            is_guess=_is_guess(first) or _is_guess(second),
            positions=(first, second),
        )


def _has_its_moments(encounter: Encounter) -> bool:
    """Says whether its ticks are those of its present closest approach, and not of an earlier one."""
    return bool(encounter.moments) and encounter.moments[-1].time_s >= encounter.closest.time_s + _AROUND_S


def _is_guess(position: Position) -> bool:
    """Receivers lose aircraft as they touch down. Coasted on, such a track fails to slow down."""
    is_lost_on_landing = position.over_runway and position.leg != "ground" and position.age_s > LATELY_HEARD_S
    return is_lost_on_landing or position.age_s > _OLDEST_S
