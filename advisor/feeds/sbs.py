"""SBS (BaseStation) text. Each line is partial: a position, or a callsign, or something we do not use."""

import math

from advisor.domain.messages import Identity, Report
from advisor.feeds import fields
from advisor.feeds.parser import Heartbeat

# One past the longitude, so that a cut-off line cannot give a wrong position.
_FIELDS = 17
_SURFACE_POSITION = "2"
_HOUSEKEEPING = {"SEL", "ID", "AIR", "STA", "CLK"}


def read_sbs(line: str) -> Report | Identity | Heartbeat | None:
    if not line:
        return Heartbeat()
    cells = [cell.strip(' "') for cell in line.upper().split(max(",;\t", key=line.count))]
    if cells[0] in _HOUSEKEEPING:
        return None
    if cells[0] != "MSG" or len(cells) < _FIELDS:
        raise ValueError("not SBS")
    id, callsign = fields.address(cells[4]), fields.callsign(cells[10])
    date, time, altitude, lat, lon = cells[6], cells[7], cells[11], cells[14], cells[15]
    if not (callsign or (lat and lon)):
        return None
    time_s = fields.time_s(f"{date.replace('/', '-')} {time}") if date and time else math.nan
    if not (lat and lon):
        return Identity(time_s, id, callsign or "")
    alt_m, geometric = fields.altitude_m(altitude.removesuffix("H")), altitude.endswith("H")
    return Report(
        time_s,
        id,
        *fields.place(lat, lon),
        pressure_alt_m=None if geometric else alt_m,
        gnss_alt_m=alt_m if geometric else None,
        on_ground=cells[21:22] in (["-1"], ["1"]) or cells[1] == _SURFACE_POSITION,
        callsign=callsign,
    )
