import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from advisor.api.arguments import setup_from
from advisor.api.evaluation import evaluate
from advisor.domain.airport import KBTP
from advisor.domain.errors import AdvisorError
from advisor.domain.forecast import OFFSETS_S, Forecast
from advisor.feeds.recording import ReadOptions, Recording
from advisor.forecast.kinematic import KinematicForecaster
from advisor.lab.datasets.reading import read_episodes
from advisor.lab.forecasts import metrics
from advisor.lab.forecasts.neighbours import NearestNeighbour
from advisor.lab.forecasts.scoring import score
from advisor.surveillance.observer import Observer
from tests.flights import flown, merged, report, scenes, steps_of, straight, write_tracks
from tests.servers import advisor

RIVAL = """
import numpy as np
from advisor.domain.forecast import OFFSETS_S, Forecast

class Parked:
    name = "<b>parked</b>"

    def __init__(self, airport):
        pass

    def forecast(self, scene):
        still = np.zeros((1, len(OFFSETS_S), 3))
        return [Forecast(a.id, self.name, np.ones(1), a.position_m + still) for a in scene.aircraft]
"""


def episodes(path, split="all"):
    return list(read_episodes(Recording(path, ReadOptions(split=split)), KBTP))


def measure(recorded, forecaster, protocol, stride_s=1):
    return score(recorded, Observer(KBTP), [forecaster], protocol, stride_s)[0].accuracy()


def errors_of(*fans_m):
    """Each fan's candidates are equally likely, and the truth stays at the origin."""
    forecasts = [Forecast("a00001", "fan", np.full(len(fan), 1 / len(fan)), fan) for fan in fans_m]
    return metrics.errors(metrics.stack_candidates(forecasts), np.zeros((len(fans_m), 120, 3)))


def fan_at(*beside_m):
    paths_m = np.zeros((len(beside_m), 13, 3))
    paths_m[:, :, 1] = np.array(beside_m)[:, None]
    return paths_m


class Beside(KinematicForecaster):
    def forecast(self, scene):
        return [replace(f, paths_m=f.paths_m + np.array([0, 300, 400])) for f in super().forecast(scene)]


class Spy(KinematicForecaster):
    def __init__(self):
        super().__init__()
        self.scenes = []

    def forecast(self, scene):
        self.scenes.append(scene)
        return super().forecast(scene)


def test_every_complete_window_is_counted_and_scored(archive):
    got = measure(episodes(archive, "validation"), Beside(), "paper")
    assert (got.windows, got.coverage, got.airborne.scored, got.heard.scored) == (82, 1, 82, 82)
    assert (got.ade_km, got.fde_km, got.worst_fde_km) == pytest.approx((0.5, 0.5, 0.5), abs=0.01)
    assert got.jitter_km < 0.002 and got.ade_interval_km is None


def test_errors_by_count_glev_and_calibration_of_a_known_fan():
    """Candidate i lies (20 - i) * 100 m beside the truth."""
    got = errors_of(fan_at(*range(2000, 0, -100)))
    assert got.ade_km[0] == pytest.approx([2.0, 1.6, 1.1, 0.6, 0.1])
    assert np.isnan(got.glev[0, 0])
    assert got.glev[0, 1:] == pytest.approx([24 / (k**2 - 1) for k in (5, 10, 15, 20)])
    assert got.is_nearest[0].argmax() == 19
    assert got.near_stated[0] == pytest.approx(0.3) and not got.near_observed[0]


@pytest.mark.parametrize(("count", "expected"), [(2, 1), (5, 1), (8, 24 / 63)])
def test_glev_of_fewer_than_k_candidates_is_that_of_those_there_are(count, expected):
    got = errors_of(fan_at(*range(100, 100 * count + 1, 100)), fan_at(*range(20)))
    assert got.glev[0, 2:] == pytest.approx([expected] * 3)


def test_only_the_twenty_likeliest_candidates_are_scored():
    got = errors_of(fan_at(*range(2500, 0, -100)), fan_at(700))
    assert got.ade_km[:, -1] == pytest.approx([0.6, 0.7])


def test_ade_and_fde_each_take_their_own_best_candidate():
    paths_m = np.zeros((2, 13, 3))
    paths_m[0, -1, 0], paths_m[1, 1:-1, 0] = 1200, 1000
    got = errors_of(paths_m)
    assert (got.ade_km[0, -1], got.fde_km[0, -1]) == pytest.approx((0.055, 0))


def test_jitter_ignores_progress_along_a_path_and_a_change_of_rank():
    east, north = (np.outer(OFFSETS_S, velocity) for velocity in ((50, 0, 0), (0, 50, 0)))
    later = np.stack([north + np.array([0, 50, 0]), east + np.array([50, 0, 0])])
    fan, likeliest = metrics.jitter(np.stack([east, north]), later, np.array([0.5, 0.5]))
    assert fan == pytest.approx(0) and likeliest == pytest.approx(0.05 * 56 * 2**0.5)


