"""dump978's lines, raw or JSON: aircraft that transmit on 978 MHz."""

import math
import re
from typing import Any

import orjson

from advisor.domain.messages import Report, aircraft_id
from advisor.domain.units import FOOT_M
from advisor.feeds import fields
from advisor.feeds.parser import Heartbeat

_TRAFFIC = re.compile(r"-([0-9a-f]{36}|[0-9a-f]{68});(.*)", re.IGNORECASE)
_ALIVE = re.compile(r"\+[0-9a-f]{864};.*|!\w+=[ -~]*;", re.IGNORECASE)
_TIME = re.compile(r"(?:^|;)t=([\d.]+);", re.IGNORECASE)
_ICAO_QUALIFIERS, _BEACON = (0, 2), 5
_LAST_WITH_STATE, _WITH_CALLSIGN, _WITH_SECOND_ALTITUDE = 10, (1, 3), (1, 2, 5, 6)
_ON_GROUND = 2
_BASE_40 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ    "


def read_uat(line: str) -> Report | Heartbeat | None:
    if line.startswith("{"):
        return _from_json(orjson.loads(line))
    # A ground station's weather broadcast shows that the radio works.
    if _ALIVE.fullmatch(line):
        return Heartbeat()
    if not (match := _TRAFFIC.fullmatch(line)):
        raise ValueError("not dump978")
    stamp = _TIME.search(match[2])
    return _from_payload(bytes.fromhex(match[1]), fields.time_s(stamp[1]) if stamp else math.nan)


def _from_payload(data: bytes, time_s: float) -> Report | None:
    payload = int.from_bytes(data.ljust(34, b"\0"))

    def bits(first: int, count: int) -> int:
        return payload >> (272 - first - count) & (1 << count) - 1

    def altitude_m(first: int) -> float | None:
        return (25 * code - 1025) * FOOT_M if (code := bits(first, 12)) else None

    kind, qualifier, lat, lon = bits(0, 5), bits(5, 3), bits(32, 23), bits(55, 24)
    if kind > _LAST_WITH_STATE or qualifier == _BEACON or not (lat or lon):
        return None
    first, second = altitude_m(80), altitude_m(232) if kind in _WITH_SECOND_ALTITUDE else None
    pressure_m, gnss_m = (second, first) if bits(79, 1) else (first, second)
    callsign = None
    # Every other message has the squawk in the callsign's place.
    if kind in _WITH_CALLSIGN and bits(214, 1):
        digits = [bits(at, 16) // unit % 40 for at in (136, 152, 168) for unit in (1600, 40, 1)]
        callsign = fields.callsign("".join(_BASE_40[digit] for digit in digits[1:]))
    return Report(
        time_s,
        aircraft_id(bits(8, 24), is_icao=qualifier in _ICAO_QUALIFIERS),
        math.remainder(lat * 360 / 2**24, 180),
        math.remainder(lon * 360 / 2**24, 360),
        pressure_m,
        gnss_m,
        on_ground=bits(96, 2) == _ON_GROUND,
        callsign=callsign,
    )


def _from_json(message: Any) -> Report | Heartbeat | None:
    if not isinstance(message, dict) or not message.keys() & {"address", "metadata"}:
        raise ValueError("not dump978")
    text, place, about = map(fields.as_text, (message, message.get("position"), message.get("metadata")))
    qualifier = text.get("address_qualifier", "adsb_icao")
    if "address" not in text:
        return Heartbeat()
    if not place or qualifier == "fixed_beacon":
        return None
    return Report(
        fields.time_s(about["received_at"]) if "received_at" in about else math.nan,
        fields.address("~" * (not qualifier.endswith("_icao")) + text["address"]),
        *fields.place(place.get("lat", ""), place.get("lon", "")),
        fields.altitude_m(text.get("pressure_altitude", "")),
        fields.altitude_m(text.get("geometric_altitude", "")),
        on_ground=text.get("airground_state") == "ground",
        callsign=fields.callsign(text.get("callsign", "")),
    )
