"""Measures where synthetic flights touch down, and how often they conflict beside real ones.

python -m scripts.synthetic 7days1.zip 7days2.zip 7days3.zip
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from advisor import bundled
from advisor.conflicts.settings import AlertSettings
from advisor.domain.airport import KBTP
from advisor.feeds.trajair import read_scenes
from advisor.lab.alerts.encounters import find_truth
from advisor.lab.datasets.reading import from_trajair
from advisor.synthetic.airfield.strip import Strip
from advisor.synthetic.fact.generator import Generator
from advisor.synthetic.fact.model import FactModel
from advisor.synthetic.fact.sorties import find_sorties
from advisor.synthetic.paths import THRESHOLD_X_M
from advisor.synthetic.scenarios.flying import fly_scenario
from advisor.synthetic.scenarios.scenario import Scenario
from advisor.synthetic.truth import conflicts_among, flight_hours

DAYS = 25
DAY_HOURS = 12
BUSY_FLIGHTS_PER_HOUR = 30


def field_with(length_m, side):
    lat, lon = KBTP.to_lat_lon(np.array([length_m, 0.0])).tolist()
    first, second = KBTP.ends
    return replace(KBTP, ends=(replace(first, traffic=side), replace(second, lat=lat, lon=lon, traffic=side)))


def touchdown_shares(flights, airport):
    """Gives how far down the runway each touchdown lies, or NaN for one that is beside it."""
    shares = []
    for flight in flights:
        strip = Strip.named(flight.runway, airport)
        path_m = strip.from_airport(flight.path_m)
        is_down = path_m[:, 2] < 1
        for x_m, y_m, _ in path_m[1:][is_down[1:] & ~is_down[:-1]]:
            shares.append((x_m - THRESHOLD_X_M) / strip.landing_length_m if abs(y_m) < 10 else np.nan)
    return np.array(shares)


def conflicts_in(truth):
    """Counts each unbroken time for which a pair is in conflict."""
    return sum(1 + int((np.diff(seconds) > 1).sum()) for seconds in truth.conflict_s.values())


def print_real(archives):
    conflicts = seconds = sorties = busy_hours = 0
    for archive in archives:
        for split in ("train", "test"):
            scenes = [from_trajair(scene).flights for scene in read_scenes(archive, split)]
            flights = [flight for scene in scenes for flight in scene]
            conflicts += sum(conflicts_in(find_truth(scene, AlertSettings())) for scene in scenes)
            seconds += sum(flight.flying.sum() for flight in flights)
            starts_s = [sortie.start_s for sortie in find_sorties(flights, KBTP)]
            sorties += len(starts_s)
            busy_hours += len({start_s // 3600 for start_s in starts_s})
    flights_per_hour = sorties / busy_hours
    print(f"real: {flights_per_hour:.1f} flights an hour, in the hours that have any")
    print_rate("real", conflicts, seconds / 3600)
    return flights_per_hour


def print_rate(name, conflicts, hours):
    print(f"{name}: {conflicts} conflicts in {hours:.0f} flight hours, {conflicts / hours:.2f} an hour")


def print_synthetic(generator, flights_per_hour, *, give_way):
    day = Scenario(duration_min=60 * DAY_HOURS, flights_per_hour=flights_per_hour, give_way=give_way)
    days = [fly_scenario(day, generator, KBTP, seed).traffic.flights for seed in range(DAYS)]
    conflicts = sum(conflicts_in(conflicts_among(flights, AlertSettings())) for flights in days)
    name = f"{flights_per_hour:.0f} an hour, {'giving way' if give_way else 'independent'}"
    print_rate(name, conflicts, sum(map(flight_hours, days)))


def main():
    generator = Generator(FactModel.load(bundled.GENERATOR), torch.device("cpu"))
    for length_m in (750, 3000):
        for side in ("left", "right"):
            airport = field_with(length_m, side)
            traffic, _ = fly_scenario(Scenario.of_usual_mix(500), generator, airport, seed=length_m)
            shares = touchdown_shares(traffic.flights, airport)
            on_first_half = ((shares >= 0) & (shares <= 0.5)).mean()
            print(
                f"{length_m} m, {side}: {on_first_half:.1%} of {len(shares)} touchdowns are on the first half"
            )
    for flights_per_hour in (print_real(map(Path, sys.argv[1:])), BUSY_FLIGHTS_PER_HOUR):
        for give_way in (True, False):
            print_synthetic(generator, flights_per_hour, give_way=give_way)


if __name__ == "__main__":
    main()