def test_the_received_protocol_sees_what_replay_sees_and_the_paper_protocol_more(tmp_path):
    flight = straight((-4000, 900, 700), (40, 0, 0), [*range(50), *range(60, 200)])
    path = write_tracks(tmp_path / "gap.csv", flight)
    replayed = {a.scene.time_s: a.scene for a in steps_of(Recording(path))}
    received, paper = Spy(), Spy()
    assert measure(episodes(path), received, "received").windows == 41
    for scene in received.scenes:
        assert np.array_equal(
            scene.aircraft[0].window, replayed[scene.time_s].aircraft[0].window, equal_nan=True
        )
    measure(episodes(path), paper, "paper")
    assert [max(s.aircraft[0].age_s for s in spy.scenes) for spy in (received, paper)] == [10, 0]


def test_a_recording_is_cut_at_silences_without_wild_or_distant_positions(tmp_path):
    passes = [straight((-4000, 900, 700), (40, 0, 0), np.arange(0.3, 170), f"a0000{n}") for n in range(6)]
    passes = [[replace(r, time_s=r.time_s + 500 * n) for r in flight] for n, flight in enumerate(passes)]
    noise = [
        report(100.7, (0, -3000, 700), "a00000"),
        *straight((9000, 0, 700), (9, 0, 0), range(3000), "b00000"),
    ]
    recorded = episodes(write_tracks(tmp_path / "day.csv", merged(*passes, noise)))
    assert [[flight.id for flight in episode.flights] for episode in recorded] == [
        [f"a0000{n}"] for n in range(6)
    ]
    got = measure(recorded, KinematicForecaster(), "received")
    assert got.windows == 60 and got.worst_ade_km < 0.01


def test_intervals_treat_a_scene_as_one_observation(tmp_path):
    """Five scenes of 41 windows; only the last aircraft stops climbing, and its errors alone are large."""
    flights = [
        [
            report(500 * n + s, (-4000 + 40 * s, 900, 500 + 4 * min(s, 80 if n == 4 else s)))
            for s in range(200)
        ]
        for n in range(5)
    ]
    got = measure(
        episodes(write_tracks(tmp_path / "day.csv", merged(*flights))), KinematicForecaster(), "paper"
    )
    assert got.fde_km == pytest.approx(0.4 / 5, abs=0.01)
    assert got.fde_interval_km == pytest.approx((0, 3 * 0.4 / 5), abs=0.01)


def test_nearest_neighbour_offers_one_path_from_each_flight(tmp_path):
    lanes = [straight((-3000, y, 700), (v, 0, 0), range(170), f"a000{v}") for y, v in ((0, 30), (2000, 40))]
    nearest = NearestNeighbour(episodes(write_tracks(tmp_path / "lanes.csv", merged(*lanes))))
    (forecast,) = nearest.forecast(scenes(straight((-1500, 1900, 700), (38, 0, 0), range(9)))[8])
    assert forecast.paths_m[:, -1, 0] - forecast.paths_m[:, 0, 0] == pytest.approx([4800, 3600], abs=2)


def test_nearest_neighbour_finds_what_a_search_of_every_state_finds(tmp_path):
    """Forty flights circle at their own speeds. The search passes over most of their states."""
    rng = np.random.default_rng(0)

    def circling(number):
        centre_m = rng.uniform(-1500, 1500, 2)
        rate = rng.choice([-1, 1]) * rng.uniform(0.02, 0.04)

        def position_at(second):
            return (*centre_m + 1500 * np.array([np.cos(rate * second), np.sin(rate * second)]), 700)

        return flown(position_at, range(260), f"a000{number:02}")

    (episode,) = episodes(write_tracks(tmp_path / "circles.csv", merged(*map(circling, range(40)))))
    scene = scenes(straight((0, 900, 700), (38, 9, 0), range(9)))[8]
    (aircraft,) = scene.aircraft
    best = []
    for flight in episode.flights:
        rows = flight.complete_windows()[::3]
        record_m = flight.recorded_m
        place = (record_m[rows] - aircraft.position_m) / (400, 400, 200)
        motion = ((record_m[rows] - record_m[rows - 5]) / 5 - aircraft.velocity_mps) / (6, 6, 2)
        unlikeness = (place**2 + motion**2).sum(axis=1)
        row = rows[unlikeness.argmin()]
        best.append((unlikeness.min(), (record_m[row + 120] - record_m[row]).tolist()))
    (forecast,) = NearestNeighbour([episode]).forecast(scene)
    expected_m = np.array([moved_m for _, moved_m in sorted(best)[:20]])
    assert forecast.paths_m[:, -1] - aircraft.position_m == pytest.approx(expected_m)


def test_python_scores_an_object_and_returns_plain_values(archive):
    (got,) = evaluate(archive, split="validation", protocol="paper", forecaster=Beside(), baselines=False)
    assert json.loads(json.dumps(got))["ade_km"] == pytest.approx(0.5, abs=0.01)
    assert (got["split"], got["windows"], got["baselines"]) == ("validation", 82, [])
    (ahead,) = evaluate(str(archive), split="validation", ahead=30, forecaster=Beside())
    assert (ahead["seconds"], ahead["aircraft"]) == (30, 2)
    assert (ahead["likeliest_km"], ahead["straight_line_km"]) == pytest.approx((0.5, 0), abs=0.02)


