"""Reports in, a causal scene out."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from advisor.domain.airport import Airport
from advisor.domain.messages import Report
from advisor.domain.motion import estimate_motion
from advisor.domain.scene import FLYING_SPEED_MPS, Aircraft, Conditions, Scene
from advisor.domain.units import Floats
from advisor.surveillance.field import FieldObserver
from advisor.surveillance.legs import GROUND, LEGS, NO_END, classify
from advisor.surveillance.logbook import MEMORY_S, Logbook
from advisor.surveillance.shadows import find_shadows
from advisor.surveillance.track import Fix, Track

DEFAULT_RANGE_M = 50_000.0
COAST_S = 20
# Aircraft on the ground are heard less often, and do not get far.
GROUND_COAST_S = 35
MAX_TRACKS = 1000
_FRESH_S = 3
_CLIMBING_MPS = 1.0
# A binary fraction is exact at any date, so ages do not depend on what a clock counts from.
_STAMPS_PER_S = 1024
# As far as the training data reaches, so that time in the logbook means the same here as there.
_LOGGED_RANGE_M = 6000.0


class Tracker:
    def __init__(self, airport: Airport, drops: Counter[str], range_m: float = DEFAULT_RANGE_M) -> None:
        self._airport = airport
        self._drops = drops
        self._range_m = range_m
        self._tracks: dict[str, Track] = {}
        # These outlive tracks, which end whenever a landing hides the aircraft from the receiver.
        self._logbooks: dict[str, Logbook] = {}
        self.field = FieldObserver(airport)

    def step(self, time_s: int, reports: Sequence[Report]) -> Scene:
        if reports:
            self._add(time_s, reports)
        self._tracks = {
            id: track
            for id, track in sorted(self._tracks.items())
            if time_s - track.last.time_s <= (GROUND_COAST_S if track.on_ground else COAST_S)
        }
        self._logbooks = {id: book for id, book in self._logbooks.items() if time_s - book.last_s < MEMORY_S}
        aircraft = self._describe(time_s) if self._tracks else ()
        return Scene(time_s, aircraft, self.field.conditions(time_s))

    def _add(self, time_s: int, reports: Sequence[Report]) -> None:
        positions = self._airport.to_frame([r.lat for r in reports], [r.lon for r in reports])
        for report, (x, y) in zip(reports, positions.tolist(), strict=True):
            if report.time_s > time_s:
                raise ValueError(f"a report stamped {report.time_s} was given to the tick at {time_s}")
            alt = math.nan if report.pressure_alt_m is None else report.pressure_alt_m
            stamp_s = math.ceil(report.time_s * _STAMPS_PER_S) / _STAMPS_PER_S
            fix = Fix(stamp_s, x, y, alt, report.on_ground)
            track = self._tracks.get(report.id) or self._under_other_address_type(report.id, fix)
            if math.hypot(x, y) > self._range_m:
                self._drops["out_of_range"] += 1
            elif track is None and len(self._tracks) >= MAX_TRACKS:
                self._drops["too_many_aircraft"] += 1
            elif track is None:
                track = self._tracks[report.id] = Track(fix)
            elif not track.add(fix):
                self._drops["impossible_jump"] += 1
            if track and report.callsign:
                track.callsign = report.callsign

    def _under_other_address_type(self, id: str, fix: Fix) -> Track | None:
        """Ground stations send one address now as an ICAO one and now not."""
        track = self._tracks.get(id[1:] if id.startswith("~") else f"~{id}")
        return track if track and track.could_reach(fix) else None

    def _describe(self, time_s: int) -> tuple[Aircraft, ...]:
        tracks = self._tracks.values()
        windows = np.stack([track.window(time_s) for track in tracks])
        motion = estimate_motion(windows)
        on_ground = self.field.observe(
            time_s,
            motion,
            flagged=np.array([track.last.on_ground for track in tracks]),
            confirmed=np.array([track.confirmed for track in tracks]),
        )
        self.field.wind.observe(time_s, windows, motion)
        conditions = self.field.conditions(time_s)
        shadows = find_shadows(self._tracks, windows, motion)
        legs, ends = classify(motion.position_m, motion.velocity_mps, self._airport, conditions)
        legs[on_ground], ends[on_ground] = GROUND, NO_END
        aircraft, speed_mps = [], motion.speed_mps
        for i, (id, track) in enumerate(self._tracks.items()):
            position, velocity = motion.position_m[i], motion.velocity_mps[i]
            track.on_ground = bool(on_ground[i])
            flying = track.confirmed and speed_mps[i] > FLYING_SPEED_MPS
            track.has_flown = not track.on_ground and bool(track.has_flown or flying)
            track.velocity_mps = (velocity[0], velocity[1]) if track.confirmed else None
            logbook = self._logbooks.get(id) or Logbook(time_s)
            if track.confirmed and motion.age_s[i] < _FRESH_S and math.hypot(*position[:2]) < _LOGGED_RANGE_M:
                self._logbooks[id] = logbook
                logbook.note(time_s, position, velocity)
            measured = conditions.field_alt_observed and motion.age_s[i] < _FRESH_S
            height_m = position[2] - conditions.field_alt_m if measured else math.nan
            leg, end = track.legs.update(time_s, legs[i], ends[i], height_m)
            if i in shadows:
                continue
            aircraft.append(
                Aircraft(
                    id=id,
                    callsign=track.callsign,
                    window=windows[i],
                    precedent_m=logbook.precedent(time_s, position, velocity),
                    followed_s=time_s - logbook.first_s,
                    position_m=position,
                    velocity_mps=velocity,
                    turn_radps=float(motion.turn_radps[i]),
                    age_s=float(motion.age_s[i]),
                    confirmed=track.confirmed,
                    has_flown=track.has_flown,
                    leg=LEGS[leg],
                    runway=None if end == NO_END else self._airport.ends[end].name,
                    end=None if end == NO_END else int(end),
                    over_runway=self._over_runway(position, velocity, motion.age_s[i], track, conditions),
                )
            )
        return tuple(aircraft)

    def _over_runway(
        self, position_m: Floats, velocity_mps: Floats, age_s: float, track: Track, conditions: Conditions
    ) -> bool:
        # One that went quiet as it landed has not run off the far end.
        if age_s > _FRESH_S and velocity_mps[2] < _CLIMBING_MPS:
            heard_at_m = position_m - velocity_mps * age_s
            position_m = heard_at_m if self._on_a_runway(heard_at_m) else position_m
        low = track.on_ground or position_m[2] < conditions.threshold_ceiling_m
        return bool(low) and self._on_a_runway(position_m)

    def _on_a_runway(self, position_m: Floats) -> bool:
        return any(runway.holds(position_m) for runway in self._airport.runways)
