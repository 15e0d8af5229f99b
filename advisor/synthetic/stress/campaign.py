"""Runs the whole stress test: encounters of each kind, crowds, and a search for the worst cases."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from advisor.airports.printing import as_toml
from advisor.assembly import Setup
from advisor.domain.airport import Airport
from advisor.domain.errors import AdvisorError
from advisor.domain.settings_file import checked
from advisor.engine.warm_up import warm_up
from advisor.results.progress import Show, show_nothing
from advisor.synthetic.airfield.strip import Strip
from advisor.synthetic.fact.generator import Generator, load_generator
from advisor.synthetic.faults import RECEPTIONS, Faults, Reception
from advisor.synthetic.output import write_traffic
from advisor.synthetic.scenarios.catalogue import ENCOUNTERS
from advisor.synthetic.scenarios.flying import fly_scenario
from advisor.synthetic.scenarios.pool import FlightPool
from advisor.synthetic.scenarios.scenario import Scenario
from advisor.synthetic.scenarios.staging import StagedEncounter, stage, stage_any
from advisor.synthetic.scenarios.unusual_flights import IMAGINED_PARALLEL_M
from advisor.synthetic.stress.crowd import crowd_flights
from advisor.synthetic.stress.day import FLIGHTS_PER_HOUR, DayScore, play_day
from advisor.synthetic.stress.results import CROWD, Score, StressResult, WorstCase
from advisor.synthetic.stress.search import Case, first_separation, vary_a_bad_case, worst_of_each_kind
from advisor.synthetic.stress.trial import Outcome, Span, play, play_to_meeting
from advisor.synthetic.traffic import Traffic

# These are judgements.
_USUAL_CROWDS = (5, 20, 70, 200)
_USUAL_DAY_HOURS = 12
_WORST_CASES_LISTED = 5
# Many variations cannot be staged, and cost little, so the search may make this many for each of its runs.
_VARIATIONS_PER_RUN = 50
# Any moment will do for a meeting, so long as every flight begins after time zero.
_MEETING_S = 7200
_ENCOUNTER_SPAN = Span(first_s=_MEETING_S - 130, last_s=_MEETING_S + 10)
_CROWD_SPAN = Span(first_s=_MEETING_S, last_s=_MEETING_S + 100)
# A crowd is heard for this long before it is judged, so that its tracks have settled.
_CROWD_SETTLING_S = 15


@dataclass(frozen=True, kw_only=True)
class StressPlan:
    """What to try. If nothing is given, it is everything."""

    kinds: Sequence[str]  # of encounter
    crowds: Sequence[int]  # their numbers of aircraft; a lone 0 asks for every kind and no crowd
    runs: int  # of each kind
    search_runs: int
    reception: Reception
    seed: int
    day_hours: float | None = None

    def chosen_kinds(self) -> list[str]:
        if self.kinds or any(self.crowds) or (self.day_hours and not self.crowds):
            return list(dict.fromkeys(self.kinds))
        return list(ENCOUNTERS)

    def chosen_crowds(self) -> list[int]:
        if self.kinds or self.crowds or self.day_hours:
            return sorted(set(self.crowds) - {0})
        return list(_USUAL_CROWDS)

    def chosen_day_hours(self) -> float:
        if self.day_hours is None:
            return 0 if self.kinds or self.crowds else _USUAL_DAY_HOURS
        return self.day_hours


def run_stress_test(
    setup: Setup,
    plan: StressPlan,
    *,
    generator_folder: Path | None = None,
    out: Path | None = None,
    show: Show = show_nothing,
) -> StressResult:
    """Tries the setup's engine. The worst cases are saved in the folder `out`, if it is given."""
    # As in the daemon, no timed tick should have to wait for code to be compiled or loaded.
    engine = setup.engine()
    warm_up(engine)
    generator = load_generator(setup, generator_folder, show)
    campaign = _Campaign(setup, generator, RECEPTIONS[plan.reception], plan.seed, show)
    scores = []
    cases: list[Case] = []
    for kind in plan.chosen_kinds():
        own_cases = campaign.try_encounters(kind, plan.runs)
        cases.extend(own_cases)
        scores.append(Score.of(kind, ENCOUNTERS[kind].aircraft, [case.outcome for case in own_cases]))
    for aircraft in plan.chosen_crowds():
        scores.append(Score.of(CROWD, aircraft, [campaign.try_crowd(aircraft)]))
    worst_cases = worst_of_each_kind(campaign.search(cases, plan.search_runs))[:_WORST_CASES_LISTED]
    worst = [WorstCase.of(case, _save(case, out) if out else None) for case in worst_cases]
    day_hours = plan.chosen_day_hours()
    day = campaign.try_day(day_hours) if day_hours else []
    return StressResult(
        models=engine.model_names,
        seed=plan.seed,
        reception=plan.reception,
        scores=scores,
        worst=worst,
        day=day,
    )


