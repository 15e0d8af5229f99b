"""Measures the counts of operations under poor reception: on TrajAir, and on synthetic days of known truth.

python -m scripts.counts --split test 7days1.zip 7days2.zip 7days3.zip
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
import torch

from advisor import bundled
from advisor.domain.airport import KBTP
from advisor.domain.messages import Report
from advisor.domain.scene import WEATHER_RANGE_M
from advisor.feeds.recording import ReadOptions, Recording
from advisor.feeds.ticks import into_ticks
from advisor.history.flight_log import FlightLog
from advisor.history.operations.movement import Movement
from advisor.lab.datasets.episode import Episode
from advisor.lab.datasets.reception import Reception, degraded
from advisor.surveillance.observer import Observer
from advisor.synthetic.fact.generator import Generator
from advisor.synthetic.fact.model import FactModel
from advisor.synthetic.faults import RECEPTIONS
from advisor.synthetic.scenarios.flying import fly_scenario
from advisor.synthetic.scenarios.scenario import Scenario

THINNED = Reception(every_s=3, scatter_m=15)
LOWEST_HEARD_M = 100
LEAST_ON_RUNWAY = 20
DAY_MIN = 720
FLIGHTS_PER_HOUR = 14


def movements_in(messages):
    """Gives each movement after its aircraft's id."""
    observer = Observer(KBTP)
    log = FlightLog(KBTP, gives_unfinished=False)
    rows = [row for tick in into_ticks(messages) for row in log.step(observer.observe(tick))] + log.finish()
    return [(row["id"], Movement(**movement)) for row in rows for movement in row["movements"]]


def takeoffs_and_arrivals(reports):
    takeoffs = Counter(movement.kind == "takeoffs" for _, movement in movements_in(reports))
    return np.array([takeoffs[True], takeoffs[False]])


def thinned(reports):
    """The field is taken to lie where the reports over the runway are lowest, hour by hour."""
    places_m = KBTP.to_frame([report.lat for report in reports], [report.lon for report in reports])
    is_on_runway = np.array([KBTP.runways[0].holds(place_m) for place_m in places_m])
    alt_m = np.array([report.pressure_alt_m or np.nan for report in reports])
    hours = np.array([report.time_s // 3600 for report in reports])
    is_heard = np.zeros(len(reports), bool)
    field_m = KBTP.elevation_m
    for hour in np.unique(hours):
        low_m = alt_m[(hours == hour) & is_on_runway & (np.abs(alt_m - KBTP.elevation_m) < WEATHER_RANGE_M)]
        field_m = np.percentile(low_m, 10) if len(low_m) >= LEAST_ON_RUNWAY else field_m
        is_heard |= (hours == hour) & (alt_m > field_m + LOWEST_HEARD_M)
    high = [report for report, heard in zip(reports, is_heard, strict=True) if heard]
    return degraded(
        Episode(airport=KBTP, reports=high, flights=()), THINNED, np.random.default_rng(0)
    ).reports


def measure_trajair(paths, split):
    clean = rough = np.zeros(2, int)
    for path in paths:
        reports = [one for one in Recording(path, ReadOptions(split=split)) if isinstance(one, Report)]
        clean = clean + takeoffs_and_arrivals(reports)
        rough = rough + takeoffs_and_arrivals(thinned(reports))
    for name, whole, counted in zip(("take-offs", "arrivals"), clean, rough, strict=True):
        print(f"TrajAir's {name}: {whole} as recorded, {counted} thinned ({counted / whole - 1:+.1%})")


def kind_of(kind):
    """Poor reception seldom shows whether an aircraft that flies on has touched."""
    return kind if kind in ("takeoffs", "landings") else "flown on"


def measure_synthetic(seeds):
    generator = Generator(FactModel.load(bundled.GENERATOR), torch.device("cpu"))
    day = Scenario(duration_min=DAY_MIN, flights_per_hour=FLIGHTS_PER_HOUR, transponder=RECEPTIONS["poor"])
    flown = Counter()
    counted = Counter()
    for seed in seeds:
        traffic, _ = fly_scenario(day, generator, KBTP, seed)
        flown.update(
            (seed, one.id, kind_of(use.kind), one.runway) for one in traffic.flights for use in one.uses
        )
        counted.update(
            (seed, id, kind_of(one.kind), one.runway) for id, one in movements_in(traffic.frames())
        )
    flown_operations, counted_operations = (
        sum(2 if kind == "flown on" else 1 for _, _, kind, _ in movements.elements())
        for movements in (flown, counted)
    )
    print(
        f"synthetic, poor reception: {counted_operations} operations counted of {flown_operations} flown "
        f"({counted_operations / flown_operations - 1:+.1%}); "
        f"{(flown & counted).total() / flown.total():.1%} of {flown.total()} movements "
        "have the right kind and runway"
    )


def main():
    parser = argparse.ArgumentParser(description="Measure the counts of operations.")
    parser.add_argument("trajair", nargs="*", type=Path)
    parser.add_argument("--split", default="train")
    parser.add_argument("--seeds", nargs="*", type=int, default=[1, 2, 3])
    options = parser.parse_args()
    if options.trajair:
        measure_trajair(options.trajair, options.split)
    if options.seeds:
        measure_synthetic(options.seeds)


if __name__ == "__main__":
    main()
