"""The scripts are run seldom, so a change elsewhere can break one unseen."""

import importlib
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[1] / "scripts"
# `fuzz` needs Atheris, which is not among the development tools.
SCRIPTS = sorted({path.stem for path in FOLDER.glob("*.py")} - {"fuzz"})


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_loads_and_says_what_it_is_for(name):
    assert importlib.import_module(f"scripts.{name}").__doc__
