"""How likely each pair of aircraft is to conflict, from all pairs of their candidates. Keeps no state."""

import math
from collections.abc import Sequence

import numpy as np

from advisor.conflicts.calibration import calibrated
from advisor.conflicts.conflict import Conflict, Course
from advisor.conflicts.geometry import Meetings, meetings
from advisor.conflicts.physics import straight_line_conflicts
from advisor.conflicts.settings import AlertSettings
from advisor.conflicts.station import station_of
from advisor.domain.advisory import AlertKind
from advisor.domain.forecast import HORIZON_S, STEP_S, Forecast, stack_paths
from advisor.domain.motion import reports_in
from advisor.domain.scene import FLYING_SPEED_MPS, Aircraft, Conditions, Scene
from advisor.domain.units import Bools, Floats, Ints

# A slow aircraft this high is hovering, not taxiing. Even a hover drifts; a frozen position does not.
_HOVER_HEIGHT_M, _FROZEN_MPS = 120.0, 0.3
# One that flew to where it is, away from the field, needs only this height.
_LOW_HOVER_M = 30.0
# One wild position can lift a taxiing aircraft's speed, but not this far.
_SURELY_MPS = 40.0
# A target without an altitude is taken to be light traffic, which may be anywhere below this height.
_UNKNOWN_CEILING_M = 1500.0
UNKNOWN_ALTITUDE_CHANCE = 0.5
# How often straight lines were right on the validation days, where the model expected less.
_COLLISION_CHANCE = 0.15
# Twenty candidates leave gaps between them, which a wider volume bridges. By default it stays under the
# 500 ft by which pilots pass over each other on purpose.
_NEAR_PASS_SCALES, _NEAR_PASS_HORIZON_S = (1.5, 1.1), 32
# Candidates with less than this share of an average one's weight are left out.
_NEGLIGIBLE = 0.1
# Pairs less likely than this to conflict are not reported.
FAINT = 0.02


def in_flight(aircraft: Aircraft, conditions: Conditions) -> bool:
    """By speed, not by flag: a fast roll along the runway counts, and a flickering flag changes nothing."""
    if aircraft.speed_mps > FLYING_SPEED_MPS:
        return aircraft.confirmed and (aircraft.speed_mps > _SURELY_MPS or _keeps_moving(aircraft.window))
    lowest_m = conditions.field_alt_m + _LOW_HOVER_M if aircraft.has_flown else _hover_alt_m(conditions)
    hovering = aircraft.speed_mps > _FROZEN_MPS and aircraft.position_m[2] > lowest_m
    return aircraft.confirmed and hovering and not aircraft.on_ground


def _keeps_moving(window: Floats) -> bool:
    """Judged on two spans that share no report."""
    last = reports_in(window)[:5, :3]
    spans = last[:2] - last[-2:]
    return bool((np.hypot(spans[:, 1], spans[:, 2]) > -0.7 * FLYING_SPEED_MPS * spans[:, 0]).all())


