"""The format of the daemon's own recordings: a header, and then each tick just as the engine got it.

Each is one line of JSON. Format 2 writes a message as an object, and format 1 wrote it as a bare list.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import fields as dataclass_fields
from typing import Any

import orjson
from pydantic import BaseModel, TypeAdapter

from advisor.domain.messages import Frame, Message, Report, Source, Status, Tick, Weather
from advisor.domain.mute import TimedMute
from advisor.feeds import details, fields
from advisor.feeds.fields import text
from advisor.feeds.limits import MAX_DOCUMENT_VALUES, MAX_FILE_LINE_BYTES, MAX_MESSAGES_A_TICK, count_values

VERSION = 2

_TYPES = {Frame: "frame", Report: "position", Status: "status", Weather: "weather"}
_FIELD_NAMES = {kind: [field.name for field in dataclass_fields(kind)] for kind in _TYPES}
# In format 1, the length of a message's list tells its type and the names of its values.
_FORMAT_1_TYPES = {2: "frame", 3: "status", 5: "weather", 8: "position"}
_FORMAT_1_NAMES = {
    "frame": ("time_s", "hex"),
    "status": ("time_s", "id", "callsign"),
    "weather": ("time_s", "observed_s", "altimeter_hpa", "wind_from_deg", "wind_mps"),
    "position": ("time_s", "id", "lat", "lon", "pressure_alt_m", "gnss_alt_m", "on_ground", "callsign"),
}
# These bounds are judgements. They are wider than those of any feed, so only damage falls outside them.
_BOUNDS = {
    "pressure_alt_m": (-2000.0, 50_000.0),
    "gnss_alt_m": (-2000.0, 50_000.0),
    "speed_mps": (-40_000.0, 40_000.0),
    "climb_mps": (-40_000.0, 40_000.0),
    "track_deg": (0.0, 360.0),
    "altimeter_hpa": (800.0, 1200.0),
    "wind_from_deg": (0.0, 1000.0),
    "wind_mps": (0.0, 1000.0),
}

_TICK_LINE = re.compile(rb'^\{"tick": ?\d+[,}]', re.MULTILINE)
_TICK_TIME = re.compile(rb'.*?"tick"\s*:\s*(?P<time>\d{1,10})\s*[,}]')
# Of the lists of format 1, only the weather's begins with two numbers.
_FORMAT_1_WEATHER = re.compile(rb"\[[\d.]++, ?\d")

_MUTES = TypeAdapter(tuple[TimedMute, ...])

# One message, as the JSON object of format 2.
_Record = dict[str, Any]


class TooLarge(ValueError):
    """A line holds more than the daemon ever writes."""


class Header(BaseModel):
    recording: int  # the version of the format
    airport: str
    source: Source


def header_line(airport: str, source: Source) -> bytes:
    return Header(recording=VERSION, airport=airport, source=source).model_dump_json().encode() + b"\n"


def tick_line(tick: Tick) -> bytes:
    line: dict[str, Any] = {"tick": tick.time_s, "listening": tick.listening}
    if tick.fresh:
        line["fresh"] = True
    if tick.mutes:
        line["mutes"] = [mute.model_dump() for mute in tick.mutes]
    if tick.messages:
        line["messages"] = [_record(message) for message in tick.messages]
    return orjson.dumps(line) + b"\n"


def read_header(line: str) -> Header | None:
    """Gives None for a line that is not a header."""
    try:
        return Header.model_validate_json(line[:MAX_FILE_LINE_BYTES])
    except ValueError:
        return None


def is_recording(head: bytes) -> bool:
    """Says whether text begins as a recording does, with or without its header."""
    first_line = head.lstrip().partition(b"\n")[0].decode("utf-8-sig", "replace")
    return bool(read_header(first_line) or _TICK_LINE.search(head))


def peek_times_s(lines: bytes) -> list[int]:
    """Gives the times of the lines that look like ticks, without reading their messages."""
    matches = map(_TICK_TIME.match, filter(None, lines.split(b"\n")))
    return [int(match["time"]) for match in matches if match]


def may_hold_weather(lines: bytes) -> bool:
    """Says whether some lines seem to have a weather report, without reading their messages."""
    return b'"weather"' in lines or bool(_FORMAT_1_WEATHER.search(lines))


def read_tick(line: str) -> Tick:
    """Reads a line of either format, so that none depends on the header. Raises ValueError for any other."""
    if len(line) > MAX_DOCUMENT_VALUES and count_values(line) > MAX_DOCUMENT_VALUES:
        raise TooLarge(f"a line is over the limit of {MAX_DOCUMENT_VALUES:,} values")
    match orjson.loads(line):
        case {"tick": int(time_s)} as values if 0 <= time_s <= fields.LATEST_TIME_S:
            listening = values.get("listening")
            return Tick(
                time_s=time_s,
                messages=_read_messages(values.get("messages", []), tick_s=time_s),
                fresh=values.get("fresh") is True,
                listening=listening if isinstance(listening, bool) else None,
                mutes=_MUTES.validate_python(values["mutes"]) if "mutes" in values else (),
            )
    raise ValueError("not a tick")


def _record(message: Message) -> _Record:
    """Values that are unknown or false are left out."""
    record: _Record = {"type": _TYPES[type(message)], "time_s": message.time_s}
    for name in _FIELD_NAMES[type(message)]:
        value = getattr(message, name)
        if isinstance(value, bytes):
            record["hex"] = value.hex()
        elif value is not None and value is not False:
            record[name] = value
    return record


def _read_messages(records: object, *, tick_s: float) -> tuple[Message, ...]:
    if not isinstance(records, list) or len(records) > MAX_MESSAGES_A_TICK:
        raise ValueError("not the messages of a tick")
    messages = []
    try:
        for record in records:
            if isinstance(record, list):
                record = _from_format_1(record)
            time_s = fields.number(record["time_s"], "time", 0.0, tick_s)
            messages.append(_READERS[record["type"]](record, time_s))
    except (KeyError, TypeError) as error:
        raise ValueError("not a message") from error
    return tuple(messages)


def _from_format_1(values: list[Any]) -> _Record:
    message_type = _FORMAT_1_TYPES[len(values)]
    record = dict(zip(_FORMAT_1_NAMES[message_type], values))  # noqa: B905 (equally long, and the keyword is slow)
    record["type"] = message_type
    return record


def _read_frame(record: _Record, time_s: float) -> Frame:
    return Frame(time_s, bytes.fromhex(record["hex"]), record.get("multilaterated") is True)


def _read_status(record: _Record, time_s: float) -> Status:
    return Status(
        time_s=time_s,
        id=fields.address(text(record["id"])),
        callsign=fields.callsign(text(record.get("callsign"))),
        speed_mps=_measured(record, "speed_mps"),
        track_deg=_measured(record, "track_deg"),
        climb_mps=_measured(record, "climb_mps"),
        category=details.category(text(record.get("category"))),
        squawk=details.squawk(text(record.get("squawk"))),
        emergency=details.emergency(text(record.get("emergency"))),
        nac_p=details.nac_p(text(record.get("nac_p"))),
    )


def _read_position(record: _Record, time_s: float) -> Report:
    return details.with_position(
        _read_status(record, time_s),
        lat=fields.latitude(record["lat"]),
        lon=fields.longitude(record["lon"]),
        pressure_alt_m=_measured(record, "pressure_alt_m"),
        gnss_alt_m=_measured(record, "gnss_alt_m"),
        on_ground=record.get("on_ground") is True,
        source_kind=details.source_kind(text(record.get("source_kind"))),
    )


def _read_weather(record: _Record, time_s: float) -> Weather:
    return Weather(
        time_s=time_s,
        observed_s=fields.time_s(record["observed_s"]),
        altimeter_hpa=_measured(record, "altimeter_hpa"),
        wind_from_deg=_measured(record, "wind_from_deg"),
        wind_mps=_measured(record, "wind_mps"),
    )


def _measured(record: _Record, name: str) -> float | None:
    value = record.get(name)
    if value is None:
        return None
    low, high = _BOUNDS[name]
    return fields.number(value, name, low, high)


_READERS: Mapping[str, Callable[[_Record, float], Message]] = {
    "frame": _read_frame,
    "status": _read_status,
    "position": _read_position,
    "weather": _read_weather,
}
