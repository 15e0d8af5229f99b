"""Turns scenes and their forecasts into conflicts and alerts."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

from advisor.conflicts.alerter import Alerter
from advisor.conflicts.area import AlertArea
from advisor.conflicts.conflict import Conflict
from advisor.conflicts.crowding import Crowding
from advisor.conflicts.detection import assess_risks, conflicts_in_flight
from advisor.conflicts.learned_risk import LearnedRisk
from advisor.conflicts.reach import Reach
from advisor.conflicts.risk_model import RiskModel
from advisor.conflicts.runway import find_runway_conflicts
from advisor.conflicts.settings import AlertSettings
from advisor.domain.airport import Airport
from advisor.domain.alert import Alert
from advisor.domain.errors import describe_failure
from advisor.domain.forecast import Forecast
from advisor.domain.mute import Mute
from advisor.domain.risk import Risk
from advisor.domain.scene import Scene


class Assessment(NamedTuple):
    """What the monitor concludes at one tick. `engine.step.Step` explains the fields."""

    conflicts: tuple[Conflict, ...]
    alerts: tuple[Alert, ...]
    alert_changes: tuple[Alert, ...]
    crowded: bool
    risk_error: str | None = None


class ConflictMonitor:
    def __init__(self, airport: Airport, settings: AlertSettings, risk: RiskModel | None = None) -> None:
        """Without a `risk`, it uses the shipped risk model."""
        self._airport = airport
        self._settings = settings
        self.risk_model = risk or LearnedRisk(settings)
        self._area = AlertArea(airport, settings)
        self._reach = Reach(airport, settings)
        self._alerter = Alerter(airport, settings)

    def may_conflict(self, scene: Scene) -> bool:
        """Where this is false, `step` finds no conflict and reads no forecast.

        It depends on the scene alone, so it may be asked ahead of the steps.
        """
        return len(scene.aircraft) > 1 and self._reach.allows_conflict(scene)

    def step(self, scene: Scene, forecasts: Sequence[Forecast], mutes: Sequence[Mute] = ()) -> Assessment:
        """Takes the next tick. `forecasts` may be empty where `may_conflict` is false."""
        if not (forecasts and self.may_conflict(scene)):
            changes = self._alerter.step(scene, (), mutes)
            return Assessment((), self._alerter.active, tuple(changes), crowded=False)

        local, local_forecasts = self._traffic_in_the_area(scene, forecasts)
        crowding = Crowding()
        risks: Sequence[Risk] = ()
        risk_error = None
        try:
            risks = assess_risks(local, local_forecasts, self.risk_model, crowding)
        except Exception as error:  # whatever broke the model, the backstop and the runway alerts must go on
            risk_error = describe_failure(error)
        conflicts = conflicts_in_flight(local, risks, self._settings, crowding)
        if self._reach.two_may_use_a_runway(local.aircraft, local.conditions):
            conflicts += find_runway_conflicts(local, local_forecasts, self._airport, crowding)
        changes = self._alerter.step(scene, conflicts, mutes)
        return Assessment(
            conflicts=tuple(conflicts),
            alerts=self._alerter.active,
            alert_changes=tuple(changes),
            crowded=crowding.shed,
            risk_error=risk_error,
        )

    def clear_all(self, time_s: int) -> list[Alert]:
        """Clears every alert that is on, and gives the clearings."""
        return self._alerter.clear_all(time_s)

    def _traffic_in_the_area(
        self, scene: Scene, forecasts: Sequence[Forecast]
    ) -> tuple[Scene, Sequence[Forecast]]:
        """Keeps the aircraft in the area, and any that has left it with an airborne alert still on."""
        inside = [self._area.holds(aircraft, scene.conditions) for aircraft in scene.aircraft]
        if all(inside):
            return scene, forecasts
        alerted = {id for alert in self._alerter.active if alert.kind == "airborne" for id in alert.aircraft}
        kept = [
            is_inside or aircraft.id in alerted
            for aircraft, is_inside in zip(scene.aircraft, inside, strict=True)
        ]
        local = Scene(scene.time_s, tuple(compress(scene.aircraft, kept)), scene.conditions)
        return local, list(compress(forecasts, kept))
