"""How the model sees an aircraft: from the middle of its runway, mirrored so that the pattern turns left."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from advisor.domain.airport import Airport
from advisor.domain.scene import Aircraft, Conditions
from advisor.domain.units import Floats

# The lengths that the model is trained on. It sees any other runway as the nearest of these, placed so that
# the threshold in use is where it really is.
LENGTHS_M = 700.0, 2400.0


class View(NamedTuple):
    runway: int
    length_m: float
    # In the airport's frame: the origin's x and y, the cosine and sine of the x axis, and -1 for a mirror.
    frame: tuple[float, float, float, float, float]

    def turned(self, vector: Floats) -> Floats:
        return into_view(vector[None], np.array([(0, 0, *self.frame[2:])]))[0]


def view_for(aircraft: Aircraft, conditions: Conditions, airport: Airport) -> View:
    return _view(airport, conditions.likeliest_end if aircraft.end is None else aircraft.end)


@lru_cache(maxsize=64)
def _view(airport: Airport, end: int) -> View:
    runway = airport.runway_of(end)
    length_m = min(max(runway.length_m, LENGTHS_M[0]), LENGTHS_M[1])
    middle_m = runway.length_m - length_m / 2 if end % 2 else length_m / 2
    origin, direction = runway.origin_m + middle_m * runway.direction, runway.direction
    mirror = 1 if airport.ends[end].traffic == "left" else -1
    return View(end // 2, length_m, (origin.real, origin.imag, direction.real, direction.imag, mirror))


def into_view(points: Floats, frames: Floats) -> Floats:
    """(N, ..., 2 or 3) in the airport's frame, by (N, 5) frames."""
    x0, y0, cos, sin, mirror = _columns(frames, points)
    x, y, seen = points[..., 0] - x0, points[..., 1] - y0, points.copy()
    seen[..., 0], seen[..., 1] = x * cos + y * sin, mirror * (y * cos - x * sin)
    return seen


def out_of_view(points: Floats, frames: Floats) -> Floats:
    x0, y0, cos, sin, mirror = _columns(frames, points)
    x, y, placed = points[..., 0], mirror * points[..., 1], points.copy()
    placed[..., 0], placed[..., 1] = x0 + x * cos - y * sin, y0 + x * sin + y * cos
    return placed


def _columns(frames: Floats, points: Floats) -> Floats:
    return frames.T.reshape(5, len(frames), *[1] * (points.ndim - 2))
