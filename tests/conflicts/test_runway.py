"""Legs, intentions and runway alerts."""

from dataclasses import replace
from itertools import groupby

import numpy as np
import orjson
import pytest

from advisor.domain.airport import KBTP
from advisor.engine import Engine
from advisor.feeds.ticks import into_ticks
from advisor.forecast.kinematic import KinematicForecaster
from advisor.service.payloads.wire import Wire
from tests.flights import T0, flown, merged, raised, scenes, steps_of, straight

SECONDS = range(70)
# It crosses the threshold of 08 at second 60.
LANDING = straight((-2100, 0, 505), (35, 0, -1.8), SECONDS, callsign="N1")
PARKED = straight((600, 150, 380), (0, 0, 0), range(400), "a00009")


def other(start, velocity, **fields):
    return straight(start, velocity, SECONDS, "a00002", callsign="N2", **fields)


@pytest.mark.parametrize(
    ("second_aircraft", "text", "by_s"),
    [
        (other((60, 0, 380), (0, 0, 0)), "Runway 08 occupied, N1 on a 1 mile final, N2 on the runway", 40),
        (other((1300, 5), (-8, 0), on_ground=True), "Runway 08 occupied", 40),
        (other((-2400, 60, 520), (37, -0.9, -1.9)), "Runway 08 two landing together", 30),
        (
            other((3700, 0, 510), (-35, 0, -1.8)),
            "Opposite directions, N1 on a 1 mile final runway 08, N2",
            30,
        ),
    ],
)
def test_runway_alerts(second_aircraft, text, by_s, forecaster):
    (alert,) = raised(merged(LANDING, second_aircraft), forecaster, ["runway"])
    assert alert.text.startswith(text.split(",")[0]) and all(
        name in alert.text for name in ("N1", "N2", "08")
    )
    assert alert.time_s <= T0 + by_s and alert.alert_id.endswith("-a00001-a00002-runway")


def test_a_take_off_against_an_arrival():
    rolling = flown(lambda s: (1440 - 0.8 * max(s - 10, 0) ** 2, 0, 380), range(40), "a00002")
    (alert,) = raised(merged(LANDING[:40], rolling), kinds=["runway"])
    assert alert.text.startswith("Opposite directions") and "runway 26" in alert.text


@pytest.mark.parametrize(
    "second_aircraft",
    [
        other((30, 70, 380), (0, 0, 0)),
        other((100, 90, 380), (8, 0, 0)),
        other((500, 0, 380), (12, 0, 0)),
        flown(lambda s: (700, 4 * max(s - 24, 0), 380), SECONDS, "a00002"),
        other((-3800, 0, 590), (35, 0, -1.8)),
        other((3700, 0, 900), (-45, 0, 0)),
    ],
    ids=[
        "holding short",
        "on the taxiway",
        "rolling out far ahead",
        "turning off",
        "well behind",
        "overhead",
    ],
)
def test_ordinary_use_of_the_runway_is_silent(second_aircraft, forecaster):
    assert raised(merged(LANDING, second_aircraft), forecaster, ["runway"]) == []


def take_off(acceleration_mps2=1.5, from_m=20, id="a00001"):
    """It begins its roll on 08 at second 15."""
    return flown(lambda s: (from_m + acceleration_mps2 / 2 * max(s - 15, 0) ** 2, 0, 380), range(40), id)


@pytest.mark.parametrize("acceleration_mps2", [1.0, 2.5])
@pytest.mark.parametrize(
    "ahead",
    [
        other((1100, 5), (0, 0), on_ground=True),
        other((1400, 0, 380), (-7, 0, 0)),
        other((700, 0, 380), (5, 0, 0)),
        other((900, -10), (1, 0), category="C2"),
    ],
    ids=["stopped", "backtracking", "taxiing on", "a vehicle"],
)
def test_a_take_off_toward_anything_on_the_runway_is_warned_of_early_in_the_roll(
    ahead, acceleration_mps2, forecaster
):
    (alert,) = raised(merged(take_off(acceleration_mps2), ahead[:40]), forecaster, ["runway"])
    assert "Runway 08 occupied, a00001 taking off" in alert.text
    assert 0 < (alert.time_s - T0 - 15) * acceleration_mps2 <= 20  # its speed, in m/s


def test_scatter_does_not_make_a_stopped_aircraft_seem_to_turn_off():
    times_s = []
    for seed in range(20):
        errors_m = np.random.default_rng(seed).normal(0, 10, (40, 2))
        stopped = flown(lambda s, errors_m=errors_m: errors_m[s] + (900, 0), range(0, 40, 2), "a00002")
        reports = merged(take_off(), [replace(one, on_ground=True) for one in stopped])
        times_s.append(min((alert.time_s - T0 for alert in raised(reports, kinds=["runway"])), default=99))
    (exact,) = raised(merged(take_off(), other((900, 0), (0, 0), on_ground=True)[:40]), kinds=["runway"])
    assert np.median(times_s) == exact.time_s - T0 and max(times_s) <= exact.time_s - T0 + 5


@pytest.mark.parametrize(
    "reports",
    [
        merged(take_off(), other((900, 70, 380), (0, 0, 0))),
        merged(take_off(from_m=300), other((20, 0, 380), (0, 0, 0))),
        merged(take_off(), take_off(from_m=80, id="a00002")),
        merged(straight((1300, 0, 380), (-9, 0, 0), SECONDS), other((20, 0, 380), (0, 0, 0))),
    ],
    ids=["holding short", "lined up behind", "a formation take-off", "taxiing back toward one that waits"],
)
def test_ordinary_departures_are_silent(reports, forecaster):
    assert raised(reports, forecaster) == []


