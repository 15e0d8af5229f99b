"""The risk network's examples: pairs of real flights that are shifted in time, and what then came of them.

Two sightings of different times make a pair in which neither pilot has reacted to the other. So a few hours
of flight, forecast once, give millions of them. All the shares and sizes here are judgements.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from advisor.conflicts.candidates import counted_segments, stack_candidates
from advisor.conflicts.geometry import Fans
from advisor.conflicts.pair_features import Tracks, describe_pairs, describe_tracks
from advisor.conflicts.pair_meetings import find_meetings
from advisor.conflicts.risk_network import HAZARD_TIMES_S, RiskInputs
from advisor.conflicts.settings import AlertSettings
from advisor.domain.compiled import compiled
from advisor.domain.forecast import HORIZON_S, Forecast
from advisor.domain.scene import HOVER_HEIGHT_M, Aircraft, Scene
from advisor.domain.units import Bools, Floats, Ints
from advisor.forecast.forecaster import Forecaster, forecast_scenes
from advisor.forecast.kinematic import straight_line
from advisor.lab.datasets.episode import Episode, Flight
from advisor.lab.forecasts.batching import in_batches
from advisor.surveillance.observer import Observer

# This share of the sightings has only a straight line, as beyond the model's airspace.
_LINE_SHARE = 0.1
# Young tracks are rare and much less sure, so the tracker is restarted with this chance at each tick.
_RESTART_CHANCE = 1 / 200
# This share of the pairs is judged in another volume, which is larger or smaller by up to this factor.
_OTHER_VOLUME_SHARE = 0.2
_MOST_VOLUME_SCALE = 2.5
# Pairs are drawn this many at a time. Those that straight lines leave far apart teach little, so only some
# are kept, and count for the others too.
_DRAWN_AT_ONCE = 50_000
_AHEAD_S = 20
_NEAR_VOLUMES = 3.0
_LEAST_KEPT_SHARE = 0.03
# One aircraft may meet itself, on a circuit at least this much later.
_ANOTHER_CIRCUIT_S = 200
# Flights that are shifted apart never keep station, as pilots who follow each other do. So this share of the
# sightings is copied to a place within these limits, and flies beside its own flight of a few seconds away.
_WINGMAN_SHARE = 0.2
_WINGMAN_LEVEL_M = (400.0, 1100.0)
_WINGMAN_HEIGHT_M = 70.0
_WINGMAN_WITHIN_S = 5
# Away from the pattern, flights seldom come near each other. So this share of the sightings is copied, each
# to be bound for about one place. Some of those are paired for each lot of real pairs.
_GATHERED_SHARE = 0.4
_GATHERED_SPREADS_M = (550.0, 550.0, 100.0)
_GATHERED_AT_ONCE = 1200
# A pair with a copy in it counts as this many real ones.
_MOVED_IMPORTANCE = 3.0
# An aircraft that falls silent below this height has landed. Higher up, what followed is unknown.
_LANDED_BELOW_M = 130.0

# The columns of a table of truth, after x, y and altitude.
_IN_FLIGHT = 3
_KNOWN = 4


class ShiftedPairs(NamedTuple):
    inputs: RiskInputs
    # (N, hazards): whether the conflict begins at each time, and whether that was still open and is known.
    begins: Bools
    at_risk: Bools
    # For how many drawn pairs each stands.
    importance: NDArray[np.float32]


class _Sighting(NamedTuple):
    aircraft: Aircraft
    forecast: Forecast
    field_alt_m: float
    # Its row among the truths.
    now: int
    # How far it is from where it really flew.
    moved_m: Floats


class Sightings:
    """The aircraft in flight at one airport, with their forecasts and what they really flew."""

    def __init__(
        self,
        recordings: Iterable[Iterable[Episode]],
        forecaster: Forecaster,
        every_s: int,
        rng: np.random.Generator,
    ) -> None:
        self._rng = rng
        self._truths: list[Floats] = []
        self._truth_rows = 0
        self._sightings: list[_Sighting] = []
        for episodes in recordings:
            observer = None
            for episode in episodes:
                observer = observer or Observer(episode.airport)
                self._sightings += self._follow(episode, observer, forecaster, every_s)

    def __len__(self) -> int:
        return len(self._sightings)

    def pairs(self, draws: int, settings: AlertSettings) -> Iterator[ShiftedPairs]:
        """Draws about so many pairs, and gives in parts those that the risk model would be asked about."""
        if len(self) < 2:
            return
        wingmen = [self._as_wingman(one) for one in self._some(_WINGMAN_SHARE)]
        gathered = [self._gathered(one) for one in self._some(_GATHERED_SHARE)]
        table = _Table([*self._sightings, *wingmen, *gathered], np.concatenate(self._truths), settings)
        real, wingman_rows, gathered_rows = np.split(
            np.arange(len(table.now)), np.cumsum([len(self), len(wingmen)])
        )
        yield table.examples(
            _with_leaders(table.now, real, wingman_rows), settings.volume_m, _moved_importance
        )

        for _ in range(1 + draws // _DRAWN_AT_ONCE):
            volume_m = self._draw_volume_m(settings)
            importance = partial(_importance, table.tracks, volume_m)
            pairs = self._draw_pairs(table, real, _DRAWN_AT_ONCE)
            yield table.examples(
                pairs[self._rng.random(len(pairs)) * importance(pairs) < 1], volume_m, importance
            )
            if len(gathered_rows):
                pairs = self._draw_pairs(table, gathered_rows, _GATHERED_AT_ONCE)
                yield table.examples(pairs, volume_m, _moved_importance)

    def _some(self, share: float) -> list[_Sighting]:
        return list(compress(self._sightings, self._rng.random(len(self)) < share))

    def _as_wingman(self, sighting: _Sighting) -> _Sighting:
        level_m = self._rng.uniform(*_WINGMAN_LEVEL_M) * np.exp(2j * np.pi * self._rng.random())
        rise_m = self._rng.uniform(-1, 1) * _WINGMAN_HEIGHT_M
        return _moved(sighting, np.array([level_m.real, level_m.imag, rise_m]))

    def _gathered(self, sighting: _Sighting) -> _Sighting:
        aircraft = sighting.aircraft
        ahead_m = aircraft.position_m + self._rng.uniform(0, 2 * _AHEAD_S) * aircraft.velocity_mps
        return _moved(sighting, self._rng.normal(0, _GATHERED_SPREADS_M) - ahead_m)

    def _follow(
        self, episode: Episode, observer: Observer, forecaster: Forecaster, every_s: int
    ) -> Iterator[_Sighting]:
        flights = {flight.id: flight for flight in episode.flights}
        first_rows = {}
        for flight in episode.flights:
            first_rows[flight.id] = self._truth_rows
            self._truths.append(_truth_of(flight, episode.airport.elevation_m))
            self._truth_rows += len(self._truths[-1])

        def is_wanted(aircraft: Aircraft, scene: Scene) -> bool:
            flight = flights.get(aircraft.id)
            is_on_record = flight is not None and 0 <= scene.time_s - flight.start_s < len(flight.recorded_m)
            return is_on_record and aircraft.in_flight and aircraft.has_altitude

        ticks = (replace(tick, fresh=self._rng.random() < _RESTART_CHANCE) for tick in episode.ticks())
        scenes = (scene for scene in map(observer.observe, ticks) if scene.time_s % every_s == 0)
        for batch in in_batches(
            scene for scene in scenes if any(is_wanted(one, scene) for one in scene.aircraft)
        ):
            for scene, forecasts in zip(batch, forecast_scenes(forecaster, batch), strict=True):
                for aircraft, forecast in zip(scene.aircraft, forecasts, strict=True):
                    if is_wanted(aircraft, scene):
                        is_line = self._rng.random() < _LINE_SHARE
                        yield _Sighting(
                            aircraft,
                            forecast=straight_line(aircraft, scene.conditions) if is_line else forecast,
                            field_alt_m=scene.conditions.field_alt_m,
                            now=first_rows[aircraft.id] + scene.time_s - flights[aircraft.id].start_s,
                            moved_m=np.zeros(3),
                        )

    def _draw_volume_m(self, settings: AlertSettings) -> tuple[float, float]:
        if self._rng.random() >= _OTHER_VOLUME_SHARE:
            return settings.volume_m
        horizontal_m, vertical_m = settings.volume_m * _MOST_VOLUME_SCALE ** self._rng.uniform(-1, 1, 2)
        return float(horizontal_m), float(vertical_m)

    def _draw_pairs(self, table: "_Table", rows: Ints, count: int) -> Ints:
        """Draws among some rows of the table. If the first is a straight line, so is the second."""
        pairs = self._rng.choice(rows, (count, 2))
        lines = rows[table.fans.counts[rows] == 1]
        first_is_line = table.fans.counts[pairs[:, 0]] == 1
        pairs[first_is_line, 1] = self._rng.choice(lines, first_is_line.sum())
        return pairs[np.abs(table.now[pairs[:, 0]] - table.now[pairs[:, 1]]) >= _ANOTHER_CIRCUIT_S]


class _Table:
    """Sightings in the form that the risk model's features take. A pair names two by their numbers."""

    def __init__(self, sightings: Sequence[_Sighting], truth: Floats, settings: AlertSettings) -> None:
        aircraft, forecasts, field_alts_m, now, moved_m = zip(*sightings, strict=True)
        candidates = stack_candidates(forecasts)
        self.fans = Fans(candidates, counted_segments(aircraft, np.array(field_alts_m), candidates))
        self.tracks = describe_tracks(aircraft, forecasts, np.array(field_alts_m), candidates)
        self.now = np.array(now)
        self._moved_m = np.array(moved_m)
        self._truth = truth
        self._airborne_horizon_s = settings.airborne_horizon_s

    def examples(
        self, pairs: Ints, volume_m: tuple[float, float], importance: Callable[[Ints], Floats]
    ) -> ShiftedPairs:
        met = find_meetings(self.fans, pairs, volume_m, self._airborne_horizon_s)
        begins = np.zeros((len(met.pairs), len(HAZARD_TIMES_S)), bool)
        at_risk = np.zeros_like(begins)
        moved_apart_m = self._moved_m[met.pairs[:, 0]] - self._moved_m[met.pairs[:, 1]]
        _fill_outcomes(
            self._truth, self.now[met.pairs], moved_apart_m, *volume_m, HAZARD_TIMES_S, begins, at_risk
        )
        return ShiftedPairs(
            inputs=RiskInputs(met.features, *describe_pairs(self.tracks, met.pairs, volume_m)),
            begins=begins,
            at_risk=at_risk,
            importance=importance(met.pairs).astype(np.float32),
        )


