"""Turns a finished encounter into its rows of the database."""

import hashlib
import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from advisor.conflicts.phrases import compass_point
from advisor.conflicts.settings import AlertSettings
from advisor.domain.airport import Airport
from advisor.domain.messages import Source
from advisor.domain.units import NAUTICAL_MILE_M
from advisor.history.database import Row
from advisor.history.encounters.clip import clip_of, packed, whole_feet
from advisor.history.encounters.finder import Encounter

# A judgement. No real field comes near it, and a faulty feed must not fill the disk.
MOST_CLIPS_AN_HOUR = 300
# With this many hex digits, two of a million encounters share an id once in 500 such databases.
_ID_DIGITS = 12
_OFF_THE_PATTERN = ("entry", "transit")


class EncounterRows(NamedTuple):
    encounter: Row
    # It is None past the limit on clips.
    clip: Row | None


class RowMaker:
    def __init__(self, airport: Airport, source: Source, settings: AlertSettings, *, imported: bool) -> None:
        self._airport = airport
        self._source = source
        self._settings = settings
        self._imported = imported
        self._clips_by_hour: Counter[int] = Counter()

    def rows_of(self, encounter: Encounter) -> EncounterRows:
        key = self._key(encounter)
        row = self.row_of(encounter)
        hour = encounter.closest.time_s // 3600
        self._clips_by_hour[hour] += 1
        if self._clips_by_hour[hour] > MOST_CLIPS_AN_HOUR or not encounter.moments:
            return EncounterRows(row, clip=None)
        return EncounterRows(row, key | {"clip": packed(clip_of(encounter, self._airport, self._settings))})

    def row_of(self, encounter: Encounter) -> Row:
        """Gives the encounter's own row, without the work of its clip."""
        key = self._key(encounter)
        id = hashlib.sha256(" ".join(map(str, key.values())).encode()).hexdigest()[:_ID_DIGITS]
        return key | {"id": id, "imported": self._imported} | self._described(encounter)

    def _key(self, encounter: Encounter) -> Row:
        first_id, second_id = encounter.ids
        return {
            "airport": self._airport.icao,
            "source": self._source,
            "time": encounter.closest.time_s,
            "first_id": first_id,
            "second_id": second_id,
        }

    def _described(self, encounter: Encounter) -> Row:
        closest = encounter.closest
        first, second = closest.positions
        middle_m = np.array([first.x_m + second.x_m, first.y_m + second.y_m]) / 2
        lat, lon = self._airport.to_lat_lon(middle_m).round(5).tolist()
        heights_m = [one.height_m for one in closest.positions if not math.isnan(one.height_m)]
        most_urgent = encounter.most_urgent
        return {
            "first_time": encounter.first_s,
            "last_time": max(encounter.last_s, closest.time_s),
            "first_callsign": first.callsign,
            "second_callsign": second.callsign,
            "first_leg": first.leg,
            "second_leg": second.leg,
            "place": self._place(encounter, middle_m),
            "lat": lat,
            "lon": lon,
            "height_ft": whole_feet(float(np.mean(heights_m))) if heights_m else None,
            "horizontal_ft": whole_feet(closest.horizontal_m),
            "vertical_ft": whole_feet(closest.vertical_m),
            "closeness": round(closest.in_volumes, 3),
            "seconds_in_volume": encounter.seconds_in_volume,
            "data_age_s": round(max(first.age_s, second.age_s)),
            "level": most_urgent.level if most_urgent else None,
            "kind": most_urgent.kind if most_urgent else None,
            "warning_s": encounter.warning_before_s(closest.time_s),
            "muted": encounter.was_muted,
        }

    def _place(self, encounter: Encounter, middle_m: np.ndarray) -> str:
        """Says where they were closest, such as `base and final, runway 26` or `2.5 nm northwest`."""
        first, second = encounter.closest.positions
        if first.leg in _OFF_THE_PATTERN and second.leg in _OFF_THE_PATTERN:
            from_centre_m = middle_m - self._airport.centre_m
            distance_nm = float(np.hypot(*from_centre_m)) / NAUTICAL_MILE_M
            return f"{distance_nm:.1f} nm {compass_point(from_centre_m, self._airport)}"
        legs = " and ".join(dict.fromkeys([first.leg, second.leg]))
        runways = " and ".join(dict.fromkeys(filter(None, [first.runway, second.runway])))
        return f"{legs}, runway {runways}" if runways else legs
