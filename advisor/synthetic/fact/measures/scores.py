"""Measures FACT against real flights that it has not seen. The scores' fields are the keys of `--json`."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from advisor.domain.airport import Airport
from advisor.domain.units import Floats
from advisor.synthetic.airfield.strip import Strip
from advisor.synthetic.fact import envelope
from advisor.synthetic.fact.generator import Generator
from advisor.synthetic.fact.grid import end_cells
from advisor.synthetic.fact.itineraries import Itinerary, usual_mix
from advisor.synthetic.fact.measures import fidelity
from advisor.synthetic.fact.measures.baseline import textbook_path
from advisor.synthetic.fact.measures.classifiers import (
    BOOSTED_TREES,
    NEURAL_NETWORK,
    Classifier,
    area_under_curve,
)
from advisor.synthetic.fact.network.conditions import CONDITION_SETS, ConditionSet
from advisor.synthetic.fact.pieces import End
from advisor.synthetic.fact.routes import PiecePlan
from advisor.synthetic.fact.sorties import Sortie, cut_into_pieces, without_taxiing
from advisor.synthetic.paths import distance_flown_m
from advisor.synthetic.scenarios.flying import fly_scenario
from advisor.synthetic.scenarios.scenario import Scenario

# The names of the sets of flights that are compared.
GENERATED = "FACT"
UNAIDED = "FACT, unaided"
TEXTBOOK = "textbook baseline"
TRAINING = "real, training"
HELD_OUT = "real, held out"


@dataclass(frozen=True)
class SetScore:
    """How real one set of flights is. A set is not compared with itself."""

    name: str
    flights: int
    likeness: fidelity.Likeness | None  # to the held-out flights
    # The 5th percentile and the median of the distance to the nearest training flight.
    nearest_training_m: tuple[float, float] | None
    within_limits: float  # the share of the flights
    # How well each classifier tells its minutes from those of the held-out flights, from 0.5 to 1.
    classifier_auc: float | None
    second_classifier_auc: float | None


@dataclass(frozen=True)
class ControlScore:
    """How well the generator obeys the conditions of held-out pieces."""

    conditions: ConditionSet
    aided: bool
    origin_hit: float
    destination_hit: float
    distance_error_m: float
    speed_error_mps: float


@dataclass(frozen=True)
class GenerationScore:
    sets: list[SetScore]
    control: list[ControlScore]
    limits: dict[str, float]
    seconds: float  # that it took to generate the flights


class Measured(NamedTuple):
    score: GenerationScore
    paths_m: dict[str, list[Floats]]  # of each set, by its name, in the airport's frame


def measure_generator(
    generator: Generator,
    airport: Airport,
    *,
    training: Sequence[Sortie],
    held_out: Sequence[Sortie],
    flights: int,
) -> Measured:
    """Generates so many flights as `synth` would, and scores them beside a baseline and the real ones."""
    began_s = time.perf_counter()
    traffic, _ = fly_scenario(Scenario.of_usual_mix(flights), generator, airport, seed=0)
    seconds = time.perf_counter() - began_s

    rng = np.random.default_rng(0)
    itineraries = usual_mix(generator.routes, rng, flights)
    paths_m = {
        GENERATED: [without_taxiing(flight.path_m) for flight in traffic.flights],
        UNAIDED: _at_airport(generator.fly(itineraries, rng, aided=False), itineraries, airport),
        TEXTBOOK: _at_airport([textbook_path(itinerary) for itinerary in itineraries], itineraries, airport),
        TRAINING: [sortie.path_m for sortie in training],
        HELD_OUT: [sortie.path_m for sortie in held_out],
    }
    # Only the recordings are smoothed before they are held against the limits, since only they have noise.
    noiseless_m = paths_m | {
        TRAINING: [sortie.smoothed_path_m for sortie in training],
        HELD_OUT: [sortie.smoothed_path_m for sortie in held_out],
    }
    limits = envelope.limits_of(noiseless_m[TRAINING])

    def against_held_out(classifier: Classifier, name: str) -> float | None:
        return None if name == HELD_OUT else area_under_curve(classifier, paths_m[name], paths_m[HELD_OUT])

    sets = [
        SetScore(
            name=name,
            flights=len(own_m),
            likeness=None if name == HELD_OUT else fidelity.likeness(own_m, paths_m[HELD_OUT], airport),
            nearest_training_m=None if name == TRAINING else _nearest_m(own_m, paths_m[TRAINING]),
            within_limits=float(envelope.within(noiseless_m[name], limits).mean()),
            classifier_auc=against_held_out(BOOSTED_TREES, name),
            second_classifier_auc=against_held_out(NEURAL_NETWORK, name),
        )
        for name, own_m in paths_m.items()
    ]
    score = GenerationScore(
        sets=sets,
        control=_control_scores(generator, held_out, airport),
        limits=dict(zip(envelope.LIMIT_NAMES, limits.tolist(), strict=True)),
        seconds=seconds,
    )
    return Measured(score, paths_m)


def _at_airport(
    paths_m: Sequence[Floats], itineraries: Sequence[Itinerary], airport: Airport
) -> list[Floats]:
    return [
        Strip(airport, itinerary[0].runway).to_airport(path_m)
        for path_m, itinerary in zip(paths_m, itineraries, strict=True)
    ]


def _nearest_m(paths_m: Sequence[Floats], training_m: Sequence[Floats]) -> tuple[float, float]:
    fifth_percentile_m, median_m = np.percentile(fidelity.nearest_m(paths_m, training_m), (5, 50)).tolist()
    return fifth_percentile_m, median_m


def _control_scores(generator: Generator, held_out: Sequence[Sortie], airport: Airport) -> list[ControlScore]:
    plans = [
        PiecePlan(
            runway=piece.runway,
            ends=piece.ends,
            cells=end_cells(piece.states),
            duration_s=piece.duration_s,
            departure_h=piece.departure_h,
            distance_m=distance_flown_m(piece.states),
        )
        for piece in cut_into_pieces(held_out, airport)
        # A piece that takes over from another would need that one too.
        if piece.ends.first != End.THROUGH
    ]
    if not plans:
        return []
    aided = [_control_score(generator, plans, condition_set, aided=True) for condition_set in CONDITION_SETS]
    return [*aided, _control_score(generator, plans, "short", aided=False)]


def _control_score(
    generator: Generator, plans: Sequence[PiecePlan], condition_set: ConditionSet, *, aided: bool
) -> ControlScore:
    paths_m = generator.fly([[plan] for plan in plans], np.random.default_rng(0), condition_set, aided=aided)
    cells = np.array([end_cells(path_m) for path_m in paths_m])
    hits = (cells == [plan.cells for plan in plans]).all(axis=2)
    origin_hit, destination_hit = hits.mean(axis=0).tolist()
    distances_m = np.array([distance_flown_m(path_m) for path_m in paths_m])
    errors_m = np.abs(distances_m - [plan.distance_m for plan in plans])
    errors_mps = errors_m / [plan.duration_s for plan in plans]
    return ControlScore(
        conditions=condition_set,
        aided=aided,
        origin_hit=origin_hit,
        destination_hit=destination_hit,
        distance_error_m=float(errors_m.mean()),
        speed_error_mps=float(errors_mps.mean()),
    )
