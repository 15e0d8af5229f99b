"""The flights of a scenario that belong to no encounter: planned, generated, and fitted to the field."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import structlog

from advisor.domain.airport import Airport
from advisor.domain.errors import AdvisorError
from advisor.domain.units import KNOT_MPS, Floats
from advisor.synthetic.airfield.performance import as_flown_by, in_wind
from advisor.synthetic.airfield.runway_fitting import onto_runway
from advisor.synthetic.airfield.strip import Strip, end_toward
from advisor.synthetic.airfield.taxiing import with_taxiing
from advisor.synthetic.fact.generator import Generator
from advisor.synthetic.fact.grid import Cell, cell_at
from advisor.synthetic.fact.itineraries import Itinerary, flight_of_kind, usual_mix
from advisor.synthetic.fact.pieces import RADIUS_M
from advisor.synthetic.scenarios.scenario import FlightGroup, Place, Scenario

log = structlog.get_logger()

# These are judgements. The first serves where a scenario does not say.
_USUAL_LAPS = 3
# The origins and destinations in the air that FACT knows were recorded at the edge of its airspace.
_EDGE_M = 4850.0
_NEAREST_PLACE_M = 3000.0
_FURTHEST_LIKELY_PLACE_M = 1_000_000.0
_SHORTEST_TRANSIT_M = 1500.0
# A lighter wind does not choose the runway.
_CALM_KT = 3
_MOST_TAILWIND_KT = 10


class WantedFlight(NamedTuple):
    """A flight as it would be flown if it were alone."""

    start_s: int
    path_m: Floats  # in the pattern's frame
    strip: Strip


class _Planned(NamedTuple):
    itinerary: Itinerary
    strip: Strip
    start_s: int


class OrdinaryFlights:
    """Each `key` names a table of the scenario, for the messages of errors."""

    def __init__(
        self, scenario: Scenario, generator: Generator, airport: Airport, rng: np.random.Generator
    ) -> None:
        self._scenario = scenario
        self._generator = generator
        self._airport = airport
        self._rng = rng
        wind = scenario.wind
        # The air moves away from where the wind is said to be from.
        self._wind_mps = -complex(*airport.vector(wind.from_deg, wind.speed_kt * KNOT_MPS)) if wind else 0j
        self._has_wind = wind is not None and wind.speed_kt >= _CALM_KT
        self._flow = self._flow_in_use()
        # The first of the ends in use, on which encounters are staged.
        self.strip = next(iter(self._flow))
        for strip in self._flow:
            tailwind_kt = strip.turned(self._wind_mps).real / KNOT_MPS
            if tailwind_kt > _MOST_TAILWIND_KT:
                log.warning(f"runway {strip.name} has a tailwind of {tailwind_kt:.0f} kt")

    def wanted(self) -> list[WantedFlight]:
        """Gives them in the order in which they would start."""
        planned = sorted([*self._background(), *self._groups()], key=lambda flight: flight.start_s)
        paths_m = self._generator.fly([flight.itinerary for flight in planned], self._rng)
        faster_share = self._scenario.faster_share
        # The shares are evenly spread, so that a small number of flights already has the right mix.
        quantiles = (self._rng.permutation(len(planned)) + 0.5) / max(len(planned), 1)
        flights = []
        for flight, path_m, quantile in zip(planned, paths_m, quantiles.tolist(), strict=True):
            if faster_share is not None:
                path_m = as_flown_by(path_m, self._rng, is_faster=quantile < faster_share)
            if self._scenario.wind:
                path_m = in_wind(path_m, flight.strip.turned(self._wind_mps))
            path_m = with_taxiing(onto_runway(path_m, flight.strip, self._rng), flight.strip)
            flights.append(WantedFlight(flight.start_s, path_m, flight.strip))
        return flights

    def _flow_in_use(self) -> dict[Strip, float]:
        airport = self._airport
        if self._scenario.runway:
            return {Strip.named(name, airport): 1.0 for name in self._scenario.runway}
        if not self._has_wind:
            return Strip(airport, self._generator.routes.usual_runway).flow()
        upwind = -self._wind_mps / abs(self._wind_mps)
        shares = {}
        for strip, share in end_toward(airport, airport.runways[0], upwind).flow().items():
            into_wind = end_toward(airport, strip.runway, upwind)
            # The more of the wind is across a runway, the less it is used.
            shares[into_wind] = share * max((into_wind.forward / upwind).real ** 4, 0.01)
        return dict(sorted(shares.items(), key=lambda item: -item[1]))

    def _background(self) -> list[_Planned]:
        """Plans the recorded mix. Only where nothing says which way to fly does it use both directions."""
        scenario = self._scenario
        count = scenario.background_flights
        starts_s = sorted(self._start_s(None) for _ in range(count))
        if scenario.runway or scenario.flights or scenario.encounters or self._has_wind:
            itineraries = usual_mix(self._generator.routes, self._rng, count, self.strip.end % 2)
            strips = [self._one_of(self._flow) for _ in itineraries]
        else:
            itineraries = usual_mix(self._generator.routes, self._rng, count)
            if scenario.give_way:
                # Pilots follow each other, so the direction changes only once.
                itineraries.sort(key=lambda itinerary: itinerary[0].runway)
            flows = [Strip(self._airport, end).flow() for end in (0, 1)]
            strips = [self._one_of(flows[itinerary[0].runway]) for itinerary in itineraries]
        return list(map(_Planned, itineraries, strips, starts_s))

    def _groups(self) -> Iterator[_Planned]:
        for number, group in enumerate(self._scenario.flights):
            self._warn_if_mistyped(group.origin, key=f"flights.{number}.origin")
            self._warn_if_mistyped(group.destination, key=f"flights.{number}.destination")
            for _ in range(group.count):
                strip = self._strip_of(group, key=f"flights.{number}")
                itinerary = self._itinerary(group, strip, key=f"flights.{number}")
                yield _Planned(itinerary, strip, self._start_s(group.start_min))

    def _warn_if_mistyped(self, place: Place | None, *, key: str) -> None:
        """A distant place is allowed, since it gives only a direction."""
        if not isinstance(place, tuple):
            return
        distance_m = math.dist(self._airport.to_frame(*place), self._airport.centre_m)
        if distance_m > _FURTHEST_LIKELY_PLACE_M:
            log.warning(
                f"{key} is {distance_m / 1000:,.0f} km from the field; "
                "check that it is [lat, lon], with south and west negative"
            )

    def _strip_of(self, group: FlightGroup, *, key: str) -> Strip:
        try:
            return Strip.named(group.runway, self._airport) if group.runway else self._one_of(self._flow)
        except AdvisorError as error:
            raise AdvisorError(f"{key}.{error}") from error

    def _one_of(self, flow: dict[Strip, float]) -> Strip:
        cumulative = np.cumsum(list(flow.values()))
        return list(flow)[cumulative.searchsorted(self._rng.random() * cumulative[-1])]

    def _start_s(self, start_min: float | None) -> int:
        if start_min is None:
            start_min = self._rng.uniform(0, self._scenario.duration_min)
        return self._scenario.time_s(start_min)

    def _itinerary(self, group: FlightGroup, strip: Strip, *, key: str) -> Itinerary:
        origin_m = self._position_m(group.origin, strip, key=f"{key}.origin")
        destination_m = self._position_m(group.destination, strip, key=f"{key}.destination")
        if group.kind == "transit" and origin_m is not None and destination_m is not None:
            _check_transit(math.dist(origin_m, destination_m), key=f"{key}.destination")
        usual_laps = _USUAL_LAPS if group.kind == "circuits" else 0
        return flight_of_kind(
            self._generator.routes,
            self._rng,
            strip.end % 2,
            group.kind,
            laps=usual_laps if group.laps is None else group.laps,
            origin=_cell_of(origin_m),
            destination=_cell_of(destination_m),
        )

    def _position_m(self, place: Place | None, strip: Strip, *, key: str) -> Floats | None:
        """Gives x and y in the pattern's frame. A place beyond the airspace is brought to its edge."""
        if place is None:
            return None
        if isinstance(place, float):
            offset_m = _EDGE_M * self._airport.heading(place)
        else:
            offset_m = self._airport.to_frame(*place) - self._airport.centre_m
            if math.hypot(*offset_m) < _NEAREST_PLACE_M:
                raise AdvisorError(
                    f"{key}: flights enter and leave {RADIUS_M / 1000:g} km out; "
                    f"this is within {_NEAREST_PLACE_M / 1000:g} km"
                )
        position_m = strip.from_airport(np.append(self._airport.centre_m + offset_m, 0))[:2]
        return position_m * min(1, _EDGE_M / math.hypot(*position_m))


def _check_transit(length_m: float, *, key: str) -> None:
    if length_m < _SHORTEST_TRANSIT_M:
        raise AdvisorError(
            f"{key}: a transit must end at least {_SHORTEST_TRANSIT_M / 1000:g} km from its origin"
        )


def _cell_of(position_m: Floats | None) -> Cell | None:
    return None if position_m is None else cell_at(*position_m.tolist())
