"""A fine-tuned model that cannot be loaded."""

import json
import os
import shutil

import pytest

from advisor import bundled
from advisor.assembly import Setup
from advisor.config import settle_config
from advisor.domain.errors import AdvisorError
from advisor.service.doctor.installation import examine_models
from tests.flights import head_on
from tests.servers import (
    Receiver,
    wait_for,
)
from tests.service.waiting import health_with


@pytest.mark.parametrize("damaged", ["weights.safetensors", "manifest.json"])
def test_a_damaged_fine_tuned_model_gives_way_to_the_shipped_one_and_fails_the_doctor(data_folder, damaged):
    file = damage_a_fine_tuned_model(data_folder, damaged)
    setup = Setup(settle_config(None))
    finding = examine_models(setup)
    assert finding.verdict == "FAIL" and str(file) in finding.text
    assert setup.forecaster.name == "goodflight"
    with pytest.raises(AdvisorError, match=damaged):
        Setup(settle_config(None, model=file.parent)).engine()


def test_the_daemon_tells_of_a_damaged_fine_tuned_model(run, said, stack, data_folder):
    file = damage_a_fine_tuned_model(data_folder, "weights.safetensors")
    receiver = stack.enter_context(Receiver())
    run("--feed", receiver.url)
    receiver.play(head_on())
    assert health_with(said, "degraded", str(file))["model"] == "goodflight"
    assert wait_for(lambda: said("predictions"), "predictions")[-1]["forecaster"] == "goodflight"


def damage_a_fine_tuned_model(data_folder, name):
    file = shutil.copytree(bundled.MODEL, data_folder / "KBTP/model") / name
    if name == "manifest.json":
        file.write_text(json.dumps(json.loads(file.read_text()) | {"sampling": {"guidance": "much"}}))
    else:
        os.truncate(file, 1000)
    return file
