"""Works out what a file is, and reads it as messages in time order."""

import csv
import gzip
import io
import math
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

import structlog

from advisor.domain.errors import AdvisorError
from advisor.domain.messages import Message, Report, Source
from advisor.feeds import avr, track_csv, trajair
from advisor.feeds.beast import BeastParser
from advisor.feeds.parser import LineParser, LineReader
from advisor.feeds.readsb import read_position
from advisor.feeds.sbs import read_sbs
from advisor.feeds.timeline import Timeline

log = structlog.get_logger()

SYNTHETIC_MARK = "# synthetic"
FORMATS = "Beast, AVR, SBS, timestamp,hex rows, JSON lines of frames or positions, track CSV or TrajAir"
_LINE_FORMATS: dict[str, LineReader] = {
    "avr": avr.read_avr,
    "sbs": read_sbs,
    "hex": avr.read_hex_row,
    "json": avr.read_json_frame,
    "positions": read_position,
}
_HEAD_BYTES = 65_536
_MAX_LINE_CHARACTERS = 65_536
_BAD_ROWS_TO_NAME = 5
# An aircraft broadcasts two positions a second.
_MAX_PLACES_AT_ONE_TIME = 5


@dataclass(frozen=True)
class ReadOptions:
    rate_hz: float | None = None  # messages a second, for a file without time stamps
    split: trajair.Split = "all"
    keep_interpolated: bool = False


class Recording:
    """Opening checks the path and the format. It can be read more than once."""

    def __init__(self, path: Path, options: ReadOptions | None = None) -> None:
        self.path, self._options = path, options or ReadOptions()
        self.drops: Counter[str] = Counter()
        head = b"" if path.is_dir() else self._read_head()
        lines = head.decode("utf-8-sig", "replace").splitlines()
        self.format = self._recognise(head, lines)
        marked = head.removeprefix(b"\xef\xbb\xbf").lower().startswith(SYNTHETIC_MARK.encode())
        if self.format == "tracks":
            marked |= any(row.get("source", "").lower() == "synthetic" for _, row in self._rows(iter(lines)))
        self.source: Source = "synthetic" if marked else "replay"

    @property
    def has_frames(self) -> bool:
        return self.format in ("beast", "avr", "hex", "json")

    @property
    def is_trajair(self) -> bool:
        return self.format.startswith("trajair")

    def check(self) -> None:
        """Raises now, before any output is opened, what reading the first message would raise."""
        if next(iter(self), None) is None:
            raise AdvisorError(f"{self.path}: it holds no message from an aircraft")

    def __iter__(self) -> Iterator[Message]:
        if self.format == "tracks":
            yield from self._tracks
            return
        self.drops.clear()
        if self.is_trajair:
            for scene in self.trajair_scenes():
                yield from scene.reports(keep_interpolated=self._options.keep_interpolated)
        else:
            yield from Timeline(self.path, self._options.rate_hz).stamp(self._read_stream())

    def _recognise(self, head: bytes, lines: list[str]) -> str:
        if self.path.is_dir() or head.startswith(b"PK\x03\x04"):
            return "trajair"
        if not head.strip():
            raise AdvisorError(f"{self.path}: the file is empty")
        if head.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise AdvisorError(f"{self.path}: the text is UTF-16; save it as UTF-8")
        beast = BeastParser()
        # Any binary file holds a few records by chance, but in Beast they fill it.
        if len(beast.feed(head)) + beast.counts["heartbeats"] > len(head) / 400:
            return "beast"
        if any(track_csv.header_of(line) for line in lines[:50]):
            return "tracks"
        votes = Counter({"trajair scene": sum(trajair.parse_row(line) is not None for line in lines)})
        for name, read_line in _LINE_FORMATS.items():
            parser = LineParser(read_line)
            for line in lines:
                parser.read(line)
            votes[name] = parser.counts["messages"]
        name, count = votes.most_common(1)[0]
        if not count:
            raise AdvisorError(f"{self.path}: unknown format; expected {FORMATS}")
        return name

    @contextmanager
    def _open(self) -> Iterator[IO[bytes] | gzip.GzipFile]:
        try:
            with self.path.open("rb") as file:
                if not file.seekable():
                    raise AdvisorError(f"{self.path}: a pipe cannot be read twice; save it to a file")
                yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
        except EOFError:
            log.warning("the compressed file is cut off; using what came before", file=str(self.path))
        except (OSError, zlib.error) as error:
            raise AdvisorError(f"{self.path}: {getattr(error, 'strerror', None) or error}") from error

    def _chunks(self) -> Iterator[bytes]:
        with self._open() as file:
            assert isinstance(file, io.BufferedIOBase)
            yield from iter(lambda: file.read1(_HEAD_BYTES), b"")

    def _read_head(self) -> bytes:
        head = b""
        for chunk in self._chunks():
            head += chunk
            if len(head) >= _HEAD_BYTES:
                break
        return head

    def _lines(self) -> Iterator[str]:
        with self._open() as file:
            text = io.TextIOWrapper(file, "utf-8-sig", "replace")
            yield from iter(lambda: text.readline(_MAX_LINE_CHARACTERS), "")

    def _read_stream(self) -> Iterator[Message]:
        parser = BeastParser() if self.format == "beast" else LineParser(_LINE_FORMATS[self.format])
        if isinstance(parser, LineParser):
            lines = (line for line in self._lines() if line.strip()[:1] not in ("", "#"))
            yield from filter(None, map(parser.read, lines))
        else:
            for chunk in self._chunks():
                yield from parser.feed(chunk)
        self.drops["garbage"] += parser.counts["garbage"]

    def trajair_scenes(self) -> Iterator[trajair.TrajAirScene]:
        if self.format == "trajair":
            yield from trajair.read_scenes(self.path, self._options.split, self.drops)
        elif scene := trajair.scene_from_lines(self._lines(), self.drops):
            yield scene

    def _rows(self, lines: Iterator[str]) -> Iterator[tuple[int, dict[str, str]]]:
        try:
            yield from track_csv.read_rows(lines)
        except (ValueError, csv.Error) as error:
            raise AdvisorError(f"{self.path}: {error}") from error

    @cached_property
    def _tracks(self) -> list[Report]:
        """Held in memory, because the rows may be in any order."""
        reports: list[Report] = []
        problems: list[str] = []
        for number, row in self._rows(self._lines()):
            try:
                reports.append(track_csv.to_report(row))
            except ValueError as error:
                self.drops["garbage"] += 1
                if len(problems) < _BAD_ROWS_TO_NAME:
                    problems.append(f"{self.path}, line {number}: {error}")
        # A few bad rows are damage. Many are a misread column, and what is left would mislead.
        if problems and (not reports or self.drops["garbage"] > max(1, math.ceil(len(reports) / 20))):
            raise AdvisorError(f"{problems[0]} ({self.drops['garbage']} unreadable rows)")
        places = {(r.id, r.time_s, r.lat, r.lon) for r in reports}
        if len(places) > _MAX_PLACES_AT_ONE_TIME * len({place[:2] for place in places}):
            raise AdvisorError(f"{self.path}: many positions share one time; were the seconds rounded away?")
        for problem in problems:
            log.warning("row skipped", reason=problem)
        return sorted(reports, key=lambda report: report.time_s)
