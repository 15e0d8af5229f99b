"""Encodes reports as extended squitters, and writes them as a receiver would.

The fields of the squitters, and their units, are those of RTCA DO-260B.
"""

import math
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple, get_args

import numpy as np
from pyModeS.util import cprNL, crc

from advisor.domain.airport import WGS84
from advisor.domain.messages import Emergency, Frame, Report
from advisor.domain.units import FOOT_A_MINUTE_MPS, FOOT_M, KNOT_MPS
from advisor.feeds.beast import COUNTER_HZ

# The value and the width in bits of each field of a 56-bit payload, the most significant first.
Fields = list[tuple[int, int]]

# A frame's first byte. The first is DF17 from an aircraft in the air. The second is DF18 with control field
# 5, which is a ground station's report of a radar target under an address of its own.
_ADS_B = 0x8D
_TIS_B = 0x95
# Type codes. Those of an identity say which set of emitter categories it uses.
_IDENTITY_TYPE_OF_SET = {"A": 4, "B": 3, "C": 2, "D": 1}
_SURFACE_POSITION_TYPE = 7
_PRESSURE_POSITION_TYPE = 11
_VELOCITY_TYPE = 19
_GNSS_POSITION_TYPE = 20
_STATUS_TYPE = 28
# The order of a squawk's bits, each as its digit and its value. X is always 0.
_SQUAWK_BITS = "C1 A1 C2 A2 C4 A4 X1 B1 D1 B2 D2 B4 D4"
# Compact position reporting gives each coordinate as a share of a zone. An odd frame has one zone fewer.
_CPR_BITS = 17
_CPR_STEPS = 2**_CPR_BITS
_CPR_LATITUDE_ZONES = 60
_ALTITUDE_STEP_FT = 25
_LOWEST_ALTITUDE_FT = -1000
_CLIMB_STEP_FPM = 64
# The code of a speed on the surface rises evenly between these.
_MOVEMENT_SPEEDS_KT = (0, 1, 2, 15, 70, 100, 175)
_MOVEMENT_CODES = (1, 9, 13, 39, 94, 109, 124)
_SURFACE_TRACK_STEP_DEG = 360 / 128
_CALLSIGN_LENGTH = 8
# At two positions a second, this gives the standard's identity every five seconds.
_POSITIONS_PER_IDENTITY = 10

# These come from the Beast format. Its escape byte begins a record, and is doubled within one.
_BEAST_ESCAPE = b"\x1a"
_BEAST_LONG_FRAME = b"3"
_COUNTER_BYTES = 6
# Any signal level would do.
_BEAST_SIGNAL = b"\x80"
# These come from the SBS format. They are its transmission types.
_SBS_IDENTITY = 1
_SBS_POSITION = 3
_SBS_VELOCITY = 4


class _Velocity(NamedTuple):
    speed_kt: float
    track_deg: float  # true
    climb_fpm: float | None


class _Transmission(NamedTuple):
    """A report, and what its aircraft's earlier reports decide about how it is sent."""

    report: Report
    before: Report  # the aircraft's last report, or this one if it is the first
    parity: int
    has_velocity: bool
    callsign: str | None  # only when it is due


def broadcast(reports: Iterable[Report]) -> Iterator[Frame]:
    """Sends a position for each report, even and odd in turn, with velocities and now and then a callsign."""
    for report, before, parity, has_velocity, callsign in _transmissions(reports):
        payloads = [position_fields(report, parity)]
        if has_velocity and not report.on_ground:
            payloads.append(velocity_fields(before, report))
        if callsign:
            payloads.append(identity_fields(callsign, report.category or "A1"))
        if report.squawk:
            payloads.append(status_fields(report.squawk, report.emergency or "none"))
        address = int(report.id.lstrip("~"), 16)
        first_byte = _TIS_B if report.id.startswith("~") else _ADS_B
        for fields in payloads:
            yield Frame(report.time_s, squitter(address, fields, first_byte))


def squitter(address: int, fields: Iterable[tuple[int, int]], first_byte: int = _ADS_B) -> bytes:
    """Packs a payload into a frame with its checksum. A value keeps only the low bits that fit its field."""
    payload = 0
    for value, width in fields:
        payload = (payload << width) | (int(value) % (1 << width))
    body = bytes([first_byte]) + address.to_bytes(3) + payload.to_bytes(7)
    return body + crc(body.hex() + "000000").to_bytes(3)