def find_conflicts(scene: Scene, forecasts: Sequence[Forecast], settings: AlertSettings) -> list[Conflict]:
    """An `airborne` and an `intent` conflict for each pair that may come within the volume."""
    flying = [
        (a, f) for a, f in zip(scene.aircraft, forecasts, strict=True) if in_flight(a, scene.conditions)
    ]
    if len(flying) < 2:
        return []
    aircraft, volume_m = [a for a, _ in flying], settings.volume_m
    collisions, converging = straight_line_conflicts(aircraft, *volume_m)
    fans = _Fans(flying, scene.conditions, volume_m)
    soon, later = fans.risks("airborne", settings.airborne_horizon_s), fans.risks("intent", HORIZON_S)
    near_pass, conflicts = fans.near_passes(list(soon)), []
    for pair in sorted(collisions.keys() | converging.keys() | later.keys()):
        a, b = both = aircraft[pair // len(aircraft)], aircraft[pair % len(aircraft)]
        if not (chance := _altitude_chance(a, b, scene.conditions)):
            continue
        station = station_of(a, b, *volume_m)
        if pair in collisions or pair in converging:
            line = Course(
                a.line_m(), b.line_m(), collisions[pair] if pair in collisions else converging[pair]
            )
            for risks in (soon, later):
                probability, time_s, _ = risks.get(pair, (0.0, math.inf, line))
                risks[pair] = max(probability, _COLLISION_CHANCE), min(time_s, line.begins_s), line
        eventually, time_s, course = later[pair]
        intent = Conflict("intent", both, chance * eventually, time_s, course, station=station)
        probability, time_s, course = soon.get(pair, (0.0, time_s, course))
        signs = intent.probability, chance * near_pass[pair], pair in collisions, pair in converging, station
        conflicts += [Conflict("airborne", both, chance * probability, time_s, course, *signs), intent]
    return conflicts


class _Fans:
    """All candidates in one table. A pair of aircraft i < j has the number i * count + j."""

    def __init__(
        self,
        flying: Sequence[tuple[Aircraft, Forecast]],
        conditions: Conditions,
        volume_m: tuple[float, float],
    ) -> None:
        forecasts, hovering = (
            [f for _, f in flying],
            np.array([a.speed_mps <= FLYING_SPEED_MPS for a, _ in flying]),
        )
        weight = np.concatenate([f.conflict_weights for f in forecasts])
        self._count, self._volume_m = len(forecasts), volume_m
        paths_m, owner = stack_paths(forecasts)
        kept = weight >= _NEGLIGIBLE / np.bincount(owner)[owner]
        self._paths_m, self._owner, self._weight = paths_m[kept], owner[kept], weight[kept]
        self._learned = np.array([f.unaware is not None for f in forecasts])
        self._calibration = next((f.calibration for f in forecasts if f.calibration), None)
        self._aloft = _segments_in_flight(self._paths_m, conditions) | hovering[self._owner, None]
        self._met = meetings(self._paths_m, self._owner, *volume_m, self._aloft)

    def risks(self, kind: AlertKind, until_s: float) -> dict[int, tuple[float, float, Course]]:
        """By pair: the probability of a conflict by then, its median time, and its likeliest course."""
        met, pair, weight = self._weigh(self._met, until_s)
        if not len(pair):
            return {}
        total = np.bincount(pair, weight, self._count**2).astype(float)
        pairs, counted = np.flatnonzero(total >= FAINT), total[pair] >= FAINT
        row, weight = (np.cumsum(total >= FAINT) - 1)[pair[counted]], weight[counted]
        cell = row * (HORIZON_S + 1) + met.time_s[counted].round().astype(int)
        by_second = np.bincount(cell, weight, len(pairs) * (HORIZON_S + 1)).reshape(len(pairs), HORIZON_S + 1)
        median_s = (by_second.cumsum(axis=1) < total[pairs, None] / 2).sum(axis=1)
        heaviest, likeliest = np.zeros(len(pairs)), np.zeros(len(pairs), int)
        np.maximum.at(heaviest, row, weight)
        best = weight == heaviest[row]
        likeliest[row[best]] = np.flatnonzero(counted)[best]
        learned = self._learned[pairs // self._count] | self._learned[pairs % self._count]
        probability = np.where(
            learned, calibrated(kind, total[pairs], self._calibration), total[pairs].clip(max=1)
        )
        first, second, begins_s = met.first[likeliest], met.second[likeliest], met.time_s[likeliest]
        courses = map(Course, self._paths_m[first], self._paths_m[second], begins_s.tolist())
        risks = zip(probability.tolist(), median_s.tolist(), courses, strict=True)
        return dict(zip(pairs.tolist(), risks, strict=True))

    def near_passes(self, pairs: Sequence[int]) -> Floats:
        """By pair; good for the given ones, which are few."""
        if not pairs:
            return np.zeros(self._count**2)
        rows = np.flatnonzero(np.isin(self._owner, np.divmod(pairs, self._count)))
        steps = math.ceil(_NEAR_PASS_HORIZON_S / STEP_S)
        horizontal_m, vertical_m = np.multiply(_NEAR_PASS_SCALES, self._volume_m).tolist()
        first, second, time_s = meetings(
            self._paths_m[rows, : steps + 1],
            self._owner[rows],
            horizontal_m,
            vertical_m,
            self._aloft[rows, :steps],
        )
        _, pair, weight = self._weigh(Meetings(rows[first], rows[second], time_s), _NEAR_PASS_HORIZON_S)
        return np.bincount(pair, weight, self._count**2).astype(float)

    def _weigh(self, met: Meetings, until_s: float) -> tuple[Meetings, Ints, Floats]:
        if until_s < HORIZON_S:
            in_time = np.flatnonzero(met.time_s <= until_s)
            met = Meetings._make(column[in_time] for column in met)
        pair = self._owner[met.first] * self._count + self._owner[met.second]
        return met, pair, self._weight[met.first] * self._weight[met.second]


def _segments_in_flight(paths_m: Floats, conditions: Conditions) -> Bools:
    step_m = np.diff(paths_m, axis=1)
    fast = np.hypot(step_m[..., 0], step_m[..., 1]) > FLYING_SPEED_MPS * STEP_S
    return fast | (paths_m[:, 1:, 2] > _hover_alt_m(conditions))


def _hover_alt_m(conditions: Conditions) -> float:
    return conditions.field_alt_m + _HOVER_HEIGHT_M * (1 if conditions.field_alt_observed else 2)


def _altitude_chance(a: Aircraft, b: Aircraft, conditions: Conditions) -> float:
    if a.has_altitude and b.has_altitude:
        return 1.0
    too_high = any(one.position_m[2] - conditions.field_alt_m > _UNKNOWN_CEILING_M for one in (a, b))
    return 0.0 if too_high else UNKNOWN_ALTITUDE_CHANCE
