"""What really happened in synthetic traffic, so that a counter or an alerter can be scored against it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from advisor.conflicts.settings import AlertSettings
from advisor.domain.units import FOOT_M, Bools
from advisor.history.operations.movement import OPERATIONS
from advisor.lab.alerts.encounters import Truth, find_truth
from advisor.lab.datasets.episode import Flight
from advisor.synthetic.airfield.runway_use import is_on_ground
from advisor.synthetic.flights import SyntheticFlight
from advisor.synthetic.paths import level_norm
from advisor.synthetic.scenarios.flying import FlownScenario

FORMAT = 1


class _ExactFlight(Flight):
    @cached_property
    def airborne(self) -> Bools:
        """A synthetic flight's true height is known, so a hover counts as well."""
        return super().airborne | ~is_on_ground(self.recorded_m)


def conflicts_among(flights: Sequence[SyntheticFlight], settings: AlertSettings) -> Truth:
    return find_truth([_exact(flight) for flight in flights], settings)


def flight_hours(flights: Sequence[SyntheticFlight]) -> float:
    return sum(int(_exact(flight).airborne.sum()) for flight in flights) / 3600


def truth_of(flown: FlownScenario, settings: AlertSettings) -> dict[str, Any]:
    """Gives what `synth --truth` writes. docs/synthetic.md describes it."""
    flights = flown.traffic.flights
    movements = [
        {"time": flight.start_s + use.row, "id": flight.id, "kind": use.kind, "runway": flight.runway}
        for flight in flights
        for use in flight.uses
    ]
    counts = Counter(movement["kind"] for movement in movements)
    return {
        "truth": FORMAT,
        "source": "synthetic",
        "airport": flown.traffic.airport.icao,
        "seed": flown.traffic.seed,
        "flight_hours": round(flight_hours(flights), 3),
        "volume_ft": {"horizontal": settings.horizontal_ft, "vertical": settings.vertical_ft},
        "operations": {kind: counts[kind] for kind in OPERATIONS},
        "movements": sorted(movements, key=lambda movement: movement["time"]),
        "encounters": sorted(_encounters(flown, settings), key=lambda encounter: encounter["time"]),
        "ordered": [
            {"kind": one.kind, "time": one.time_s, "aircraft": [flight.id for flight in one.flights]}
            for one in flown.encounters
        ],
    }


def _encounters(flown: FlownScenario, settings: AlertSettings) -> Iterator[dict[str, Any]]:
    """Gives each unbroken time for which two aircraft are in conflict."""
    by_id = {flight.id: flight for flight in flown.traffic.flights}
    ordered_as = {flight.id: one for one in flown.encounters for flight in one.flights}
    truth = conflicts_among(flown.traffic.flights, settings)
    foreseeable = {(one.pair, one.entry_s) for one in truth.encounters}
    for pair, all_seconds in truth.conflict_s.items():
        first, second = (by_id[id] for id in pair)
        ordered = ordered_as.get(first.id) if ordered_as.get(first.id) is ordered_as.get(second.id) else None
        for seconds in np.split(all_seconds, np.flatnonzero(np.diff(all_seconds) > 1) + 1):
            apart_m = first.path_m[seconds - first.start_s] - second.path_m[seconds - second.start_s]
            closest = np.linalg.norm(apart_m, axis=1).argmin()
            yield {
                "time": int(seconds[closest]),
                "first_time": int(seconds[0]),
                "last_time": int(seconds[-1]),
                "aircraft": pair,
                "horizontal_ft": round(level_norm(apart_m)[closest] / FOOT_M),
                "vertical_ft": round(abs(apart_m[closest, 2]) / FOOT_M),
                "foreseeable": (pair, seconds[0]) in foreseeable,
                "kind": ordered.kind if ordered else None,
            }


def _exact(flight: SyntheticFlight) -> Flight:
    fully_trusted = np.column_stack([flight.path_m, np.ones(len(flight.path_m))])
    return _ExactFlight(id=flight.id, start_s=flight.start_s, recorded_m=flight.path_m, flown=fully_trusted)