def test_a_landing_that_has_passed_the_threshold_is_still_warned_of_a_backtrack(forecaster):
    landed = flown(lambda s: (-350 + 35 * s - 0.1 * s**2, 0, max(410 - 2 * s, 380)), range(30))
    backtracking = flown(lambda s: (1100 - 8 * (s - 12), 0, 380), range(12, 30), "a00002")
    (alert,) = raised(merged(landed, backtracking), forecaster, ["runway"])
    assert alert.time_s - T0 <= 20


def test_an_arrival_without_an_altitude_is_a_caution(forecaster):
    arrival = [replace(report, pressure_alt_m=None) for report in LANDING]
    (alert,) = raised(merged(arrival, other((200, 0, 380), (0, 0, 0))), forecaster, ["runway"])
    assert alert.level == "caution" and alert.time_s - T0 <= 40 and "final (altitude unknown)" in alert.text


@pytest.mark.parametrize(
    ("knots", "arriving", "ahead", "ahead_ft", "alerts"),
    [
        (68, "A1", "A1", 3200, False),
        (68, "A1", "A1", 2600, True),
        (100, "A1", "A1", 3200, True),
        (100, "A1", "A1", 4600, False),
        (100, "A2", "A1", 4600, True),
        (130, None, None, 4600, True),
        (68, "A1", "A3", 3200, True),
        (68, "A1", "C1", 3200, True),
    ],
)
def test_the_room_behind_a_landed_aircraft_depends_on_both(
    knots, arriving, ahead, ahead_ft, alerts, forecaster
):
    """`ahead_ft` is how far down the runway the one ahead is as the other crosses the threshold."""
    speed_mps = knots * 0.5144
    velocity_mps = np.array([speed_mps, 0, -0.052 * speed_mps])
    arrival = straight((0, 0, 395) - 50 * velocity_mps, velocity_mps, range(50), category=arriving)
    landed = other((ahead_ft * 0.3048 - 200, 0, 380), (4, 0, 0), category=ahead)[:50]
    assert bool(raised(merged(arrival, landed), forecaster, ["runway"])) == alerts


def test_an_aircraft_that_stops_on_the_runway_and_goes_quiet_still_counts(forecaster):
    waiting = other((100, 0, 380), (0, 0, 0))[:20]
    assert raised(merged(LANDING, waiting), forecaster, ["runway"])


def test_room_is_measured_from_a_displaced_threshold():
    displaced = replace(KBTP, ends=(replace(KBTP.ends[0], displaced_m=400), KBTP.ends[1]))
    arrival = straight((-1700, 0, 505), (35, 0, -1.8), range(60))
    reports = merged(arrival, other((860, 0, 380), (4, 0, 0))[:60])

    def alerts(airport):
        engine = Engine(airport, KinematicForecaster())
        return any(a.kind == "runway" for tick in into_ticks(reports) for a in engine.step(tick).alerts)

    assert alerts(displaced) and not alerts(KBTP)


def circuit(lowest_m):
    """Round a left-hand circuit on 08 from the downwind, down to a height and away again."""
    seconds, *axes = np.array(
        [
            (-10, 1500, 1400, 300),
            (60, -1500, 1400, 230),
            (95, -1500, 0, 140),
            (140, 150, 0, lowest_m),
            (155, 600, 0, lowest_m),
            (215, 2900, 0, 230),
            (260, 2900, 1800, 300),
        ]
    ).T

    def position(second):
        return [np.interp(second + np.linspace(-8, 8, 17), seconds, axis).mean() for axis in axes] + np.array(
            [0, 0, 380]
        )

    return flown(position, range(240))


@pytest.mark.parametrize(("lowest_m", "away"), [(0, "departure"), (70, "go-around")])
def test_the_legs_of_a_circuit_come_in_order(lowest_m, away):
    by_second = scenes(merged(circuit(lowest_m), PARKED[:240]))
    legs = [by_second[second].aircraft[0].leg for second in range(3, 240)]
    in_flight = [leg for leg, _ in groupby(leg for leg in legs if leg != "ground")]
    assert in_flight == ["downwind", "base", "final", away, "crosswind"]
    assert ("ground" in legs) == (lowest_m == 0)


def test_a_take_off_is_never_called_a_final():
    by_second = scenes(flown(lambda s: (20 + 0.7 * s**2, 0, 380 + 3 * max(s - 22, 0)), range(40)))
    assert [leg for leg, _ in groupby(by_second[s].aircraft[0].leg for s in range(40))] == [
        "ground",
        "departure",
    ]


def test_traffic_names_the_next_leg_and_the_runway_in_use(goodflight):
    ticks = steps_of(circuit(0)[:130], goodflight)

    def traffic(second):
        publications = Wire(KBTP, "replay").step(ticks[second], receiving=True)
        return orjson.loads(next(p for p in publications if p.topic.endswith("traffic")).body())

    for second, leg, following in ((40, "downwind", "base"), (80, "base", "final")):
        (aircraft,) = traffic(second)["aircraft"]
        assert (aircraft["leg"], aircraft["runway"], aircraft["next_leg"]) == (leg, "08", following)
        assert 0.6 < aircraft["next_leg_probability"] <= 1
    assert (traffic(40)["runway_in_use"], traffic(129)["runway_in_use"]) == (None, "08")


def test_a_straight_line_claims_no_intention():
    assert steps_of(LANDING[:9])[-1].intentions == (None,)