def position_fields(report: Report, parity: int) -> Fields:
    """Gives a surface or an airborne position. `parity` is 0 for an even frame and 1 for an odd one."""
    place = _place_fields(report, parity)
    if report.on_ground:
        return [(_SURFACE_POSITION_TYPE, 5), *_movement_fields(report), *place]
    type_code = _PRESSURE_POSITION_TYPE
    altitude_m = report.pressure_alt_m
    if altitude_m is None and report.gnss_alt_m is not None:
        type_code = _GNSS_POSITION_TYPE
        altitude_m = report.gnss_alt_m
    no_status = (0, 3)
    return [(type_code, 5), no_status, (_altitude_code(altitude_m), 12), *place]


def identity_fields(callsign: str, category: str = "A1") -> Fields:
    """Gives a callsign and an emitter category."""
    category_set = category[0]
    category_number = category[1]
    letters = callsign.upper().ljust(_CALLSIGN_LENGTH)[:_CALLSIGN_LENGTH]
    return [
        (_IDENTITY_TYPE_OF_SET[category_set], 5),
        (int(category_number), 3),
        # The six-bit alphabet is the low bits of ASCII.
        *((ord(letter), 6) for letter in letters),
    ]


def status_fields(squawk: str, emergency: Emergency) -> Fields:
    digits = dict(zip("ABCD", map(int, squawk), strict=True))
    code = [(bool(digits.get(bit[0], 0) & int(bit[1])), 1) for bit in _SQUAWK_BITS.split()]
    emergency_subtype = (1, 3)
    state = (get_args(Emergency).index(emergency), 3)
    reserved = (0, 32)
    return [(_STATUS_TYPE, 5), emergency_subtype, state, *code, reserved]


def velocity_fields(before: Report, now: Report) -> Fields:
    """Gives the velocity that `now` states, or else that of the step from `before`."""
    speed_kt, track_deg, climb_fpm = _velocity(before, now)
    track_rad = math.radians(track_deg)
    unknown_climb = [(0, 10)]
    return [
        (_VELOCITY_TYPE, 5),
        (1, 3),  # the subtype: over the ground, below the speed of sound
        (0, 2),  # no flags
        (2, 3),  # the accuracy: within 3 m/s
        *_signed_fields(speed_kt * math.sin(track_rad), 10),
        *_signed_fields(speed_kt * math.cos(track_rad), 10),
        (1, 1),  # the climb is barometric
        *(unknown_climb if climb_fpm is None else _signed_fields(climb_fpm / _CLIMB_STEP_FPM, 9)),
        (0, 10),  # no difference between the two altitudes is given
    ]


def as_avr(frame: Frame) -> bytes:
    """Gives a line of the AVR format, whose counter is the frame's time."""
    return f"@{_counter(frame).hex()}{frame.data.hex()};\n".upper().encode()


def as_beast(frame: Frame) -> bytes:
    """Gives a record of the Beast format, whose counter is the frame's time."""
    body = _counter(frame) + _BEAST_SIGNAL + frame.data
    return _BEAST_ESCAPE + _BEAST_LONG_FRAME + body.replace(_BEAST_ESCAPE, 2 * _BEAST_ESCAPE)


def as_sbs(reports: Iterable[Report]) -> Iterator[tuple[float, bytes]]:
    """Gives the time and the bytes of each SBS line. Like a receiver, it leaves out non-ICAO addresses."""
    for transmission in _transmissions(report for report in reports if not report.id.startswith("~")):
        report = transmission.report
        moment = datetime.fromtimestamp(round(report.time_s, 3), UTC)
        stamp = f"{moment:%Y/%m/%d,%H:%M:%S}.{moment.microsecond // 1000:03}"
        for kind, values in _sbs_values(transmission):
            yield report.time_s, f"MSG,{kind},1,1,{report.id.upper()},1,{stamp},{stamp},{values}\r\n".encode()


def _transmissions(reports: Iterable[Report]) -> Iterator[_Transmission]:
    last_reports: dict[str, Report] = {}
    counts: dict[str, int] = {}
    for report in reports:
        before = last_reports.get(report.id, report)
        count = counts.get(report.id, 0)
        last_reports[report.id] = report
        counts[report.id] = count + 1
        yield _Transmission(
            report=report,
            before=before,
            parity=count % 2,
            has_velocity=report.time_s > before.time_s,
            callsign=report.callsign if count % _POSITIONS_PER_IDENTITY == 0 else None,
        )


