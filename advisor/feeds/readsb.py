"""Positions as JSON lines, one aircraft a line, with the names that readsb uses."""

import orjson

from advisor.domain.messages import Report
from advisor.feeds import fields


def read_position(line: str) -> Report | None:
    match orjson.loads(line):
        case {"now": _, "hex": str()} as entry:
            # A missing key and a null both mean unknown.
            text = {key: str(value).strip() for key, value in entry.items() if value is not None}
        case _:
            raise ValueError("not an aircraft")
    if "lat" not in text or "lon" not in text:
        return None
    on_ground = text.get("alt_baro", "").lower() == "ground"
    return Report(
        fields.time_s(text.get("now", "")) - fields.number(text.get("seen_pos", "0"), "seen_pos", 0, 3600),
        fields.address(text["hex"]),
        fields.number(text["lat"], "latitude", -90, 90),
        fields.number(text["lon"], "longitude", -180, 180),
        pressure_alt_m=None if on_ground else fields.altitude_m(text.get("alt_baro", "")),
        gnss_alt_m=fields.altitude_m(text.get("alt_geom", "")),
        on_ground=on_ground,
        callsign=fields.callsign(text.get("flight", "")),
    )
