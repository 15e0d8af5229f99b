import json
from dataclasses import replace

import numpy as np
import pytest

from advisor.airports import load_airport
from advisor.assembly import Setup
from advisor.cli.stress import stress
from advisor.config import Config
from advisor.domain.airport import KBTP
from advisor.domain.errors import AdvisorError
from advisor.engine import Engine
from advisor.feeds.recording import Recording
from advisor.forecast.kinematic import KinematicForecaster
from advisor.synthetic.flights import SyntheticFlight
from advisor.synthetic.scenarios.catalogue import ENCOUNTERS
from advisor.synthetic.scripts import through
from advisor.synthetic.stress.campaign import StressPlan, run_stress_test
from advisor.synthetic.stress.crowd import crowd_flights
from advisor.synthetic.stress.day import play_day
from advisor.synthetic.stress.results import CROWD, Score, Thresholds
from advisor.synthetic.stress.trial import Outcome, Span, play
from tests.flights import alert_changes
from tests.servers import advisor
from tests.synthetic.samples import EASTBOUND, START_S, WESTBOUND, traffic_of

WHOLE_FLIGHT = Span(first_s=START_S, last_s=START_S + 100)
# It heads for EASTBOUND, and turns away in time.
SWERVING = SyntheticFlight(
    2, START_S, through([(4000, 2520, 350, 50), (1200, 2520, 350, 50), (1200, 6000, 350, 50)])
)


class StandingStill:
    """A forecaster that sees nothing coming, so that only the backstop warns."""

    name = "standing-still"

    def forecast(self, scene):
        stopped = tuple(replace(aircraft, velocity_mps=np.zeros(3)) for aircraft in scene.aircraft)
        return KinematicForecaster().forecast(replace(scene, aircraft=stopped))


class Broken:
    """A plug-in of either kind that fails."""

    def __init__(self, airport):
        pass

    def forecast(self, scene):
        raise ValueError("no paths today")

    def assess(self, scene, forecasts):
        raise ValueError("no risks today")


def played(traffic, span=WHOLE_FLIGHT, forecaster=None):
    return play(Engine(KBTP, forecaster or KinematicForecaster()), traffic, span)


def test_a_trial_tells_warned_from_late_from_missed_from_false():
    warned = played(traffic_of(EASTBOUND, WESTBOUND))
    assert (len(warned.warnings_s), warned.false_alerts) == (1, 0)
    assert warned.least_warning_s > 30
    assert played(traffic_of(EASTBOUND, WESTBOUND), forecaster=StandingStill()).least_warning_s < 26
    assert played(traffic_of(EASTBOUND, WESTBOUND, loss=0.995)).warnings_s == [None]
    assert played(traffic_of(EASTBOUND, SWERVING)).false_alerts == 1


def test_a_false_alert_from_before_the_span_counts_only_while_its_cause_lasts():
    traffic = traffic_of(EASTBOUND, SWERVING)
    changes = [alert for alert in alert_changes(traffic.frames()) if alert.kind == "airborne"]
    just_raised = Span(first_s=changes[0].time_s + 1, last_s=START_S + 100)
    only_held = Span(first_s=changes[-1].time_s - 2, last_s=START_S + 100)
    assert played(traffic, just_raised).false_alerts == 1
    assert played(traffic, only_held).false_alerts == 0


def test_only_the_span_is_timed_and_an_alert_that_outlasts_its_conflict_is_not_false():
    # The two have just parted, and their alert is still held.
    outcome = played(traffic_of(EASTBOUND, WESTBOUND), Span(first_s=START_S + 86, last_s=START_S + 95))
    assert (outcome.warnings_s, outcome.false_alerts, len(outcome.ticks_ms)) == ([], 0, 10)


def test_a_crowd_keeps_its_size(generator):
    flights = crowd_flights(generator, KBTP, np.random.default_rng(0), aircraft=3, first_s=0, last_s=200)
    assert len(flights) > 3
    for time_s in range(200):
        assert sum(0 <= time_s - flight.start_s < len(flight.path_m) for flight in flights) == 3


@pytest.mark.parametrize(
    ("kinds", "crowds", "chosen_kinds", "chosen_crowds"),
    [
        ([], [], list(ENCOUNTERS), [5, 20, 70, 200]),
        ([], [0], list(ENCOUNTERS), []),
        ([], [9, 3, 9], [], [3, 9]),
        (["jet", "jet"], [], ["jet"], []),
    ],
)
def test_the_options_choose_the_rows(kinds, crowds, chosen_kinds, chosen_crowds):
    plan = StressPlan(kinds=kinds, crowds=crowds, runs=1, search_runs=0, reception="clean", seed=0)
    assert (plan.chosen_kinds(), plan.chosen_crowds()) == (chosen_kinds, chosen_crowds)