@pytest.mark.parametrize("measure", [{}, {"ahead": 30}])
def test_a_forecaster_that_fails_stops_the_measure(archive, measure):
    class Broken(KinematicForecaster):
        def forecast(self, scene):
            raise ZeroDivisionError("no paths")

    with pytest.raises(AdvisorError, match=r"ZeroDivisionError: no paths, at line \d+"):
        evaluate(archive, split="validation", forecaster=Broken(), **measure)


def test_a_rival_plugs_in_and_gets_a_table_json_and_a_page(archive, tmp_path, monkeypatch):
    (tmp_path / "rival.py").write_text(RIVAL)
    monkeypatch.chdir(tmp_path)
    outputs = "--json", "out.json", "--html", "out.html"
    result = advisor("evaluate", archive, "--split", "validation", "--forecaster", "rival:Parked", *outputs)
    assert result.returncode == 0, result.stderr
    paper, received = json.loads((tmp_path / "out.json").read_text())
    assert (paper["protocol"], received["protocol"]) == ("paper", "received")
    assert paper["fde_km"] == pytest.approx(3.6, abs=0.01) and f"{paper['fde_km']:.3f}" in result.stdout
    assert [b["forecaster"] for b in paper["baselines"]] == ["linear", "turn", "nearest"]
    page = (tmp_path / "out.html").read_text()
    assert page.count("<img") == 6 and "&lt;b&gt;parked" in page and "<b>" not in page


def test_the_documented_rival_runs(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/accuracy.md").read_text()
    (tmp_path / "documented.py").write_text(page.split("```python\n")[1].split("```")[0])
    monkeypatch.syspath_prepend(tmp_path)
    scene = scenes(straight((0, 2000, 700), (50, 0, 0), range(5)))[4]
    (forecast,) = setup_from(forecaster="documented:Slowing").forecaster.forecast(scene)
    assert forecast.paths_m[:, -1, 0] == pytest.approx([6200, 4400], abs=1)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (("np.ones(1)", "np.ones(1) / 2"), "sum to 1"),
        (("len(OFFSETS_S)", "120"), r"must be \(K, 13, 3\)"),
        (("np.zeros", "np.nan * np.zeros"), "not finite"),
        (("in scene.aircraft", "in []"), "one Forecast for each"),
        (("def forecast", "def predict"), "forecast.scene. method"),
        (("class Parked", "class Other"), "cannot import"),
    ],
)
def test_a_rival_that_breaks_the_contract_is_told_how(tmp_path, monkeypatch, fault, cause):
    (tmp_path / f"{tmp_path.name}.py").write_text(RIVAL.replace(*fault))
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(AdvisorError, match=cause):
        setup_from(forecaster=f"{tmp_path.name}:Parked").forecaster.forecast(
            scenes([report(0, (0, 0, 700))])[0]
        )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"forecaster": "best"}, "module:name"),
        ({"risk": "nowhere:Risk"}, "module:name"),
        ({"split": "test"}, "no TrajAir scenes"),
        ({"protocol": "best"}, "not paper or received"),
        ({"stride": 0}, "at least 1"),
        ({"ahead": 121}, "over the limit of 120"),
        ({"ahead": 60, "alerts": True}, "cannot be given with"),
    ],
)
def test_mistakes_are_named_before_the_work_starts(archive, options, cause):
    with pytest.raises(AdvisorError, match=cause):
        evaluate(archive, **{"split": "train", "forecaster": "linear", **options})


def test_an_output_that_cannot_be_written_is_named_before_the_work_starts(archive):
    result = advisor("evaluate", archive, "--split", "train", "--html", "/nowhere/page.html")
    assert result.returncode and "no folder" in result.stderr and "Traceback" not in result.stderr


def test_bench_times_both_samplers(tmp_path):
    result = advisor("bench", "--aircraft", 2, "--ticks", 3, "--json", tmp_path / "bench.json")
    assert result.returncode == 0, result.stderr
    rows = json.loads((tmp_path / "bench.json").read_text())
    assert [(row["aircraft"], row["sampler"]) for row in rows] == [(2, "tuned"), (2, "plain")]
    assert all(0 < row["p50_ms"] <= row["p99_ms"] and row["peak_memory_mb"] > 50 for row in rows)


def test_accuracy_of_the_shipped_weights(real_data, goodflight):
    recorded = episodes(real_data / "trajair/7days1.zip", "validation")
    for protocol in ("paper", "received"):
        got = measure(recorded, goodflight, protocol, stride_s=10)
        assert got.windows > 1000 and got.coverage > 0.95
        assert got.ade_km <= 0.19 and got.fde_km <= 0.28 and got.likeliest_ade_km <= 0.6