def _moved(sighting: _Sighting, moved_m: Floats) -> _Sighting:
    """Gives a copy at another place. The field moves up or down with it."""
    aircraft = sighting.aircraft
    window = aircraft.window + np.r_[0, moved_m]
    return sighting._replace(
        aircraft=replace(aircraft, position_m=aircraft.position_m + moved_m, window=window),
        forecast=replace(sighting.forecast, paths_m=sighting.forecast.paths_m + moved_m),
        field_alt_m=sighting.field_alt_m + moved_m[2],
        moved_m=moved_m,
    )


def _with_leaders(now: Ints, real: Ints, wingmen: Ints) -> Ints:
    """Pairs each wingman with the real sightings of its flight at nearby seconds."""
    by_second = np.full(now.max() + _WINGMAN_WITHIN_S + 1, -1)
    by_second[now[real]] = real
    # Another second has other errors of position, as another aircraft would.
    delays_s = np.r_[-_WINGMAN_WITHIN_S:0, 1 : _WINGMAN_WITHIN_S + 1]
    leaders = by_second[now[wingmen, None] + delays_s].ravel()
    return np.column_stack([wingmen.repeat(len(delays_s)), leaders])[leaders >= 0]


def _moved_importance(pairs: Ints) -> Floats:
    return np.full(len(pairs), _MOVED_IMPORTANCE)


