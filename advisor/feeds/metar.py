"""The wind and the altimeter setting of a METAR: as text, or as aviationweather.gov's JSON."""

import re

import orjson

from advisor.domain.atmosphere import INHG_HPA
from advisor.domain.messages import Weather
from advisor.domain.units import KNOT_MPS
from advisor.feeds import fields

_WIND = re.compile(r"\b(\d{3}|VRB)(\d{2,3})(?:G\d{2,3})?(KT|MPS)\b")
_ALTIMETER = re.compile(r"\b([AQ])(\d{4})\b")
_PLAUSIBLE_HPA, _STRONGEST_KT = (900, 1090), 150


def read_metar(text: str, time_s: float) -> Weather | None:
    body = text.upper().split(" RMK")[0]
    wind, altimeter = _WIND.search(body), _ALTIMETER.search(body)
    hpa = int(altimeter[2]) * (INHG_HPA / 100 if altimeter[1] == "A" else 1) if altimeter else 0
    weather = Weather(
        time_s,
        time_s,
        hpa if _PLAUSIBLE_HPA[0] <= hpa <= _PLAUSIBLE_HPA[1] else None,
        float(wind[1]) if wind and wind[1] != "VRB" else None,
        int(wind[2]) * (KNOT_MPS if wind[3] == "KT" else 1) if wind else None,
    )
    return weather if wind or weather.altimeter_hpa else None


def read_metar_json(data: bytes, time_s: float) -> Weather | None:
    """The newest report, or None where the station has none."""
    reports = orjson.loads(data or b"[]")
    if not isinstance(reports, list):
        raise ValueError("not a list of reports")
    found = [_from_entry(fields.as_text(report), time_s) for report in reports]
    return max(found, key=lambda weather: weather.observed_s, default=None)


def _from_entry(text: dict[str, str], time_s: float) -> Weather:
    def number(key: str, low: float, high: float) -> float | None:
        return None if text.get(key, "VRB") == "VRB" else fields.number(text[key], key, low, high)

    knots, observed_s = number("wspd", 0, _STRONGEST_KT), fields.time_s(text.get("obsTime", ""))
    speed_mps = None if knots is None else knots * KNOT_MPS
    return Weather(time_s, observed_s, number("altim", *_PLAUSIBLE_HPA), number("wdir", 0, 360), speed_mps)
