"""Stated conflict probabilities against outcomes, among shifted flights that were not chosen for meeting."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from advisor.conflicts.conflict import Conflict
from advisor.conflicts.detection import find_conflicts
from advisor.domain.alert import AlertKind
from advisor.domain.errors import AdvisorError, describe_failure
from advisor.domain.forecast import HORIZON_S, Forecast
from advisor.domain.scene import Scene
from advisor.engine import Engine, Step
from advisor.lab.alerts.encounters import Shifts, find_truth
from advisor.lab.alerts.pools import Pool
from advisor.lab.alerts.sightings import (
    ShiftedScene,
    Sighting,
    brought_together,
    kept_as,
    sightings_in,
)
from advisor.lab.datasets.episode import Episode, Flight
from advisor.lab.datasets.futures import TRUST
from advisor.lab.reliability import Bin, Reliability, largest_gap

# These are judgements. Flights are sampled at this interval, and shifted by multiples of it, so many times.
_EVERY_S = 10
_ROUNDS = 20


class Statement(NamedTuple):
    """The stated chance that a pair will be in conflict within the kind's horizon, and whether it was."""

    kind: AlertKind
    probability: float
    came_true: bool
    # Neither flight is lost in the air within the horizon, so a conflict cannot have gone unseen.
    is_heard: bool


class ShiftedSamples:
    """Samples a pool's aircraft in flight, and then makes scenes of them whose future is known."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._sightings: list[Sighting] = []
        self._unrecorded = {flight.id: _Unrecorded(flight) for flight in pool.flights}

    def needs(self, scene: Scene) -> bool:
        if scene.time_s % _EVERY_S or len(self._pool.flights) < 2:
            return False
        return any(aircraft.in_flight for aircraft in scene.aircraft)

    def see(self, step: Step, episode: Episode) -> None:
        if not self.needs(step.scene):
            return
        ids = self._pool.ids[episode]
        for sighting in sightings_in(step):
            if sighting.aircraft.in_flight and sighting.aircraft.id in ids:
                self._sightings.append(kept_as(sighting, ids[sighting.aircraft.id]))

    def rounds(self, rng: np.random.Generator) -> Iterator[dict[str, int]]:
        """Draws the shifts of each round. An aircraft alone has none."""
        for _ in range(_ROUNDS if len(self._pool.flights) > 1 else 0):
            drawn_s = self._pool.draw_shifts(rng)
            yield {id: _EVERY_S * round(shift_s / _EVERY_S) for id, shift_s in drawn_s.items()}

    def scenes(self, shifts_s: Shifts) -> Iterator[ShiftedScene]:
        """Gives, in time order, the moments at which the shifts put several aircraft in flight together."""
        moments: dict[int, list[Sighting]] = defaultdict(list)
        for sighting in self._sightings:
            moments[sighting.time_s + shifts_s[sighting.aircraft.id]].append(sighting)
        for time_s in sorted(moments):
            if len(moments[time_s]) > 1:
                yield brought_together(moments[time_s], time_s)

    def statements(self, engine: Engine, rng: np.random.Generator) -> Iterator[Statement]:
        for shifts_s in self.rounds(rng):
            yield from self._statements(shifts_s, engine)

    def _statements(self, shifts_s: Shifts, engine: Engine) -> Iterator[Statement]:
        truth = find_truth(self._pool.flights, engine.settings, shifts_s)
        horizons_s = {"airborne": engine.settings.airborne_horizon_s, "intent": HORIZON_S}
        for scene, forecasts in self.scenes(shifts_s):
            now_s = scene.time_s
            for conflict in _conflicts_in(scene, forecasts, engine):
                horizon_s = horizons_s[conflict.kind]
                # To state a conflict that has already begun is no feat.
                if truth.in_conflict(conflict.ids, now_s, now_s):
                    continue
                spans = [(self._unrecorded[id], now_s - shifts_s[id]) for id in conflict.ids]
                # The outcome beyond the edge is unknown, and to keep only the true ones would be a bias.
                if any(flight.leaves(from_s, horizon_s) for flight, from_s in spans):
                    continue
                yield Statement(
                    conflict.kind,
                    conflict.probability,
                    came_true=truth.in_conflict(conflict.ids, now_s, now_s + horizon_s),
                    is_heard=not any(flight.is_lost(from_s, horizon_s) for flight, from_s in spans),
                )


class _Unrecorded:
    """Tells when a flight is still in the air, but its record does not show where."""

    def __init__(self, flight: Flight) -> None:
        self._start_s = flight.start_s
        trust = flight.flown[:, TRUST]
        # Only beyond the edge is a path guessed at, with part of the trust.
        self._has_left = (trust > 0) & (trust < 1)
        self._is_lost = (trust < 1) & flight.airborne[flight.last_heard(len(trust))]

    def leaves(self, from_s: int, within_s: float) -> bool:
        """Says whether it is beyond the edge of the recorded airspace at any second of that time."""
        return bool(self._has_left[self._rows(from_s, within_s)].any())

    def is_lost(self, from_s: int, within_s: float) -> bool:
        """Says whether it is unheard at any second of that time, having last been heard in flight."""
        return bool(self._is_lost[self._rows(from_s, within_s)].any())

    def _rows(self, from_s: int, within_s: float) -> slice:
        row = max(from_s - self._start_s, 0)
        return slice(row, row + int(within_s) + 1)


class Tally:
    """Sorts statements into bins, for each kind of alert."""

    def __init__(self) -> None:
        self._reliability = {"airborne": Reliability(), "intent": Reliability()}

    def add(self, statements: Sequence[Statement]) -> None:
        for kind, reliability in self._reliability.items():
            of_kind = [statement for statement in statements if statement.kind == kind]
            reliability.add(
                stated=[statement.probability for statement in of_kind],
                came_true=[statement.came_true for statement in of_kind],
            )

    def bins(self) -> dict[str, list[Bin]]:
        return {kind: reliability.bins() for kind, reliability in self._reliability.items()}

    def largest_gaps(self) -> dict[str, float]:
        return {kind: largest_gap(bins) for kind, bins in self.bins().items()}


def _conflicts_in(scene: Scene, forecasts: Sequence[Forecast], engine: Engine) -> list[Conflict]:
    try:
        return find_conflicts(scene, forecasts, engine.settings, risk=engine.risk)
    except Exception as error:  # a plug-in may raise anything
        raise AdvisorError(f"the risk model failed: {describe_failure(error)}") from error