def _movement_fields(report: Report) -> Fields:
    """Gives the speed and the track of a surface position. Zeros say that they are unknown."""
    if report.speed_mps is None or report.track_deg is None:
        return [(0, 15)]
    movement = int(np.interp(report.speed_mps / KNOT_MPS, _MOVEMENT_SPEEDS_KT, _MOVEMENT_CODES))
    return [(movement, 7), (1, 1), (round(report.track_deg / _SURFACE_TRACK_STEP_DEG), 7)]


def _place_fields(report: Report, parity: int) -> Fields:
    """Encodes a latitude and longitude by compact position reporting, which is finer on the surface."""
    span_deg = 90 if report.on_ground else 360
    lat_zone_deg = span_deg / (_CPR_LATITUDE_ZONES - parity)
    lat_steps = math.floor(report.lat / lat_zone_deg * _CPR_STEPS + 0.5)
    # The zones of longitude go by the latitude that the receiver will decode, not by the exact one.
    lon_zones = max(cprNL(lat_steps * lat_zone_deg / _CPR_STEPS) - parity, 1)
    lon_steps = math.floor(report.lon / (span_deg / lon_zones) * _CPR_STEPS + 0.5)
    not_timed_to_utc = (0, 1)
    return [not_timed_to_utc, (parity, 1), (lat_steps, _CPR_BITS), (lon_steps, _CPR_BITS)]


def _altitude_code(altitude_m: float | None) -> int:
    if altitude_m is None:
        return 0
    steps = round((altitude_m / FOOT_M - _LOWEST_ALTITUDE_FT) / _ALTITUDE_STEP_FT)
    # The bit that says "steps of 25 ft" lies in the middle of the number, above its last four bits.
    high_bits, low_bits = divmod(steps, 16)
    return (high_bits << 5) | (1 << 4) | low_bits


def _signed_fields(value: float, width: int) -> Fields:
    """Gives a sign and a magnitude. The magnitude is sent plus one, since zero means that it is unknown."""
    sign = 1 if value < 0 else 0
    return [(sign, 1), (min(round(abs(value)) + 1, (1 << width) - 1), width)]


def _velocity(before: Report, now: Report) -> _Velocity:
    if now.speed_mps is not None and now.track_deg is not None:
        stated_fpm = None if now.climb_mps is None else now.climb_mps / FOOT_A_MINUTE_MPS
        return _Velocity(speed_kt=now.speed_mps / KNOT_MPS, track_deg=now.track_deg, climb_fpm=stated_fpm)
    elapsed_s = now.time_s - before.time_s
    track_deg, _, distance_m = WGS84.inv(before.lon, before.lat, now.lon, now.lat)
    climb_fpm = None
    if now.pressure_alt_m is not None and before.pressure_alt_m is not None:
        climb_fpm = (now.pressure_alt_m - before.pressure_alt_m) / FOOT_M * 60 / elapsed_s
    speed_kt = distance_m / elapsed_s / KNOT_MPS
    return _Velocity(speed_kt=speed_kt, track_deg=track_deg % 360, climb_fpm=climb_fpm)


def _sbs_values(transmission: _Transmission) -> Iterator[tuple[int, str]]:
    """Gives each line's type, and its fields from the callsign to the flag for being on the ground."""
    report = transmission.report
    on_ground = "-1" if report.on_ground else "0"
    feet = ""
    if report.pressure_alt_m is not None:
        feet = str(round(report.pressure_alt_m / FOOT_M / _ALTITUDE_STEP_FT) * _ALTITUDE_STEP_FT)
    yield _SBS_POSITION, f",{feet},,,{report.lat:.5f},{report.lon:.5f},,,0,0,0,{on_ground}"
    if transmission.has_velocity:
        speed_kt, track_deg, climb_fpm = _velocity(transmission.before, report)
        climb = "" if climb_fpm is None else str(round(climb_fpm))
        yield _SBS_VELOCITY, f",,{speed_kt:.0f},{track_deg:.0f},,,{climb},,,,,{on_ground}"
    if transmission.callsign:
        yield _SBS_IDENTITY, f"{transmission.callsign},,,,,,,,,,,{on_ground}"


def _counter(frame: Frame) -> bytes:
    return (round(frame.time_s * COUNTER_HZ) % 256**_COUNTER_BYTES).to_bytes(_COUNTER_BYTES)
