"""Generated flights at runways of any length, side and direction, in any wind."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from advisor.airports import load_airport
from advisor.domain.airport import KBTP
from advisor.synthetic.airfield.strip import Strip
from advisor.synthetic.fact.measures.fidelity import speeds_mps
from advisor.synthetic.paths import level_norm
from advisor.synthetic.scenarios.flying import fly_scenario
from advisor.synthetic.scenarios.scenario import Scenario
from scripts.synthetic import field_with, touchdown_shares

CIRCUITS = [{"kind": "circuits", "count": 12, "laps": 2}]


def flown(generator, airport=KBTP, **scenario):
    return fly_scenario(Scenario(duration_min=300, **scenario), generator, airport, seed=3).traffic.flights


@given(st.integers(0, 3), st.lists(st.floats(-9000, 9000), min_size=3, max_size=3))
def test_a_patterns_frame_can_be_left_and_entered(end, place):
    strip = Strip(load_airport("KWVI"), end)
    assert strip.from_airport(strip.to_airport(np.array(place))) == pytest.approx(place, abs=1e-6)


@pytest.mark.parametrize(
    ("length_m", "side", "displaced_m"),
    [(750, "left", 0), (750, "right", 0), (3000, "left", 0), (3000, "right", 600), (400, "left", 0)],
)
def test_flights_taxi_on_use_the_runway_keep_to_its_side_and_taxi_off(generator, length_m, side, displaced_m):
    airport = field_with(length_m, side)
    airport = replace(airport, ends=(replace(airport.ends[0], displaced_m=displaced_m), airport.ends[1]))
    flights = flown(generator, airport, runway="08", flights=CIRCUITS)
    shares = touchdown_shares(flights, airport)
    assert len(shares) >= 18 and ((shares > 0.02) & (shares < 0.5)).all()
    for flight in flights:
        x_m, y_m, heights_m = flight.path_m.T
        assert [use.kind for use in flight.uses][::2] == ["takeoffs", "landings"]
        is_rolling = (heights_m[1:] == 0) & (speeds_mps(flight.path_m, 1) > 10)
        assert all(airport.runways[0].holds(place_m) for place_m in flight.path_m[1:][is_rolling])
        assert heights_m[[0, -1]].tolist() == [0, 0] and np.abs(y_m[[0, -1]]).min() > 50
        assert np.sign(y_m[np.abs(y_m).argmax()]) == airport.ends[0].pattern_side
        assert heights_m[x_m < displaced_m - 100][-1] > 10
        assert level_norm(np.diff(flight.path_m, 2, axis=0)).max() < 12


@pytest.mark.parametrize(
    ("code", "scenario", "ends"),
    [
        ("KLVK", {"wind": {"from_deg": 260, "speed_kt": 10}}, {"25L", "25R"}),
        ("KWVI", {"runway": "20, 27"}, {"20", "27"}),
        ("KWVI", {"runway": [9]}, {"09"}),
        ("KBTP", {"wind": {"from_deg": 60, "speed_kt": 10}}, {"08"}),
    ],
)
def test_flights_use_the_runways_that_are_named_or_that_face_the_wind(generator, code, scenario, ends):
    airport = load_airport(code)
    flights = flown(generator, airport, flights_per_hour=6, **scenario)
    assert {flight.runway for flight in flights} == ends
    for flight in flights:
        runway = Strip.named(flight.runway, airport).runway
        assert all(runway.holds(flight.path_m[use.row]) for use in flight.uses if use.kind != "go_arounds")


def test_a_group_may_have_a_runway_of_its_own(generator):
    groups = [{"kind": "arrival", "count": 2, "runway": 27}, {"kind": "departure"}]
    flights = flown(generator, load_airport("KWVI"), runway=20, flights=groups)
    assert Counter(flight.runway for flight in flights) == {"27": 2, "20": 1}


def test_a_headwind_slows_the_final_and_hurries_the_downwind(generator):
    def along_mps(wind_kt):
        wind = {"from_deg": 72, "speed_kt": wind_kt}
        paths_m = [flight.path_m for flight in flown(generator, runway=8, flights=CIRCUITS, wind=wind)]
        steps_m = np.concatenate([np.diff(path_m[:, 0])[path_m[1:, 2] > 30] for path_m in paths_m])
        return np.percentile(steps_m, (10, 90))

    downwind_gain_mps, upwind_loss_mps = along_mps(0) - along_mps(20)
    assert 8 < downwind_gain_mps < 16 and 8 < upwind_loss_mps < 16


@pytest.mark.parametrize(("share", "faster"), [(0, 0), (0.25, 3), (1, 12)])
def test_the_mix_of_aircraft_is_the_one_asked_for(generator, share, faster):
    flights = flown(generator, runway=8, flights=CIRCUITS, faster_share=share)
    medians_mps = [np.median(speeds_mps(flight.path_m[flight.path_m[:, 2] > 0])) for flight in flights]
    assert sum(median_mps > 47.5 for median_mps in medians_mps) == faster
    assert touchdown_shares(flights, KBTP).max() < 0.5
    assert all(flight.path_m[-1, 0] < KBTP.runway_length_m for flight in flights)
