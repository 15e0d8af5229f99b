"""What the engine concludes at one tick. Every sink and measure reads this and nothing else."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from advisor.conflicts.conflict import Conflict
from advisor.domain.airport import Airport
from advisor.domain.alert import Alert
from advisor.domain.event import Event
from advisor.domain.forecast import Forecast
from advisor.domain.messages import Tick
from advisor.domain.mute import Mute
from advisor.domain.scene import Scene
from advisor.forecast.scorekeeper import Outcome, Zone, ZoneAccuracy
from advisor.surveillance.intentions import Intention, read_intentions


@dataclass(frozen=True, eq=False, kw_only=True)
class Step:
    airport: Airport = field(repr=False)
    range_m: float = field(repr=False)
    tick: Tick = field(repr=False)
    scene: Scene
    # In the order of `scene.aircraft`. It is empty at a tick whose forecasts neither the caller of
    # `Engine.run` nor the alerts needed.
    forecasts: tuple[Forecast, ...] = field(repr=False)
    # What this tick says about each pair that is at some risk, before any threshold is applied.
    conflicts: tuple[Conflict, ...] = field(repr=False)
    # The alerts that are on, and those that were raised, updated or cleared at this tick.
    alerts: tuple[Alert, ...]
    alert_changes: tuple[Alert, ...]
    # The news of this tick, and the event of each of the scene's aircraft that is still in an emergency.
    events: tuple[Event, ...]
    emergencies: tuple[Event, ...]
    # The standing exceptions, and those that an operator has on.
    mutes: tuple[Mute, ...] = field(repr=False)
    # The earlier forecasts whose future arrived at this tick, and the accuracy of the recent ones.
    outcomes: tuple[Outcome, ...] = field(repr=False)
    accuracy: Mapping[Zone, ZoneAccuracy] = field(repr=False)
    # Why this tick fell back on straight lines, or on the backstop alone, if it did.
    model_error: str | None
    risk_error: str | None
    # Whether the traffic was too dense for every pair to be examined.
    crowded: bool
    # Since the engine was made: the positions that it has decoded, and what it has left out, by cause.
    positions: int
    drops: Mapping[str, int]

    @property
    def time_s(self) -> int:
        return self.scene.time_s

    @property
    def is_empty(self) -> bool:
        """Whether there is nothing to show. Replays give only the first such step after any traffic."""
        return not (self.scene.aircraft or self.alerts or self.alert_changes)

    @property
    def degradations(self) -> list[str]:
        """A sentence for each way in which this step is less than it should be."""
        found = []
        if self.crowded:
            found.append(
                "overloaded: the traffic is so dense that only each aircraft's nearest threats are examined"
            )
        if self.model_error:
            found.append(f"the model failed, so forecasts are straight lines ({self.model_error})")
        if self.risk_error:
            found.append(
                f"the risk model failed, so only the backstop and runway alerts work ({self.risk_error})"
            )
        return found

    @cached_property
    def intentions(self) -> tuple[Intention | None, ...]:
        """Each forecast's next leg. It is worked out on first use, since only the payloads need it."""
        if not self.forecasts:
            return ()
        return read_intentions(self.scene, self.forecasts, self.airport)
