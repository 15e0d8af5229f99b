"""Turns one aircraft's compact position reports (CPR) into latitude and longitude.

A single report is ambiguous by hundreds of miles. A track starts only when an even and an odd report
agree, and each later report is resolved against the position before it.
"""

import math
from typing import NamedTuple

from pyModeS import position as resolve

LatLon = tuple[float, float]

_PAIR_WINDOW_S = 10.0
# On a sparse feed, two reports that land this close together beside the site are as good as a pair:
# from any other zone, even and odd land at least 9 km apart.
_SPARSE_WINDOW_S = 25.0
_SPARSE_AGREEMENT_M = 2500.0
_FIX_LIFETIME_S = 60.0
_MAX_SPEED_MPS = 600.0
_SLACK_M = 1500.0
_MISSES_TO_START_OVER = 3
# A surface pair fits four places on Earth; no receiver hears one that is further off than this.
_RADIO_RANGE_M = 500_000.0
_DEGREE_M = 111_200.0


class Cpr(NamedTuple):
    time_s: float
    surface: bool
    parity: int  # 0 even, 1 odd
    lat: int
    lon: int


class CprResolver:
    def __init__(self) -> None:
        self._latest: dict[int, Cpr] = {}
        self._fix: LatLon | None = None
        self._fix_time_s = -math.inf
        self._misses = [0, 0]

    @property
    def locked(self) -> bool:
        return self._fix is not None

    def resolve(self, report: Cpr, site: LatLon) -> LatLon | None:
        self._latest[report.parity] = report
        elapsed_s = abs(report.time_s - self._fix_time_s)
        if elapsed_s > _FIX_LIFETIME_S or max(self._misses) >= _MISSES_TO_START_OVER:
            self._fix, self._misses = None, [0, 0]
        if self._fix:
            position = _nearest(report, self._fix)
            if _distance_m(position, self._fix) > _SLACK_M + _MAX_SPEED_MPS * elapsed_s:
                # Counted by parity: a fix in the wrong zone still suits the parity that it came from.
                self._misses[report.parity] += 1
                return None
        elif first := self._first_fix(report, site):
            position = first
        else:
            return None
        if abs(position[0]) > 90:
            return None
        self._fix = position[0], (position[1] + 180) % 360 - 180
        self._fix_time_s, self._misses[report.parity] = report.time_s, 0
        return self._fix

    def _first_fix(self, report: Cpr, site: LatLon) -> LatLon | None:
        other = self._latest.get(1 - report.parity)
        if other is None or other.surface != report.surface:
            return None
        apart_s = abs(report.time_s - other.time_s)
        if apart_s > _PAIR_WINDOW_S:
            position = _nearest(report, site)
            agree = _distance_m(position, _nearest(other, site)) < _SPARSE_AGREEMENT_M / (
                4 if other.surface else 1
            )
            return position if agree and apart_s <= _SPARSE_WINDOW_S else None
        even, odd = (other, report) if report.parity else (report, other)
        pair = even.lat, even.lon, odd.lat, odd.lon
        if not report.surface:
            return resolve.airborne_position_pair(*pair, even_is_newer=not report.parity)
        found = resolve.surface_position_pair(
            *pair, lat_ref=site[0], lon_ref=site[1], even_is_newer=not report.parity
        )
        return found if found and _distance_m(found, site) < _RADIO_RANGE_M else None


def _nearest(report: Cpr, reference: LatLon) -> LatLon:
    decode = resolve.surface_position_with_ref if report.surface else resolve.airborne_position_with_ref
    return decode(report.parity, report.lat, report.lon, *reference)


def _distance_m(a: LatLon, b: LatLon) -> float:
    east = ((a[1] - b[1] + 180) % 360 - 180) * math.cos(math.radians(a[0]))
    return _DEGREE_M * math.hypot(a[0] - b[0], east)
