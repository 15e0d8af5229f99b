"""The one runner: it observes, forecasts and looks for conflicts, a tick at a time or in batches."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from advisor.conflicts.monitor import ConflictMonitor
from advisor.conflicts.phrases import emergency_text
from advisor.conflicts.risk_model import RiskModel
from advisor.conflicts.settings import AlertSettings
from advisor.domain.airport import Airport
from advisor.domain.alert import Alert
from advisor.domain.errors import AdvisorError, describe_failure
from advisor.domain.event import Event
from advisor.domain.forecast import Forecast
from advisor.domain.messages import Tick
from advisor.domain.passes import NO_PASSES, Passes
from advisor.domain.scene import DEFAULT_RANGE_M, Scene
from advisor.engine.memory import Memory, copy_of, parts_of
from advisor.engine.step import Step
from advisor.forecast.forecaster import BATCH_AIRCRAFT, Forecaster
from advisor.forecast.kinematic import KinematicForecaster
from advisor.forecast.scorekeeper import Scorekeeper
from advisor.surveillance.observer import Observer

# A batch ends here even if it has few aircraft, which bounds the messages that are held. A judgement.
_BATCH_TICKS = 1000
_BATCH_MESSAGES = 20_000


def every_scene(scene: Scene) -> bool:
    return True


def no_scene(scene: Scene) -> bool:
    return False


class _Observed(NamedTuple):
    """A tick that has been through the tracker, and waits for its forecasts."""

    tick: Tick
    scene: Scene
    begins_anew: bool
    needs_forecasts: bool
    events: tuple[Event, ...]
    emergencies: tuple[Event, ...]
    positions: int
    drops: dict[str, int]


class _Forecasted(NamedTuple):
    forecasts: Sequence[Forecast]
    error: str | None = None


class Engine:
    def __init__(
        self,
        airport: Airport,
        forecaster: Forecaster,
        settings: AlertSettings | None = None,
        range_m: float = DEFAULT_RANGE_M,
        risk: RiskModel | None = None,
        passes: Passes = NO_PASSES,
    ) -> None:
        """Without a `risk` it uses the shipped one. `passes` are the field's, from an earlier run."""
        self.airport = airport
        self.forecaster = forecaster
        self.settings = settings or AlertSettings()
        self.range_m = range_m
        self.risk = risk
        self._observer = Observer(airport, range_m, passes)
        self._scorekeeper = self._new_scorekeeper()
        self._monitor = ConflictMonitor(airport, self.settings, risk)
        self._degraded_ticks: Counter[str] = Counter()
        self._time_s = 0
        self._describe_emergency = partial(emergency_text, airport)

    def step(self, tick: Tick) -> Step:
        """Gives the step of one tick, at once."""
        (step,) = self._finish([self._observe(tick, every_scene)])
        return step

    def run(
        self, ticks: Iterable[Tick], wants_forecasts: Callable[[Scene], bool] = every_scene
    ) -> Iterator[Step]:
        """Gives the same steps as `step` would, sooner, by giving the model many ticks at once.

        The tracker reads ahead, but each scene holds only its own past. Scenes for which `wants_forecasts` is
        false are forecast only if the alerts need it, so the alerts never depend on it.
        """
        for batch in self._batches(ticks, wants_forecasts):
            yield from self._finish(batch)

    @property
    def model_names(self) -> dict[str, str]:
        """Says what made its results, so that a plug-in's are not taken for the shipped models'."""
        return {"forecaster": self.forecaster.name, "risk": self.risk.name if self.risk else "shipped"}

    def stop(self) -> list[Alert]:
        """Forgets all traffic, and returns the clearing of every alert that was on."""
        self._observer.forget_traffic()
        return self._begin_anew()

    def memory(self) -> Memory:
        """Gives a copy of all that it remembers. It must not be asked in the middle of a `run`."""
        parts = (self._observer, self._scorekeeper, self._monitor, self._degraded_ticks, self._time_s)
        return copy_of(parts, self._monitor.risk_model)

    def recall(self, memory: Memory) -> None:
        """Goes back or on to where an engine with the same settings was when it gave that memory."""
        parts = parts_of(memory, self._monitor.risk_model)
        self._observer, self._scorekeeper, self._monitor, self._degraded_ticks, self._time_s = parts

    def _batches(
        self, ticks: Iterable[Tick], wants_forecasts: Callable[[Scene], bool]
    ) -> Iterator[list[_Observed]]:
        batch: list[_Observed] = []
        aircraft = 0
        messages = 0
        try:
            for tick in ticks:
                observed = self._observe(tick, wants_forecasts)
                batch.append(observed)
                messages += len(tick.messages)
                if observed.needs_forecasts:
                    aircraft += len(observed.scene.aircraft)
                if aircraft >= BATCH_AIRCRAFT or messages >= _BATCH_MESSAGES or len(batch) >= _BATCH_TICKS:
                    yield batch
                    batch = []
                    aircraft = 0
                    messages = 0
        except AdvisorError:
            # What was read before the fault in a recording still counts.
            yield batch
            raise
        yield batch

    def _observe(self, tick: Tick, wants_forecasts: Callable[[Scene], bool]) -> _Observed:
        begins_anew = self._observer.begins_anew(tick)
        scene = self._observer.observe(tick)
        is_needed = wants_forecasts(scene) or Scorekeeper.samples(scene) or self._monitor.may_conflict(scene)
        events, emergencies = self._observer.emergencies.review(scene, self._describe_emergency)
        return _Observed(
            tick=tick,
            scene=scene,
            begins_anew=begins_anew,
            needs_forecasts=is_needed and bool(scene.aircraft),
            events=events,
            emergencies=emergencies,
            positions=self._observer.positions,
            drops=dict(self._observer.drops),
        )

    def _finish(self, batch: Sequence[_Observed]) -> Iterator[Step]:
        forecasted = iter(self._forecast([observed.scene for observed in batch if observed.needs_forecasts]))
        for observed in batch:
            yield self._advise(observed, next(forecasted) if observed.needs_forecasts else _Forecasted(()))

    def _forecast(self, scenes: Sequence[Scene]) -> list[_Forecasted]:
        if len(scenes) > 1 and hasattr(self.forecaster, "forecast_many"):
            # If a batch fails, only the scenes that also fail alone fall back, as they would have live.
            with suppress(Exception):
                return [_Forecasted(forecasts) for forecasts in self.forecaster.forecast_many(scenes)]
        return [self._forecast_one(scene) for scene in scenes]

    def _forecast_one(self, scene: Scene) -> _Forecasted:
        try:
            return _Forecasted(self.forecaster.forecast(scene))
        except Exception as error:  # whatever broke the model, alerts must go on
            return _Forecasted(KinematicForecaster().forecast(scene), error=describe_failure(error))

    def _advise(self, observed: _Observed, forecasted: _Forecasted) -> Step:
        scene = observed.scene
        cleared = self._begin_anew() if observed.begins_anew else []
        self._time_s = scene.time_s
        outcomes = self._scorekeeper.settle(scene)
        forecasts = self._scorekeeper.vet(scene, forecasted.forecasts)
        mutes = self.settings.mute + observed.tick.mutes
        assessment = self._monitor.step(scene, forecasts, mutes)
        if forecasted.error:
            self._degraded_ticks["model_failure"] += 1
        if assessment.risk_error:
            self._degraded_ticks["risk_failure"] += 1
        if assessment.crowded:
            self._degraded_ticks["crowded_ticks"] += 1
        return Step(
            airport=self.airport,
            range_m=self.range_m,
            tick=observed.tick,
            scene=scene,
            forecasts=forecasts,
            conflicts=assessment.conflicts,
            alerts=assessment.alerts,
            alert_changes=(*cleared, *assessment.alert_changes),
            events=observed.events,
            emergencies=observed.emergencies,
            mutes=mutes,
            outcomes=outcomes,
            accuracy=self._scorekeeper.accuracy,
            model_error=forecasted.error,
            risk_error=assessment.risk_error,
            crowded=assessment.crowded,
            positions=observed.positions,
            drops=observed.drops | self._degraded_ticks,
        )

    def _new_scorekeeper(self) -> Scorekeeper:
        # A plug-in's forecasts are scored too, but are always passed on as it gave them.
        return Scorekeeper(self.airport, may_lean=self.forecaster.name == "goodflight")

    def _begin_anew(self) -> list[Alert]:
        self._scorekeeper = self._new_scorekeeper()
        return self._monitor.clear_all(self._time_s)
