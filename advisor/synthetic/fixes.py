"""What made-up aircraft have to report, as a table."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from advisor.domain.airport import Airport
from advisor.domain.messages import Report
from advisor.domain.units import Bools, Floats
from advisor.feeds.track_csv import ROWS_AT_A_TIME, Batch
from advisor.synthetic.paths import level_norm


class Fixes(NamedTuple):
    """Each array is the field of a `Report` of that name, with a row for each moment. NaN is unknown."""

    time_s: Floats
    id: NDArray[np.object_]
    callsign: NDArray[np.object_]
    lat: Floats
    lon: Floats
    pressure_alt_m: Floats
    on_ground: Bools
    speed_mps: Floats
    track_deg: Floats
    climb_mps: Floats

    @classmethod
    def along(cls, path_m: Floats, times_s: Floats, airport: Airport, *, id: str, callsign: str) -> "Fixes":
        """Takes rows of x, y and pressure altitude in the airport's frame, and the time of each."""
        lats, lons = airport.to_lat_lon(path_m).T
        velocities_mps = np.gradient(path_m, times_s, axis=0) if len(path_m) > 1 else np.zeros_like(path_m)
        angles_deg = np.degrees(np.arctan2(velocities_mps[:, 1], velocities_mps[:, 0]))
        return cls(
            time_s=times_s,
            id=np.full(len(times_s), id, object),
            callsign=np.full(len(times_s), callsign, object),
            lat=lats,
            lon=lons,
            pressure_alt_m=path_m[:, 2].copy(),
            on_ground=np.zeros(len(times_s), bool),
            speed_mps=level_norm(velocities_mps),
            track_deg=(airport.true_track_deg((1, 0)) - angles_deg) % 360,
            climb_mps=velocities_mps[:, 2],
        )

    @classmethod
    def in_time_order(cls, several: Iterable["Fixes"]) -> "Fixes":
        whole = cls._make(map(np.concatenate, zip(*several, strict=True)))
        return whole.only(whole.time_s.argsort(kind="stable"))

    def only(self, rows: NDArray[Any] | slice) -> "Fixes":
        return Fixes._make(column[rows] for column in self)

    def batches(self) -> Iterator[Batch]:
        for first in range(0, len(self.time_s), ROWS_AT_A_TIME):
            yield self.only(slice(first, first + ROWS_AT_A_TIME))._asdict()

    def reports(self) -> Iterator[Report]:
        for batch in self.batches():
            for row in zip(*(column.tolist() for column in batch.values()), strict=True):
                time_s, id, callsign, lat, lon, alt_m, on_ground, speed_mps, track_deg, climb_mps = row
                has_velocity = not math.isnan(speed_mps)
                yield Report(
                    time_s=time_s,
                    id=id,
                    lat=lat,
                    lon=lon,
                    pressure_alt_m=None if math.isnan(alt_m) else alt_m,
                    on_ground=on_ground,
                    callsign=callsign,
                    speed_mps=speed_mps if has_velocity else None,
                    track_deg=track_deg if has_velocity else None,
                    climb_mps=climb_mps if has_velocity else None,
                )
