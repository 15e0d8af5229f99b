import json
import shutil

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from advisor import bundled
from advisor.domain.airport import KBTP
from advisor.domain.errors import AdvisorError
from advisor.lab.training.recipe import FactRecipe
from advisor.synthetic.airfield.strip import Strip
from advisor.synthetic.fact.model import FactModel
from advisor.synthetic.fact.pieces import End, X, Y
from advisor.synthetic.fact.scaling import denormalised, normalised
from advisor.synthetic.fact.sorties import Sortie, cut_into_pieces
from advisor.synthetic.fact.trainer import FactTrainer, held_out_loss
from advisor.synthetic.scripts import through
from tests.flights import LAP, STOP, TOUCH
from tests.servers import advisor


def two_circuits(runway=0):
    path_m = through([(-600, 0, 0, 20), *LAP, *TOUCH, *LAP, *STOP[:2]])
    return cut_into_pieces([Sortie(0, Strip(KBTP, runway).to_airport(path_m))], KBTP)


@given(st.lists(st.floats(-1, 1), min_size=8, max_size=8), st.sampled_from([3, 6, 8]))
def test_normalising_can_be_undone(shares, columns):
    states = (np.array([shares]) * (5000, 5000, 5000, 130, 130, 20, 130, 0.25))[:, :columns]
    assert denormalised(normalised(states)) == pytest.approx(states, abs=1e-6)


@pytest.mark.parametrize("runway", [0, 1])
def test_circuits_are_cut_at_the_runway_and_look_alike_from_either_end(runway):
    first, second = two_circuits(runway)
    assert first.ends == (End.GROUND, End.THROUGH)
    assert second.ends == (End.THROUGH, End.GROUND)
    assert first.runway == second.runway == runway
    assert abs(first.states[-1, X]) < 40
    assert first.states[:, Y].max() == pytest.approx(1400, abs=20)


def test_training_learns_and_resumes_exactly(tmp_path):
    pieces = two_circuits()
    recipe = FactRecipe(steps=24, batch_size=8, learning_rate=0.02)

    def trainer(snapshot_name):
        return FactTrainer(pieces, recipe, torch.device("cpu"), tmp_path / snapshot_name)

    unbroken = trainer("unbroken.pt")
    first_loss = held_out_loss(unbroken.averaged, pieces, batches=1)
    unbroken.train_until(24, lambda: None)
    assert held_out_loss(unbroken.averaged, pieces, batches=1) < 0.9 * first_loss

    trainer("stopped.pt").train_until(20, lambda: None)
    resumed = trainer("stopped.pt")
    resumed.train_until(24, lambda: None)
    assert torch.equal(resumed.averaged.head.weight, unbroken.averaged.head.weight)


def test_the_command_trains_a_model_that_opens_as_a_generator_only(archive, tmp_path):
    done = advisor("train", archive, "--fact", "--steps", 1, "--out", tmp_path / "run")
    assert done.returncode == 0, done.stderr
    assert FactModel.load(tmp_path / "run").routes.counts.sum() == 6
    with pytest.raises(AdvisorError, match="holds a goodflight model"):
        FactModel.load(bundled.MODEL)


def test_a_later_format_is_refused(tmp_path):
    folder = shutil.copytree(bundled.GENERATOR, tmp_path / "fact")
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"format": 99}))
    with pytest.raises(AdvisorError, match="newer release"):
        FactModel.load(folder)
