"""Tells a format by its first bytes."""

import re
from collections import Counter

from advisor.feeds import avr, journal, trajair
from advisor.feeds.beast import BeastParser
from advisor.feeds.datasets_csv import OPENSKY, RAW
from advisor.feeds.gdl90 import Gdl90Parser
from advisor.feeds.parser import LineParser, LineReader
from advisor.feeds.readsb import read_position
from advisor.feeds.sbs import read_sbs
from advisor.feeds.table import header_of
from advisor.feeds.track_csv import TRACKS
from advisor.feeds.uat import read_uat

KNOWN = (
    "Beast, AVR, SBS, dump978, GDL90, aircraft.json, a readsb trace, timestamp,hex rows, JSON lines of "
    "frames or positions, track CSV, OpenSky's state vectors, TrajAir or TartanAviation"
)
LINE_FORMATS: dict[str, LineReader] = {
    "avr": avr.read_avr,
    "sbs": read_sbs,
    "uat": read_uat,
    "hex": avr.read_hex_row,
    "json": avr.read_json_frame,
    "positions": read_position,
}
DIALECTS = {dialect.name: dialect for dialect in (TRACKS, OPENSKY, RAW)}
_DOCUMENT = re.compile(rb'\s*\{(?:[^\[]{0,4000})"(aircraft|trace)"\s*:\s*\[')
_TITLE_LINES = 50


def recognise(head: bytes) -> str | None:
    head = head.removeprefix(b"\xef\xbb\xbf")
    lines = head.decode("utf-8", "replace").splitlines()
    if head.startswith(b"PK\x03\x04"):
        return "trajair"
    beast, gdl90 = BeastParser(), Gdl90Parser()
    # Any binary file holds a few records by chance, but in Beast they fill it.
    if len(beast.feed(head)) + beast.counts["heartbeats"] > len(head) / 400:
        return "beast"
    if len(gdl90.feed(head)) + gdl90.counts["heartbeats"] > len(head) / 10_000:
        return "gdl90"
    if lines and journal.read_header(lines[0]):
        return "journal"
    if document := _DOCUMENT.match(head):
        return "aircraft.json" if document[1] == b"aircraft" else "trace"
    headers = (header_of(line, DIALECTS.values()) for line in lines[:_TITLE_LINES])
    if header := next(filter(None, headers), None):
        return header.dialect.name
    votes = Counter({"trajair scene": sum(trajair.parse_row(line) is not None for line in lines)})
    for name, read_line in LINE_FORMATS.items():
        parser = LineParser(read_line)
        for line in filter(str.strip, lines):
            parser.read(line)
        votes[name] = parser.counts["messages"] + parser.counts["heartbeats"]
    name, count = votes.most_common(1)[0]
    return name if count else None
