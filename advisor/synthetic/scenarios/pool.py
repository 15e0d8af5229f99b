"""The flights that encounters are staged with, by type, in the pattern's frame."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from advisor.domain.units import Floats
from advisor.synthetic.airfield.runway_fitting import onto_runway
from advisor.synthetic.airfield.strip import Strip
from advisor.synthetic.fact.generator import Generator
from advisor.synthetic.fact.grid import Cell, cell_at
from advisor.synthetic.fact.itineraries import FlightKind, flight_of_kind
from advisor.synthetic.paths import THRESHOLD_X_M
from advisor.synthetic.scenarios import unusual_flights
from advisor.synthetic.scenarios.catalogue import FlightType

# These are judgements.
FLIGHTS_OF_EACH_TYPE = 16
_LONG_FINAL = cell_at(x_m=-4800, y_m=0)
_ON_THE_45 = cell_at(x_m=2800, y_m=3900)


class _Generated(NamedTuple):
    """A type of flight that FACT flies."""

    kind: FlightKind
    laps: int = 0
    origin: Cell | None = None
    destination: Cell | None = None


class _Altered(NamedTuple):
    """A type of flight that is made from another."""

    source: FlightType
    alter: Callable[[Floats], Floats]


class _Scripted(NamedTuple):
    fly: Callable[[np.random.Generator, Strip], Floats]


_Source = _Generated | _Altered | _Scripted
_SOURCES: dict[FlightType, _Source] = {
    "circuit": _Generated("circuits", laps=1),
    "straight-in": _Generated("arrival", origin=_LONG_FINAL),
    "entry": _Generated("arrival", origin=_ON_THE_45),
    "touch-and-go": _Generated("arrival", laps=1, origin=_LONG_FINAL),
    "transit": _Generated(
        "transit", origin=cell_at(x_m=-3400, y_m=-3400), destination=cell_at(x_m=3400, y_m=3400)
    ),
    "fast straight-in": _Altered("straight-in", unusual_flights.faster_from_further_out),
    "opposite departure": _Generated("arrival", laps=1, origin=_LONG_FINAL),
    "go-around": _Altered("touch-and-go", unusual_flights.sidestepping_go_around),
    "right-hand": _Scripted(unusual_flights.right_hand_pattern),
    "orbit": _Scripted(unusual_flights.orbit_on_downwind),
    "helicopter": _Scripted(unusual_flights.helicopter),
    "jet": _Scripted(unusual_flights.jet),
    "overshoot": _Scripted(unusual_flights.overshoot),
    "parallel straight-in": _Scripted(unusual_flights.long_final),
}


class FlightPool:
    """It makes the flights of a type when they are first asked for, and they do not depend on that order."""

    def __init__(self, generator: Generator, strip: Strip, *, seed: int) -> None:
        self.strip = strip
        self._generator = generator
        self.seed = seed
        self._paths_m: dict[FlightType, list[Floats]] = {}

    def paths_m(self, flight_type: FlightType) -> list[Floats]:
        """Gives FLIGHTS_OF_EACH_TYPE paths."""
        if flight_type not in self._paths_m:
            self._paths_m[flight_type] = self._make(flight_type)
        return self._paths_m[flight_type]

    def strip_of(self, flight_type: FlightType) -> Strip | None:
        """Gives the runway end that flights of a type use. It is None for an imagined parallel."""
        if flight_type == "parallel straight-in":
            return self.strip.parallel
        return self.strip.opposite if flight_type == "opposite departure" else self.strip

    def _make(self, flight_type: FlightType) -> list[Floats]:
        rng = np.random.default_rng([self.seed, *flight_type.encode()])
        own = self.strip_of(flight_type)
        strip = own or self.strip
        paths_m = [onto_runway(path_m, strip, rng) for path_m in self._fly(_SOURCES[flight_type], strip, rng)]
        if not own:
            aside_m = np.array([0, unusual_flights.IMAGINED_PARALLEL_M.imag, 0])
            return [path_m + aside_m for path_m in paths_m]
        return [self.strip.from_airport(own.to_airport(path_m)) for path_m in paths_m]

    def _fly(self, source: _Source, strip: Strip, rng: np.random.Generator) -> list[Floats]:
        if isinstance(source, _Scripted):
            return [source.fly(rng, strip) for _ in range(FLIGHTS_OF_EACH_TYPE)]
        if isinstance(source, _Altered):
            return [source.alter(path_m) for path_m in self.paths_m(source.source)]
        if source.origin != _LONG_FINAL:
            return self._generate(source, FLIGHTS_OF_EACH_TYPE, rng)
        # Some flights that begin on a long final go on to join the pattern, so only the better half is kept.
        candidates_m = self._generate(source, 2 * FLIGHTS_OF_EACH_TYPE, rng)
        return sorted(candidates_m, key=_distance_from_threshold_m)[:FLIGHTS_OF_EACH_TYPE]

    def _generate(self, wanted: _Generated, count: int, rng: np.random.Generator) -> list[Floats]:
        itineraries = [
            flight_of_kind(
                self._generator.routes,
                rng,
                self.strip.end % 2,
                wanted.kind,
                laps=wanted.laps,
                origin=wanted.origin,
                destination=wanted.destination,
            )
            for _ in range(count)
        ]
        return self._generator.fly(itineraries, rng)


def _distance_from_threshold_m(path_m: Floats) -> float:
    """Says how far a flight is from the threshold when it first comes abeam of it."""
    x_m, y_m, height_m = path_m[np.argmax(path_m[:, 0] > THRESHOLD_X_M)]
    return float(np.hypot(y_m, height_m) + abs(x_m - THRESHOLD_X_M))
