import json
import shutil

import numpy as np
import pytest
import torch

from advisor import bundled
from advisor.domain.airport import KBTP
from advisor.domain.errors import AdvisorError
from advisor.evaluation.accuracy import measure
from advisor.feeds.trajair import read_scenes
from advisor.forecast.kinematic import KinematicForecaster
from advisor.forecast.learned import LearnedForecaster
from advisor.nets.checkpoint import Checkpoint
from advisor.nets.goals import conflict_graph
from tests.flights import advisories, merged, report, scenes, straight

DOWNWIND = straight((0, -1400, 680), (45, 0, 0), range(45))


def test_twenty_candidates_that_start_at_the_aircraft_and_know_the_pattern(goodflight):
    scene = scenes(DOWNWIND)[44]
    (forecast,) = goodflight.forecast(scene)
    assert forecast.paths_m.shape == (20, 13, 3)
    assert forecast.probabilities.sum() == pytest.approx(1)
    assert (np.diff(forecast.probabilities) <= 0).all()
    assert np.allclose(forecast.paths_m[:, 0], scene.aircraft[0].position_m)
    on_centre_line = np.abs(forecast.paths_m[:, -1, 1]) < 200
    assert forecast.probabilities[on_centre_line].sum() > 0.5


def test_candidates_come_at_once_and_for_departures(goodflight):
    assert len(advisories(DOWNWIND[:2], goodflight)[-1].forecasts[0].probabilities) == 20
    (leaving,) = goodflight.forecast(scenes(straight((2000, 2500, 900), (35, 40, 2), range(20)))[19])
    speeds = np.linalg.norm(np.diff(leaving.paths_m[..., :2], axis=1), axis=-1) / 10
    assert np.linalg.norm(leaving.paths_m[0, -1, :2] - KBTP.centre_m) > 7000
    assert speeds[:5].min() > 30


@pytest.mark.parametrize("start", [(9000, 0, 700), (0, 1000, 3000), (0, 1000)])
def test_outside_the_trained_airspace_the_forecast_is_a_labelled_line(goodflight, start):
    (forecast,) = goodflight.forecast(scenes(straight(start, (50, 0, 0)[: len(start)], range(10)))[9])
    assert (forecast.forecaster, forecast.probabilities.tolist()) == ("linear", [1])
    assert forecast.paths_m[0, -1, 0] == pytest.approx(start[0] + 50 * 129, abs=1)


def test_sixty_aircraft_go_through_together(goodflight):
    flights = [
        straight((-2000 + 70 * i, 40 * i, 700), (40, 0, 0), range(6), f"a000{i:02}") for i in range(60)
    ]
    assert [len(f.probabilities) for f in goodflight.forecast(scenes(merged(*flights))[5])] == [20] * 60


def test_only_a_neighbour_in_the_conflict_graph_changes_a_forecast(goodflight):
    def with_other(start, velocity):
        return goodflight.forecast(
            scenes(merged(DOWNWIND, straight(start, velocity, range(45), "b00000")))[44]
        )[0]

    (alone,) = goodflight.forecast(scenes(DOWNWIND)[44])
    assert np.allclose(with_other((-1000, 1000, 1200), (-40, 40, 0)).paths_m, alone.paths_m, atol=0.1)
    assert not np.allclose(
        with_other((7000, 0, 700), (-40, 0, -2)).probabilities, alone.probabilities, atol=1e-3
    )


def test_the_conflict_graph_joins_near_routes_of_one_tick():
    routes = torch.tensor([0.0, 0.5, 9.0, 0.0]).view(4, 1, 1, 1).expand(4, 2, 3, 3)
    me, other = conflict_graph(routes, torch.tensor([0, 0, 0, 1]))
    assert sorted(zip(me.tolist(), other.tolist(), strict=True)) == [(0, 1), (1, 0)]


def test_guidance_pushes_paths_further_from_the_goal_free_ones():
    network = Checkpoint.load(bundled.MODEL).network
    features, noise = torch.zeros(1, network.architecture.features), torch.zeros(1, 1, 12, 3)
    to_the_left = torch.tensor([[[[1.5, 0.5, 0], [2.0, 2.0, 0], [2.0, 3.5, 0]]]])
    with torch.no_grad():
        free, plain, guided = (
            network.generator.sample(features, to_the_left, noise, 1, w)[0, 0, -1, 1] for w in (-1, 0, 1)
        )
    assert free < plain < guided
    assert plain == pytest.approx(3.5, abs=0.7)


def test_the_turn_forecast_follows_a_circle():
    def on_circle(second):
        return [1000 * np.sin(second / 20), 3000 - 1000 * np.cos(second / 20), 700]

    (forecast,) = KinematicForecaster("turn").forecast(
        scenes([report(s, on_circle(s)) for s in range(41)])[40]
    )
    assert np.linalg.norm(forecast.paths_m[0, 3] - on_circle(70)) < 200


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
def test_cuda_agrees_with_the_cpu(goodflight):
    scene = scenes(DOWNWIND)[44]
    on_gpu = LearnedForecaster(bundled.MODEL, KBTP, "cuda").forecast(scene)[0]
    assert np.allclose(on_gpu.paths_m[0], goodflight.forecast(scene)[0].paths_m[0], atol=5)


@pytest.mark.parametrize(
    ("file", "damage", "cause"),
    [
        ("weights.safetensors", lambda data: data[:-1] + bytes([data[-1] ^ 1]), "damaged weights"),
        ("manifest.json", lambda data: data[:50], "damaged manifest"),
        (
            "manifest.json",
            lambda data: json.dumps({**json.loads(data), "format": 2}).encode(),
            "newer release",
        ),
        ("manifest.json", lambda data: data.replace(b'"goals": 30', b'"goals": 31'), "do not fit"),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, file, damage, cause):
    folder = shutil.copytree(bundled.MODEL, tmp_path / "model")
    (folder / file).write_bytes(damage((folder / file).read_bytes()))
    with pytest.raises(AdvisorError, match=cause):
        LearnedForecaster(folder, KBTP)


@pytest.mark.parametrize(("protocol", "ade_km", "fde_km"), [("paper", 0.22, 0.32), ("received", 0.25, 0.36)])
def test_accuracy_of_the_shipped_weights(real_data, goodflight, protocol, ade_km, fde_km):
    score = measure(read_scenes(real_data / "trajair/7days1.zip", "test"), goodflight, protocol, stride_s=20)
    assert score.windows > 3000 and score.coverage > 0.75
    assert score.ade_km <= ade_km and score.fde_km <= fde_km