class _Campaign:
    """Makes traffic and plays it, each lot through a new engine."""

    def __init__(self, setup: Setup, generator: Generator, faults: Faults, seed: int, show: Show) -> None:
        self._setup = setup
        self._generator = generator
        self._faults = faults
        self._seed = seed
        self._show = show
        strip = Strip(setup.airport, generator.routes.usual_runway)
        self._pool = FlightPool(generator, strip, seed=seed)
        # What the advisor makes of a parallel final depends on its knowing of the runway.
        self._setup_with_parallel = setup
        if strip.parallel is None:
            self._setup_with_parallel = replace(setup, own_airport=_with_a_parallel(strip))

    def try_encounters(self, kind: str, runs: int) -> list[Case]:
        rng = np.random.default_rng([self._seed, *kind.encode()])
        cases = []
        for run in range(1, runs + 1):
            self._show(f"{kind}, run {run} of {runs}")
            staged = stage_any(self._pool, kind, first_separation(kind, rng), rng)
            cases.append(self._try(staged, rng))
        return cases

    def try_crowd(self, aircraft: int) -> Outcome:
        first_s, last_s = _CROWD_SPAN
        flights = crowd_flights(
            self._generator,
            self._setup.airport,
            np.random.default_rng([self._seed, aircraft]),
            aircraft=aircraft,
            first_s=first_s - _CROWD_SETTLING_S,
            last_s=last_s,
        )

        def show_second(time_s: int) -> None:
            self._show(f"{aircraft} aircraft, second {time_s - first_s} of {last_s - first_s}")

        traffic = Traffic(self._setup.airport, flights, self._faults, self._seed)
        return play(self._setup.engine(), traffic, _CROWD_SPAN, show_second)

    def try_day(self, hours: float) -> list[DayScore]:
        """Plays the same day under each reception."""
        if hours * FLIGHTS_PER_HOUR < 1:
            raise AdvisorError(f"--day-hours: {hours:g} is too short for one flight")
        wanted = {"duration_min": 60 * hours, "flights_per_hour": FLIGHTS_PER_HOUR}
        scenario = checked(wanted, Scenario, origin="--day-hours")
        traffic, _ = fly_scenario(scenario, self._generator, self._setup.airport, self._seed)
        scores = []
        for reception in RECEPTIONS:
            self._show(f"a day with {reception} reception")
            scores.append(play_day(self._setup.engine(), traffic, reception))
        return scores

    def search(self, cases: Sequence[Case], runs: int) -> list[Case]:
        """Tries so many variations of the worst cases so far, and returns those cases with the new ones."""
        if not cases:
            return []
        rng = np.random.default_rng([self._seed, runs])
        found: list[Case] = []
        for _ in range(_VARIATIONS_PER_RUN * runs):
            staged = stage(self._pool, vary_a_bad_case([*cases, *found], rng))
            if staged:
                self._show(f"searching, run {len(found) + 1} of {runs}")
                found.append(self._try(staged, rng))
            if len(found) == runs:
                break
        return [*cases, *found]

    def _try(self, staged: StagedEncounter, rng: np.random.Generator) -> Case:
        kind = ENCOUNTERS[staged.plan.kind]
        setup = self._setup_with_parallel if kind.needs_parallel else self._setup
        flights = staged.scheduled(meeting_s=_MEETING_S, first_number=1)
        traffic = Traffic(setup.airport, flights, self._faults, seed=int(rng.integers(2**32)))
        if kind.script:
            span = _ENCOUNTER_SPAN._replace(last_s=_MEETING_S)
            return Case(staged.plan, traffic, play_to_meeting(setup.engine(), traffic, span, kind.alert))
        return Case(staged.plan, traffic, play(setup.engine(), traffic, _ENCOUNTER_SPAN))


def _with_a_parallel(strip: Strip) -> Airport:
    """Gives the airport with the runway that `parallel-overshoot` imagines."""
    airport = strip.airport
    y_m = IMAGINED_PARALLEL_M.imag
    places_m = np.array([[strip.start_x_m, y_m, 0], [strip.start_x_m + strip.runway.length_m, y_m, 0]])
    own_ends = airport.ends[strip.end], airport.ends[strip.opposite.end]
    ends = [
        replace(end, name=f"{end.name}X", lat=lat, lon=lon)
        for end, (lat, lon) in zip(
            own_ends, airport.to_lat_lon(strip.to_airport(places_m)).tolist(), strict=True
        )
    ]
    # Its pattern lies on the far side.
    ends[0] = replace(ends[0], traffic="right" if ends[0].traffic == "left" else "left")
    return replace(airport, ends=(*airport.ends, *ends))


def _save(case: Case, folder: Path) -> Path:
    """Writes the very frames that were played, for `advisor replay`, and any airport that was made up."""
    path = folder / f"synthetic_{case.plan.kind}_{case.traffic.seed:08x}.avr"
    write_traffic(case.traffic, path, "avr")
    if ENCOUNTERS[case.plan.kind].needs_parallel:
        path.with_suffix(".toml").write_text(as_toml(case.traffic.airport))
    return path
