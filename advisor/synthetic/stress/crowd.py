"""Keeps a fixed number of aircraft in the air, all on one runway and with no regard for each other."""

import numpy as np

from advisor.domain.airport import Airport
from advisor.domain.units import Floats
from advisor.synthetic.airfield.runway_fitting import onto_runway
from advisor.synthetic.airfield.strip import Strip
from advisor.synthetic.fact.generator import Generator
from advisor.synthetic.fact.itineraries import usual_mix
from advisor.synthetic.flights import SyntheticFlight

# A judgement: a flight that is already under way as the crowd begins has at least this long to go.
_LEAST_TO_GO_S = 10


def crowd_flights(
    generator: Generator,
    airport: Airport,
    rng: np.random.Generator,
    *,
    aircraft: int,
    first_s: int,
    last_s: int,
) -> list[SyntheticFlight]:
    """Gives flights of which so many are under way at every moment. Each that ends is replaced at once."""
    runway = generator.routes.usual_runway
    strip = Strip(airport, runway)

    def fly(count: int) -> list[Floats]:
        paths_m = generator.fly(usual_mix(generator.routes, rng, count, runway), rng)
        return [strip.to_airport(onto_runway(path_m, strip, rng)) for path_m in paths_m]

    paths_m = [path_m[rng.integers(max(len(path_m) - _LEAST_TO_GO_S, 1)) :] for path_m in fly(aircraft)]
    starts_s = [first_s] * aircraft
    flights: list[SyntheticFlight] = []
    while starts_s:
        ends_s = []
        for start_s, path_m in zip(starts_s, paths_m, strict=True):
            flights.append(SyntheticFlight(number=len(flights) + 1, start_s=start_s, path_m=path_m))
            ends_s.append(start_s + len(path_m))
        starts_s = [end_s for end_s in ends_s if end_s < last_s]
        paths_m = fly(len(starts_s))
    return flights