@pytest.mark.parametrize(
    ("kind", "least_s"),
    [
        ("slow-vertical-closure", 20),
        ("stacked-finals", 20),
        ("parallel-overshoot", 12),
        ("take-off-toward-traffic", 8),
        ("bad-altitude", 15),
    ],
)
def test_the_hard_kinds_are_warned_of(tmp_path, kind, least_s):
    plan = StressPlan(kinds=[kind], crowds=[], runs=2, search_runs=0, reception="clean", seed=0)
    result = run_stress_test(Setup(Config(), owns_process=False), plan, out=tmp_path)
    assert result.scores[0].conflicts == 2 and result.scores[0].least_warning_s >= least_s
    for airport_file in tmp_path.glob("*.toml"):
        assert len(load_airport(str(airport_file)).runways) == 2
    assert len(list(tmp_path.glob("*.toml"))) == (kind == "parallel-overshoot")


def test_a_day_counts_the_alerts_of_pairs_that_never_conflict():
    def per_hour(*flights):
        return play_day(Engine(KBTP, KinematicForecaster()), traffic_of(*flights), "clean")

    assert per_hour(EASTBOUND, WESTBOUND).airborne == 0
    swerved = per_hour(EASTBOUND, SWERVING)
    assert swerved.airborne * swerved.flight_hours == pytest.approx(1)


def test_a_day_alone_is_played_under_each_reception(tmp_path):
    done = advisor("stress", "--day-hours", 0.25, "--forecaster", "linear", "--json", tmp_path / "day.json")
    figures = json.loads((tmp_path / "day.json").read_text())
    assert "flight hour" in done.stdout and figures["scenarios"] == []
    assert [row["reception"] for row in figures["day"]] == ["clean", "typical", "poor"]


def test_each_threshold_fails_by_itself_and_a_crowd_may_have_false_alerts():
    outcome = Outcome(warnings_s=[None, 20, 30], false_alerts=2, ticks_ms=[5.0])
    score = Score.of("jet", 2, [outcome])
    assert (score.missed, score.median_warning_s, score.least_warning_s) == (1, 20, 0)
    met = Thresholds(max_missed_share=0.4, min_warning_s=20, max_false_alerts=2, max_tick_ms=5)
    assert list(met.failures_of(score)) == []
    for stricter, option in [
        (replace(met, max_missed_share=0.3), "--max-missed"),
        (replace(met, min_warning_s=21), "--min-warning"),
        (replace(met, max_false_alerts=1), "--max-false"),
        (replace(met, max_tick_ms=4), "--max-tick"),
    ]:
        (failure,) = stricter.failures_of(score)
        assert failure.endswith(option)
    assert list(Thresholds(max_false_alerts=0).failures_of(Score.of(CROWD, 20, [outcome]))) == []


def test_the_command_fails_past_a_threshold_and_saves_cases_that_replay(tmp_path, goodflight):
    rows = "--scenario head-on --scenario pass-overhead --aircraft 3 --runs 1 --search 1"
    out = tmp_path / "worst"
    done = advisor("stress", *rows.split(), "--min-warning", 100, "--out", out, "--json", out / "stress.json")
    assert done.returncode == 3, done.stderr
    assert "under --min-warning" in done.stderr
    figures = json.loads((out / "stress.json").read_text())
    head_on, overhead, crowd = figures["scenarios"]
    assert (head_on["conflicts"], head_on["missed"]) == (1, 0)
    assert overhead["false_alerts"] == 0
    assert crowd["aircraft"] == 3
    (saved,) = [case["file"] for case in figures["worst"] if case["scenario"] == "head-on"]
    recording = Recording(out / saved)
    assert recording.source == "synthetic"
    assert any(alert.kind == "airborne" for alert in alert_changes(recording, goodflight))


@pytest.mark.parametrize(
    ("plugins", "cause"),
    [
        ({"forecaster": f"{__name__}:Broken"}, "the forecaster failed: .*no paths today"),
        ({"forecaster": "linear", "risk": f"{__name__}:Broken"}, "the risk model failed: .*no risks today"),
    ],
)
def test_a_plugin_that_fails_stops_the_command(plugins, cause):
    with pytest.raises(AdvisorError, match=cause):
        stress(scenario=["head-on"], runs=1, search=0, **plugins)


def test_an_alert_that_names_a_shadow_is_about_its_flight():
    traffic = traffic_of(EASTBOUND, WESTBOUND)
    assert traffic.flights_behind(("f00002", "~f80001")) == ("f00001", "f00002")
    assert traffic.flights_behind(("f00001", "~f80001")) == ("f00001", "f00001")
