"""Builds engines from the settings. The commands and the Python interface all get theirs here."""

import gc
import pkgutil
import sys
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import structlog

from advisor import bundled
from advisor.config import Config
from advisor.conflicts.learned_risk import LearnedRisk
from advisor.conflicts.risk_model import RiskModel, checked_risk_model
from advisor.conflicts.risk_network import RiskWeights
from advisor.domain.airport import Airport
from advisor.domain.errors import AdvisorError, DamagedModel
from advisor.domain.plugins import located
from advisor.engine import Engine
from advisor.forecast.forecaster import Forecaster
from advisor.forecast.kinematic import KinematicForecaster
from advisor.forecast.plugin import CheckedForecaster
from advisor.surveillance.observer import Observer
from advisor.weights import model_folder, risk_weights

log = structlog.get_logger()


class _Loaded(NamedTuple):
    forecaster: Forecaster
    # Those of the model's own risk network, if it has one.
    risk_weights: RiskWeights | None = None
    problems: tuple[str, ...] = ()


@dataclass(frozen=True)
class Setup:
    """The settings, with the airport and the models that they name. Each is loaded once, on first use."""

    config: Config
    # A Python caller's own objects, or classes that take the airport. They come before the settings.
    own_forecaster: object = None
    own_risk: object = None
    own_airport: Airport | None = None
    # The untuned sampler, as a baseline.
    plain: bool = False
    # Of the sampler's starting noise.
    seed: int = 0
    # A command may change settings of the whole process. A notebook's are left as they are.
    owns_process: bool = True

    def engine(self) -> Engine:
        """Gives a new engine, which has heard nothing yet."""
        return Engine(self.airport, self.forecaster, self.config.alerts, self.config.range_m, self.risk)

    def second_engine(self) -> Engine:
        """Gives a new engine with plug-ins of its own, since a plug-in may remember what it was shown."""
        has_plugins = self.config.risk or ":" in self.config.forecaster
        return (replace(self) if has_plugins else self).engine()

    def observer(self) -> Observer:
        """Gives a new observer, for work that needs scenes and no alerts."""
        return Observer(self.airport, self.config.range_m)

    def with_config(self, config: Config) -> "Setup":
        return self if config == self.config else replace(self, config=config)

    @cached_property
    def airport(self) -> Airport:
        return self.own_airport or self.config.load_airport()

    @property
    def forecaster(self) -> Forecaster:
        return self._loaded.forecaster

    @property
    def problems(self) -> tuple[str, ...]:
        """What was wrong from the start, for `health` to tell."""
        return self._loaded.problems

    @cached_property
    def risk(self) -> RiskModel | None:
        """None stands for the shipped risk model."""
        if self.own_risk is not None:
            return checked_risk_model(*self._made(self.own_risk))
        if self.config.risk:
            plugin, _ = self._made(_imported("--risk", self.config.risk))
            return checked_risk_model(plugin, name=self.config.risk)
        own_weights = self._loaded.risk_weights
        return LearnedRisk(self.config.alerts, own_weights) if own_weights else None

    @cached_property
    def _loaded(self) -> _Loaded:
        name = self.config.forecaster
        if self.own_forecaster is not None:
            return _Loaded(CheckedForecaster(*self._made(self.own_forecaster)))
        if name == "linear":
            return _Loaded(KinematicForecaster("linear"))
        if name == "turn":
            return _Loaded(KinematicForecaster("turn"))
        if name != "goodflight":
            return _Loaded(CheckedForecaster(*self._made(_imported("--forecaster", name))))
        try:
            return self._goodflight(model_folder(self.config, self.airport))
        except DamagedModel as error:
            if self.config.model:
                raise
            # Nobody chose the fine-tuned model for this run, and alerts matter more than its small gain.
            problem = f"the fine-tuned model is damaged, so the shipped one is used: {error}"
            log.warning(problem)
            return self._goodflight(bundled.MODEL)._replace(problems=(problem,))

    def _goodflight(self, folder: Path) -> _Loaded:
        # Imported here because torch takes seconds to load.
        import torch

        from advisor.forecast.learned import LearnedForecaster

        if self.owns_process:
            # This saves the forecaster from switching to one thread and back at every tick.
            torch.set_num_threads(1)
            # The libraries' objects stay for good, and searching them for garbage would hold up a tick.
            gc.freeze()
        learned = LearnedForecaster(
            folder, self.airport, self.config.device, plain=self.plain, seed=self.seed
        )
        if learned.knows_airport:
            return _Loaded(learned, risk_weights(folder))
        log.warning(f"the model was not trained at {self.airport.icao}, so all forecasts are straight lines")
        return _Loaded(KinematicForecaster())

    def _made(self, plugin: object) -> tuple[object, str]:
        """Gives a plug-in's object and its name. A class or a function is called with the airport."""
        has_method = hasattr(plugin, "forecast") or hasattr(plugin, "assess")
        if isinstance(plugin, type) or (callable(plugin) and not has_method):
            label = getattr(plugin, "__name__", "the plug-in")
            try:
                plugin = plugin(self.airport)
            except Exception as error:
                raise AdvisorError(
                    f"{label} is called with the airport, and failed: {located(error)}"
                ) from error
        return plugin, str(getattr(plugin, "name", type(plugin).__name__))


def _imported(option: str, import_path: str) -> object:
    # An installed command does not look in the working directory, as `python -m` would.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return pkgutil.resolve_name(import_path)
    except Exception as error:
        raise AdvisorError(
            f"{option} {import_path}: cannot import it as module:name ({located(error)})"
        ) from error
