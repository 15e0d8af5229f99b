"""An airport, and the runway frame that all geometry uses."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from pyproj import Geod

from advisor.domain.units import FOOT_M, Floats

WGS84 = Geod(ellps="WGS84")
# Half a runway's width and the error of a position. Aircraft hold short further out.
RUNWAY_MARGIN_M = 30.0


@dataclass(frozen=True)
class RunwayEnd:
    name: str
    lat: float
    lon: float
    traffic: Literal["left", "right"] = "left"


@dataclass(frozen=True)
class Airport:
    """The frame's origin is the first runway end; x points at the second and y to the left."""

    icao: str
    elevation_m: float
    ends: tuple[RunwayEnd, RunwayEnd]

    @cached_property
    def _bearing_and_length(self) -> tuple[float, float]:
        first, second = self.ends
        bearing, _, length = WGS84.inv(first.lon, first.lat, second.lon, second.lat)
        return bearing, length

    @property
    def runway_length_m(self) -> float:
        return self._bearing_and_length[1]

    @property
    def centre_m(self) -> Floats:
        return np.array([self.runway_length_m / 2, 0.0])

    def on_runway(self, x_m: float, y_m: float) -> bool:
        return abs(y_m) < RUNWAY_MARGIN_M and -RUNWAY_MARGIN_M < x_m < self.runway_length_m + RUNWAY_MARGIN_M

    def to_frame(self, lat: ArrayLike, lon: ArrayLike) -> Floats:
        """Degrees to (..., 2) metres, in an azimuthal equidistant projection."""
        lat, lon = np.asarray(lat, float), np.asarray(lon, float)
        origin = self.ends[0]
        azimuth, _, distance = WGS84.inv(
            np.full(lon.shape, origin.lon), np.full(lat.shape, origin.lat), lon, lat
        )
        angle = np.radians(self._bearing_and_length[0] - azimuth)
        return np.stack([distance * np.cos(angle), distance * np.sin(angle)], axis=-1)

    def to_lat_lon(self, position_m: Floats) -> Floats:
        """(..., 2 or 3) metres to (..., 2) degrees."""
        x, y = position_m[..., 0], position_m[..., 1]
        origin = self.ends[0]
        azimuth = self._bearing_and_length[0] - np.degrees(np.arctan2(y, x))
        lon, lat, _ = WGS84.fwd(
            np.full(x.shape, origin.lon), np.full(x.shape, origin.lat), azimuth, np.hypot(x, y)
        )
        return np.stack([lat, lon], axis=-1)

    def true_track_deg(self, velocity_mps: Floats) -> float:
        angle = math.degrees(math.atan2(velocity_mps[1], velocity_mps[0]))
        return (self._bearing_and_length[0] - angle) % 360


KBTP = Airport(
    icao="KBTP",
    elevation_m=1248 * FOOT_M,
    ends=(RunwayEnd("08", 40.774548, -79.959237), RunwayEnd("26", 40.778630, -79.942803)),
)
