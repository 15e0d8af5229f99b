import json

import numpy as np
import pytest
import torch

from advisor.domain.airport import KBTP
from advisor.domain.errors import AdvisorError
from advisor.evaluation.accuracy import measure
from advisor.feeds.trajair import read_scenes
from advisor.forecast.kinematic import KinematicForecaster
from advisor.forecast.learned import LearnedForecaster
from advisor.nets.goodflight import Sampling
from advisor.training.batches import draw_rows
from advisor.training.examples import build_examples
from advisor.training.futures import flown_path
from advisor.training.recipe import Recipe
from advisor.training.trainer import Trainer
from tests.servers import advisor

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """Three made-up days of two aircraft in straight flight, in TrajAir's layout."""
    folder, rng = tmp_path_factory.mktemp("week"), np.random.default_rng(0)
    (folder / "train").mkdir()
    for day in (1, 2, 3):
        rows = [
            (second, address, -3 + 0.03 * second + rng.normal(0, 1e-4), address, 0.7, 1, 0)
            for second in range(200)
            for address in (1, 2)
        ]
        np.savetxt(folder / "train" / f"{day}.txt", rows)
    return folder


def test_a_resumed_run_ends_where_an_unbroken_one_does_and_learns(archive, tmp_path):
    examples, recipe = build_examples([read_scenes(archive, "fit")]), Recipe(steps=60, batch_size=32)

    def trained(name, last_step):
        trainer = Trainer(examples, recipe, CPU, tmp_path / name)
        trainer.train_until(last_step, lambda: None)
        return trainer

    untrained, _, resumed, unbroken = trained("none", 0), trained("a", 25), trained("a", 60), trained("b", 60)
    torch.testing.assert_close(resumed.averaged.state_dict(), unbroken.averaged.state_dict())
    before, after = (t.validate(examples, Sampling())["validation_ade_km"] for t in (untrained, resumed))
    assert after < before / 2
    with pytest.raises(AdvisorError, match="other data or settings"):
        Trainer(examples, Recipe(steps=61), CPU, tmp_path / "a")


def test_the_command_makes_a_model_that_loads(archive, tmp_path):
    result = advisor("train", archive, "--out", tmp_path, "--steps", 3)
    assert result.returncode == 0, result.stderr
    assert LearnedForecaster(tmp_path, KBTP).knows_airport
    assert json.loads((tmp_path / "manifest.json").read_text())["training"]["steps"] == 3
    (tmp_path / "snapshot.pt").unlink()
    assert "already holds a model" in advisor("train", archive, "--out", tmp_path).stderr


def test_a_stale_last_row_is_not_learnt_as_stopping_in_the_air():
    time_s = np.array([*range(20), 79], float)
    position_m = np.column_stack([4800 + 50 * time_s.clip(max=20), 0 * time_s, 900 + 0 * time_s])
    path = flown_path(time_s, position_m)
    assert path[60, 0] == pytest.approx(7800) and 0 < path[60, 3] < 1
    # Lost in the middle of the airspace, its future is simply unknown.
    assert not flown_path(time_s, position_m - (3000, 0, 0))[20:, 3].any()


def test_batches_hold_whole_ticks():
    tick = np.repeat(np.arange(0, 300, 3), 4)
    assert (draw_rows(tick, 40, np.random.default_rng(0)).reshape(-1, 4) % 4 == np.arange(4)).all()


def test_the_measure_counts_complete_windows_and_scores_them(archive):
    class Beside(KinematicForecaster):
        def forecast(self, scene):
            forecasts = super().forecast(scene)
            for forecast in forecasts:
                forecast.paths_m[...] += (0, 300, 400)
            return forecasts

    score = measure(read_scenes(archive, "validation"), Beside(), "paper")
    assert (score.windows, score.coverage) == (2 * 41, 1)
    assert (score.ade_km, score.fde_km) == pytest.approx((0.5, 0.5), abs=0.002)
