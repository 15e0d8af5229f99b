"""Take-offs and approaches, counted on scripted flights and on real ones."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import orjson
import pytest

from advisor.airports import load_airport
from advisor.airports.clock import local_time
from advisor.domain.airport import KBTP
from advisor.feeds.recording import Recording
from advisor.feeds.ticks import into_ticks
from advisor.feeds.trajair import read_scenes
from advisor.history.flight_log import FlightLog
from advisor.surveillance.observer import Observer
from advisor.synthetic.airfield.strip import Strip
from advisor.synthetic.faults import Faults
from advisor.synthetic.flights import SyntheticFlight
from advisor.synthetic.scripts import through
from advisor.synthetic.traffic import Traffic
from tests.flights import LAP, STOP, TAKE_OFF, TOUCH, along, circuits, merged, shifted, straight

CASES = Path(__file__).parents[1] / "cases"
GO_AROUND = [(-1300, 0, 65, 34), (-900, 0, 60, 34), (500, 0, 150, 37)]
DAY_OF_FLYING = [*TAKE_OFF, *LAP, *TOUCH, *LAP, *GO_AROUND, *LAP, *STOP]


def movements_in(messages, airport=KBTP):
    """Gives each movement in time order, with its flight's callsign."""
    observer = Observer(airport)
    log = FlightLog(airport, gives_unfinished=False)
    rows = [row for tick in into_ticks(messages) for row in log.step(observer.observe(tick))] + log.finish()
    found = [movement | {"callsign": row["callsign"]} for row in rows for movement in row["movements"]]
    return sorted(found, key=lambda movement: movement["time_s"])


def counted(reports):
    """Gives each operation's kind and runway."""
    return [(movement["kind"], movement["runway"]) for movement in movements_in(reports)]


def above(height_m, reports):
    return [report for report in reports if report.pressure_alt_m > KBTP.elevation_m + height_m]


def short_finals(scenes):
    """Counts from the dataset's rows alone: low and inbound through a gate 400 m before a threshold."""
    count = 0
    for scene in scenes:
        for _, rows in scene.ids():
            x_m, y_m, alt_m = scene.position_m[rows].T
            time_s = scene.time_s[rows]
            could_land = (np.abs(y_m[1:]) < 150) & (alt_m[1:] < 530) & (np.diff(time_s) < 5)
            for past_gate_m in (x_m + 400, KBTP.runway_length_m + 400 - x_m):
                crosses = (past_gate_m[:-1] < 0) & (past_gate_m[1:] >= 0)
                crossings_s = time_s[1:][crosses & could_land]
                # Jitter may cross the gate twice in one approach.
                count += int((np.diff(crossings_s, prepend=-999) > 60).sum())
    return count


@pytest.mark.parametrize("reception", ["whole", "sparse", "not near the ground"])
@pytest.mark.parametrize(("turn", "name"), [(1, "08"), (-1, "26")])
def test_each_approach_counts_once_by_how_it_ends(reception, turn, name):
    reports = along(DAY_OF_FLYING, change=lambda path_m: path_m * (turn, turn, 1))
    heard = {
        "whole": reports,
        "sparse": reports[::5],
        "not near the ground": above(40, reports),
    }[reception]
    assert counted(heard) == [
        (kind, name) for kind in ("takeoffs", "touch_and_goes", "go_arounds", "landings")
    ]


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("high_pressure_300ft", ["landings"]),
        ("slow_final", ["landings"]),
        ("slow_into_wind", ["landings", "takeoffs"]),
        ("anonymous_from_climb", ["takeoffs", "landings"]),
        ("anonymous_from_final", ["takeoffs", "landings"]),
        ("circuit_every_24s", ["takeoffs", "landings"]),
        ("runway_8deg_off", ["takeoffs"]),
        ("helicopter_leaves_low", ["takeoffs"]),
    ],
)
def test_awkward_cases(name, kinds):
    assert [kind for kind, _ in counted(Recording(CASES / f"{name}.csv.gz"))] == kinds


@pytest.mark.parametrize("pressure_error_m", [-120, 0, 60])
def test_with_nothing_heard_below_100_m_the_movements_are_inferred(pressure_error_m):
    heard = [
        replace(one, pressure_alt_m=one.pressure_alt_m + pressure_error_m) for one in above(100, circuits(2))
    ]
    movements = movements_in(heard[::3])
    assert [(one["kind"], one["touch_unknown"], one["local"]) for one in movements] == [
        ("takeoffs", False, True),
        ("touch_and_goes", True, True),
        ("landings", False, True),
    ]
    assert movements[-1]["inferred"]


def test_a_whole_track_is_seen_and_a_visitor_is_itinerant():
    visit = along([(-4000, 0, 230, 40), *STOP], "a00002")
    movements = movements_in(merged(circuits(2), visit))
    assert not any(one["inferred"] or one["touch_unknown"] for one in movements)
    assert [one["kind"] for one in movements if not one["local"]] == ["landings"]