def joined(parts: Sequence[ShiftedPairs]) -> ShiftedPairs:
    inputs, *rest = zip(*parts, strict=True)
    return ShiftedPairs(
        RiskInputs._make(map(np.concatenate, zip(*inputs, strict=True))), *map(np.concatenate, rest)
    )


def _importance(tracks: Tracks, volume_m: tuple[float, float], pairs: Ints) -> Floats:
    """Gives for how many drawn pairs each of these stands, if it is kept."""
    horizontal_m, vertical_m = volume_m
    ahead_m = tracks.positions_m + _AHEAD_S * tracks.velocities_mps
    apart = (ahead_m[pairs[:, 0]] - ahead_m[pairs[:, 1]]) / (horizontal_m, horizontal_m, vertical_m)
    volumes = np.linalg.norm(apart, axis=1).clip(min=_NEAR_VOLUMES)
    return ((volumes / _NEAR_VOLUMES) ** 3).clip(max=1 / _LEAST_KEPT_SHARE)


def _truth_of(flight: Flight, elevation_m: float) -> Floats:
    """Gives a row for each second of the record, and enough after them for any future."""
    recorded = slice(len(flight.recorded_m))
    truth = np.zeros((recorded.stop + HORIZON_S, _KNOWN + 1))
    truth[recorded, :3] = flight.flown[recorded, :3]
    truth[recorded, _KNOWN] = flight.heard
    height_m = truth[flight.last_heard(len(truth)), 2] - elevation_m
    is_hovering = height_m[recorded] > 2 * HOVER_HEIGHT_M
    truth[recorded, _IN_FLIGHT] = flight.heard & (flight.airborne | is_hovering)
    truth[height_m < _LANDED_BELOW_M, _KNOWN] = True
    return truth


@compiled
def _fill_outcomes(
    truth: Floats,
    now: Ints,
    moved_apart_m: Floats,
    horizontal_m: float,
    vertical_m: float,
    times_s: Ints,
    begins: Bools,
    at_risk: Bools,
) -> None:
    """Follows each pair by the second, until it is in conflict or one of its flights is unknown."""
    for pair in range(len(now)):
        hazard = 0
        for ahead_s in range(times_s[-1] + 1):
            first = truth[now[pair, 0] + ahead_s]
            second = truth[now[pair, 1] + ahead_s]
            if not (first[_KNOWN] and second[_KNOWN]):
                break
            x = first[0] - second[0] + moved_apart_m[pair, 0]
            y = first[1] - second[1] + moved_apart_m[pair, 1]
            is_near = x * x + y * y <= horizontal_m**2
            is_level = abs(first[2] - second[2] + moved_apart_m[pair, 2]) <= vertical_m
            if first[_IN_FLIGHT] and second[_IN_FLIGHT] and is_near and is_level:
                begins[pair, hazard] = True
                at_risk[pair, hazard] = True
                break
            if ahead_s == times_s[hazard]:
                at_risk[pair, hazard] = True
                hazard += 1
