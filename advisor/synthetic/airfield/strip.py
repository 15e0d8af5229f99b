"""One end of one runway, and the changes between its pattern's frame and the airport's."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from advisor.domain.airport import Airport, Runway
from advisor.domain.errors import AdvisorError
from advisor.domain.units import Floats
from advisor.synthetic.paths import THRESHOLD_X_M

# These are judgements. Another runway gets this share of the main one's traffic, unless it is too short.
_PARALLEL_SHARE = 0.6
_CROSSING_SHARE = 0.2
_SHORTEST_M = 450.0


@dataclass(frozen=True)
class Strip:
    airport: Airport
    # Its index among the airport's ends.
    end: int

    @classmethod
    def named(cls, name: str, airport: Airport) -> "Strip":
        for index, end in enumerate(airport.ends):
            if end.name.lstrip("0") == name.strip().upper().lstrip("0"):
                return cls(airport, index)
        *others, last = (end.name for end in airport.ends)
        raise AdvisorError(
            f"runway: {airport.icao} has the ends {', '.join(others)} and {last}, not {name!r}"
        )

    @property
    def name(self) -> str:
        return self.airport.ends[self.end].name

    @property
    def runway(self) -> Runway:
        return self.airport.runway_of(self.end)

    @property
    def forward(self) -> complex:
        return self.runway.forward(self.end)

    @property
    def start_x_m(self) -> float:
        """Where the pavement begins, which is before a displaced threshold."""
        return THRESHOLD_X_M - self.airport.ends[self.end].displaced_m

    @property
    def landing_length_m(self) -> float:
        return self.runway.length_m - self.airport.ends[self.end].displaced_m

    @property
    def opposite(self) -> "Strip":
        return Strip(self.airport, self.end ^ 1)

    @cached_property
    def parallel(self) -> "Strip | None":
        """Gives the end of the nearest parallel runway that points the same way."""
        parallels = [other for other in self.others() if other.runway.is_parallel_to(self.runway)]
        return min(parallels, key=lambda other: abs(self._threshold_m_of(other).imag), default=None)

    @cached_property
    def parallel_threshold_m(self) -> complex | None:
        return self._threshold_m_of(self.parallel) if self.parallel else None

    def others(self) -> list["Strip"]:
        """Gives of each other runway the end that points most nearly the same way."""
        return [
            end_toward(self.airport, runway, self.forward)
            for runway in self.airport.runways
            if runway != self.runway
        ]

    def flow(self) -> dict["Strip", float]:
        """Gives the ends that are in use together with this one, and their shares of its traffic."""
        shares = {self: 1.0}
        for other in self.others():
            if other.landing_length_m >= _SHORTEST_M:
                shares[other] = (
                    _PARALLEL_SHARE if other.runway.is_parallel_to(self.runway) else _CROSSING_SHARE
                )
        return shares

    def to_airport(self, path_m: Floats) -> Floats:
        """Heights stay above the field."""
        places_m = self._origin_m + self.forward * (path_m[..., 0] + 1j * self._side * path_m[..., 1])
        return np.stack([places_m.real, places_m.imag, path_m[..., 2]], axis=-1)

    def from_airport(self, path_m: Floats) -> Floats:
        places_m = (path_m[..., 0] + 1j * path_m[..., 1] - self._origin_m) / self.forward
        return np.stack([places_m.real, self._side * places_m.imag, path_m[..., 2]], axis=-1)

    def turned(self, vector: complex) -> complex:
        """Takes a vector from the airport's frame to the pattern's."""
        along = vector / self.forward
        return complex(along.real, self._side * along.imag)

    def _threshold_m_of(self, other: "Strip") -> complex:
        """Gives x + iy in this one's pattern frame."""
        x_m, y_m, _ = self.from_airport(other.to_airport(np.array([THRESHOLD_X_M, 0.0, 0.0])))
        return complex(x_m, y_m)

    @property
    def _origin_m(self) -> complex:
        return self.runway.point_m(self.end, -self.start_x_m)

    @property
    def _side(self) -> int:
        return self.airport.ends[self.end].pattern_side


def end_toward(airport: Airport, runway: Runway, direction: complex) -> Strip:
    """Gives the end from which aircraft go most nearly in that direction."""
    is_first = (runway.direction / direction).real >= 0
    return Strip(airport, runway.first_end if is_first else runway.first_end + 1)