def test_a_long_silence_on_the_runway_is_a_landing_and_a_take_off():
    arrival = above(60, along([(-4000, 0, 230, 40), *STOP]))
    departure = above(60, along([*TAKE_OFF, LAP[0]], start_s=400))
    assert counted(arrival + departure) == [("landings", "08"), ("takeoffs", "08")]


def test_one_that_landed_and_is_next_heard_in_flight_has_taken_off():
    later = along([(-9000, 9000, 800, 50), (-12_000, 9000, 800, 50)], start_s=3000)
    *_, missed = movements_in(circuits(1) + later)
    assert (missed["kind"], missed["inferred"], missed["lowest_ft"]) == ("takeoffs", True, None)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(12))
def test_any_pattern_of_gaps_gives_a_possible_sequence_and_no_more_than_was_flown(seed):
    rng = np.random.default_rng(seed)
    flown = along(DAY_OF_FLYING)
    is_heard = np.cumsum(rng.random(len(flown)) < 1 / rng.choice([3, 15, 40])) % 2 == 0
    has_altitude = rng.random(len(flown)) < rng.choice([0.8, 1])
    heard = [
        report if has_altitude[second] else replace(report, pressure_alt_m=None)
        for second, report in enumerate(flown)
        if is_heard[second]
    ]
    kinds = [movement["kind"] for movement in orjson.loads(orjson.dumps(movements_in(heard)))]
    assert all((earlier == "landings") == (later == "takeoffs") for earlier, later in pairwise(kinds))
    assert 4 <= sum(1 if kind in ("takeoffs", "landings") else 2 for kind in kinds) <= 6


def test_a_parked_aircraft_takes_no_room():
    observer = Observer(KBTP)
    log = FlightLog(KBTP)
    parked = straight((300, 150, KBTP.elevation_m), (0, 0, 0), range(0, 3000, 3), on_ground=True)
    rows = [row for tick in into_ticks(parked) for row in log.step(observer.observe(tick))]
    assert rows[-1]["movements"] == [] and len(log._flights["a00001"].track.track().time_s) < 10


def test_real_movements_that_are_barely_heard(real_data):
    watsonville = load_airport("KWVI")
    movements = movements_in(Recording(real_data / "captures/ga_kwvi_2025-12-13.jsonl.gz"), watsonville)
    found = {
        (one["callsign"], f"{local_time(watsonville, one['time_s']):%H:%M}", one["kind"]) for one in movements
    }
    assert found >= {
        ("N35XL", "09:46", "takeoffs"),
        ("N7807S", "11:26", "takeoffs"),
        ("N311JS", "12:06", "takeoffs"),
        ("N534VA", "12:17", "landings"),
        ("N66085", "13:25", "touch_and_goes"),
        ("N32539", "13:31", "touch_and_goes"),
        ("N733PV", "14:19", "landings"),
    }


def test_a_real_hour_at_a_field_in_the_desert(real_data):
    recording = Recording(real_data / "captures/ga_88nv_2023-08-29.jsonl.gz")
    kinds = Counter(one["kind"] for one in movements_in(recording, load_airport("88NV")))
    assert kinds == pytest.approx({"takeoffs": 13, "landings": 18}, abs=1)


def test_crossing_overhead_and_taxiing_are_no_operations():
    overhead = along([(-4000, 0, 330, 45), (4000, 0, 330, 45)])
    taxiing = along([(-700, 0, 0, 8), (700, 0, 0, 8)], "a00002")
    assert counted(merged(overhead, taxiing)) == []


def test_real_arrivals_agree_with_an_independent_count_of_short_finals(real_data):
    scenes = list(read_scenes(real_data / "trajair/7days3.zip", "test"))
    movements = movements_in([report for scene in scenes for report in scene.reports()])
    kinds = Counter(movement["kind"] for movement in movements if not movement["inferred"])
    assert kinds.total() - kinds["takeoffs"] == pytest.approx(short_finals(scenes), rel=0.1) != 0


def test_a_radars_echo_belongs_to_the_nearest_flight_and_not_to_one_that_has_parked():
    landed = along([(-2600, 0, 140, 35), *STOP], id="a00001")
    parked_s = landed[-1].time_s
    departing = along([*TAKE_OFF, (2300, 0, 220, 37)], id="a00002")
    departing = shifted(departing, parked_s + 5 - departing[0].time_s)
    heard = [one if one.time_s < parked_s + 45 else replace(one, id="~b00001") for one in departing]
    assert [kind for kind, _ in counted(merged(landed, heard))] == ["landings", "takeoffs"]


def test_close_parallel_runways_are_told_apart_by_the_roll():
    airport = load_airport("KRHV")
    strip = Strip.named("31L", airport)
    aside_m = 0.9 * strip.parallel_threshold_m.imag
    final = [(-4000, aside_m, 200, 35), (-1300, aside_m, 45, 33), (-800, 0, 15, 31)]
    landing = SyntheticFlight.on(strip, through([*final, *STOP], turn_s=5), number=1, start_s=7200)
    (movement,) = movements_in(Traffic(airport, [landing], Faults(), seed=0).reports(), airport)
    assert (movement["kind"], movement["runway"]) == ("landings", "31L")
