"""Flights that keep clear of each other, and the truth that is written beside them."""

import json
from collections import Counter

import numpy as np
import pytest
from structlog.testing import capture_logs

from advisor.airports import load_airport
from advisor.conflicts.settings import AlertSettings
from advisor.domain.airport import KBTP
from advisor.synthetic.airfield import sequencing
from advisor.synthetic.airfield.runway_use import uses_of
from advisor.synthetic.airfield.sequencing import Sequencer, Slot
from advisor.synthetic.airfield.strip import Strip
from advisor.synthetic.scenarios.flying import fly_scenario
from advisor.synthetic.scenarios.scenario import Scenario
from advisor.synthetic.scripts import through
from advisor.synthetic.truth import truth_of
from tests.flights import LAP, STOP, TAKE_OFF, TOUCH
from tests.servers import advisor

STRIP = Strip(KBTP, 0)
TWO_LAPS_M = through([*TAKE_OFF, *LAP, *TOUCH, *LAP, *STOP], turn_s=9)
_, TOUCH_AND_GO, _ = uses_of(TWO_LAPS_M)


def test_a_departure_waits_for_the_one_ahead():
    sequencer = Sequencer(KBTP)
    first, second = (sequencer.fit(Slot(0, TWO_LAPS_M), STRIP) for _ in range(2))
    assert first.start_s == 0 and 0 < second.start_s <= 120
    assert TWO_LAPS_M[second.start_s, 2] > 45
    assert np.array_equal(second.path_m, TWO_LAPS_M)


def test_a_pilot_extends_downwind_for_traffic_on_final(monkeypatch):
    monkeypatch.setattr(sequencing, "_PATIENCE_S", 0)
    sequencer = Sequencer(KBTP)
    on_final = slice(TOUCH_AND_GO.row - 30, TOUCH_AND_GO.row)
    sequencer.fix(on_final.start, STRIP.to_airport(TWO_LAPS_M[on_final]))
    start_s, path_m = sequencer.fit(Slot(0, TWO_LAPS_M), STRIP)
    _, later, _ = uses_of(path_m)
    assert start_s == 0 and later.row - TOUCH_AND_GO.row > 15
    assert path_m[:, 0].min() < TWO_LAPS_M[:, 0].min() - 300
    assert path_m[later.row :] == pytest.approx(TWO_LAPS_M[TOUCH_AND_GO.row :])
    assert np.abs(np.diff(path_m, 2, axis=0)).max() < np.abs(np.diff(TWO_LAPS_M, 2, axis=0)).max() + 0.5


def test_a_pilot_goes_around_for_one_that_stands_on_the_runway():
    sequencer = Sequencer(KBTP)
    # It stays for so long that neither a later start nor a longer downwind gets past it.
    departing_m = through([(-9000, 0, 450, 40), *LAP[3:], *TOUCH, *LAP[:2]], turn_s=9)
    sequencer.fix(0, STRIP.to_airport(np.tile((0.0, 0, 0), (2000, 1))))
    slot = sequencer.fit(Slot(0, departing_m), STRIP)
    assert slot.start_s == 0 and [use.kind for use in uses_of(slot.path_m)] == ["go_arounds"]
    assert slot.path_m[:, 2].min() > 45


@pytest.mark.parametrize("code", ["KBTP", "KWVI", "KLVK"])
def test_the_only_conflicts_of_a_busy_morning_are_those_ordered(generator, code):
    def encounters(**more):
        ordered = [{"kind": "base-vs-final", "at_min": 40}, {"kind": "pass-abeam", "at_min": 80}]
        scenario = Scenario(duration_min=180, flights_per_hour=25, encounters=ordered, **more)
        return truth_of(fly_scenario(scenario, generator, load_airport(code), 1), AlertSettings())[
            "encounters"
        ]

    (only,) = encounters()
    assert only["kind"] == "base-vs-final" and only["foreseeable"]
    assert abs(only["time"] - Scenario(duration_min=60, flights_per_hour=1).time_s(40)) <= 2
    assert sum(one["kind"] is None for one in encounters(give_way=False)) > 5


def test_a_field_that_is_too_busy_says_so(generator):
    with capture_logs() as logged:
        flown = fly_scenario(Scenario(duration_min=5, flights_per_hour=3000), generator, KBTP, 1)
    assert len(flown.traffic.flights) == 250 and "found no gap" in logged[0]["event"]


def test_the_truth_scores_the_counter_and_the_alerter(tmp_path):
    (tmp_path / "day.toml").write_text(
        'duration_min = 90\nflights_per_hour = 12\n[[encounters]]\nkind = "head-on"\nat_min = 30\n'
    )
    done = advisor(
        "synth", tmp_path / "day.toml", "--out", tmp_path / "day.csv", "--truth", tmp_path / "truth.json"
    )
    assert done.returncode == 0, done.stderr
    assert advisor("report", tmp_path / "day.csv", "--out", tmp_path / "report.html").returncode == 0
    truth, report = (json.loads((tmp_path / name).read_text()) for name in ("truth.json", "report.json"))

    assert truth["source"] == "synthetic" and len(truth["movements"]) > 15
    assert Counter(movement["kind"] for movement in truth["movements"]) == +Counter(truth["operations"])
    assert all(abs(report["operations"][kind] - count) <= 1 for kind, count in truth["operations"].items())
    (encounter,) = truth["encounters"]
    assert encounter["aircraft"] == truth["ordered"][0]["aircraft"] and encounter["horizontal_ft"] < 300
    assert any(
        [alert["first_id"], alert["second_id"]] == encounter["aircraft"]
        and alert["time_s"] < encounter["first_time"]
        for alert in report["raised_alerts"]
    )
