"""What the engine needs from a forecaster."""

from collections.abc import Sequence
from typing import Protocol

from advisor.domain.forecast import Forecast
from advisor.domain.scene import Scene


class Forecaster(Protocol):
    name: str
    device: str

    def forecast(self, scene: Scene) -> Sequence[Forecast]:
        """One forecast for each aircraft, in the scene's order."""
        ...
