"""Turns a scenario into traffic."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import structlog

from advisor.domain.airport import Airport
from advisor.domain.errors import AdvisorError
from advisor.domain.units import FOOT_M
from advisor.synthetic.airfield.sequencing import LONGEST_DELAY_S, Sequencer, Slot
from advisor.synthetic.fact.generator import Generator
from advisor.synthetic.flights import SyntheticFlight
from advisor.synthetic.scenarios.catalogue import ENCOUNTERS, Separation
from advisor.synthetic.scenarios.ordinary import OrdinaryFlights, WantedFlight
from advisor.synthetic.scenarios.pool import FlightPool
from advisor.synthetic.scenarios.scenario import Scenario, WantedEncounter
from advisor.synthetic.scenarios.staging import stage_any
from advisor.synthetic.traffic import Traffic

log = structlog.get_logger()

# A judgement. Where a scenario does not say, two pass at this share of their kind's widest separation.
_USUAL_MISS_SHARE = 0.2


class FlownEncounter(NamedTuple):
    kind: str
    time_s: int  # of the closest approach
    flights: list[SyntheticFlight]


class FlownScenario(NamedTuple):
    traffic: Traffic  # all the flights, those of the encounters too
    encounters: list[FlownEncounter]


def fly_scenario(scenario: Scenario, generator: Generator, airport: Airport, seed: int) -> FlownScenario:
    """Generates a scenario's flights. The same seed gives the same ones."""
    rng = np.random.default_rng(seed)
    ordinary = OrdinaryFlights(scenario, generator, airport, rng)
    wanted = ordinary.wanted()
    pool = FlightPool(generator, ordinary.strip, seed=seed)
    encounters = list(_staged(scenario, pool, rng, first_number=len(wanted) + 1))
    staged = [flight for encounter in encounters for flight in encounter.flights]
    if scenario.give_way:
        wanted = _giving_way(wanted, staged, airport)
    # They are numbered in the order in which they start.
    flights = [
        SyntheticFlight.on(flight.strip, flight.path_m, number=number, start_s=flight.start_s)
        for number, flight in enumerate(sorted(wanted, key=lambda flight: flight.start_s), 1)
    ]
    return FlownScenario(Traffic(airport, flights + staged, scenario.transponder, seed), encounters)


def _staged(
    scenario: Scenario, pool: FlightPool, rng: np.random.Generator, *, first_number: int
) -> Iterator[FlownEncounter]:
    for number, wanted in enumerate(scenario.encounters):
        try:
            staged = stage_any(pool, wanted.kind, _separation(wanted), rng)
        except AdvisorError as error:
            raise AdvisorError(f"encounters.{number}: {error}") from error
        meeting_s = scenario.time_s(wanted.at_min)
        flights = staged.scheduled(meeting_s=meeting_s, first_number=first_number)
        first_number += len(flights)
        yield FlownEncounter(wanted.kind, meeting_s, flights)


def _giving_way(
    wanted: Sequence[WantedFlight], staged: Sequence[SyntheticFlight], airport: Airport
) -> list[WantedFlight]:
    sequencer = Sequencer(airport)
    for one in staged:
        sequencer.fix(one.start_s, one.path_m)
    flights = []
    without_gap = 0
    for flight in wanted:
        slot = sequencer.fit(Slot(flight.start_s, flight.path_m), flight.strip)
        if slot is None:
            without_gap += 1
            slot = Slot(flight.start_s, flight.path_m)
            sequencer.fix(slot.start_s, flight.strip.to_airport(slot.path_m))
        flights.append(WantedFlight(*slot, flight.strip))
    if without_gap:
        log.warning(
            f"the field is too busy: {without_gap} flights found no gap within {LONGEST_DELAY_S // 60} "
            "minutes, and give way to nobody"
        )
    return flights


def _separation(wanted: WantedEncounter) -> Separation:
    kind = ENCOUNTERS[wanted.kind]
    usual = kind.safe_separation or Separation(miss_m=_USUAL_MISS_SHARE * kind.widest.miss_m, vertical_m=0)
    return Separation(
        miss_m=usual.miss_m if wanted.miss_ft is None else wanted.miss_ft * FOOT_M,
        vertical_m=usual.vertical_m if wanted.vertical_ft is None else wanted.vertical_ft * FOOT_M,
    )
