"""Works out what a file is, and reads it as messages in time order, or as ticks."""

import csv
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, groupby, islice
from pathlib import Path

import structlog

from advisor.domain.errors import AdvisorError
from advisor.domain.messages import Message, Report, Source, Tick
from advisor.feeds import files, formats, journal, table, trajair
from advisor.feeds.beast import BeastParser
from advisor.feeds.documents import read_documents
from advisor.feeds.gdl90 import Gdl90Parser
from advisor.feeds.parser import LineParser
from advisor.feeds.readsb import Snapshots, read_trace
from advisor.feeds.sorting import TimeOrder
from advisor.feeds.ticks import into_ticks
from advisor.feeds.timeline import Timeline

log = structlog.get_logger()

SYNTHETIC_MARK = "# synthetic"
_BAD_ROWS_TO_NAME = 5
# An aircraft broadcasts two positions a second.
_MAX_PLACES_AT_ONE_TIME = 5
_ROWS_TO_CHECK_TIMES = 100_000


@dataclass(frozen=True)
class ReadOptions:
    rate_hz: float | None = None  # messages a second, for a file without time stamps
    split: trajair.Split = "all"
    keep_interpolated: bool = False
    # Of the daemon's own recordings, only the ticks from the first of these times and before the second.
    span_s: tuple[float, float] = (-math.inf, math.inf)


class Recording:
    """Opening checks the path and the format. It can be read more than once."""

    def __init__(self, path: Path, options: ReadOptions | None = None) -> None:
        self.path, self._options = path, options or ReadOptions()
        self.drops: Counter[str] = Counter()
        self.source: Source = "replay"
        self.airport: str | None = None
        self._files = sorted(path.rglob("trace_*.json*")) if path.is_dir() else [path]
        if path.is_dir():
            self.format = "trace" if self._files else "trajair"
            return
        head = files.read_head(path)
        self.format, lines = (
            self._recognise(head),
            head.decode("utf-8-sig", "replace").splitlines(keepends=True),
        )
        marked = "".join(lines[:1]).lower().startswith(SYNTHETIC_MARK)
        if self.format == "tracks":
            marked |= any(row.get("source", "").lower() == "synthetic" for _, row in self._rows(lines))
        if header := self.format == "journal" and journal.read_header(lines[0]):
            if header.recording > journal.VERSION:
                raise AdvisorError(f"{path}: recording format {header.recording} needs a newer release")
            self.airport, marked = header.airport, header.source == "synthetic"
        self.source = "synthetic" if marked else "replay"

    @property
    def has_frames(self) -> bool:
        return self.format in ("beast", "avr", "hex", "json", "journal")

    @property
    def is_trajair(self) -> bool:
        return self.format.startswith("trajair")

    def check(self) -> None:
        """Raises now, before any output is opened, what reading the first message would raise."""
        # That the daemon heard nothing all day is worth knowing too.
        if self.format != "journal" and next(iter(self), None) is None:
            raise AdvisorError(f"{self.path}: it holds no message from an aircraft")

    def ticks(self) -> Iterator[Tick]:
        if self.format != "journal":
            return into_ticks(self)
        self.drops.clear()
        first_s, end_s = self._options.span_s
        recorded = journal.read_ticks(files.read_lines(self.path, files.MAX_DOCUMENT_BYTES), self.drops)
        return (tick for tick in recorded if first_s <= tick.time_s < end_s)

    def __iter__(self) -> Iterator[Message]:
        if self.format in (*formats.DIALECTS, "trace", "aircraft.json", "positions"):
            yield from self._sorted
            return
        self.drops.clear()
        if self.format == "journal":
            yield from chain.from_iterable(tick.messages for tick in self.ticks())
        elif self.is_trajair:
            for scene in self.trajair_scenes():
                yield from scene.reports(keep_interpolated=self._options.keep_interpolated)
        else:
            yield from Timeline(self.path, self._options.rate_hz).stamp(self._read_stream())

    def trajair_scenes(self) -> Iterator[trajair.TrajAirScene]:
        if self.format == "trajair":
            yield from trajair.read_scenes(self.path, self._options.split, self.drops)
        elif scene := trajair.scene_from_lines(files.read_lines(self.path), self.drops):
            yield scene

    def _recognise(self, head: bytes) -> str:
        if not head.strip():
            raise AdvisorError(f"{self.path}: the file is empty")
        if head.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise AdvisorError(f"{self.path}: the text is UTF-16; save it as UTF-8")
        if not (name := formats.recognise(head)):
            raise AdvisorError(f"{self.path}: unknown format; expected {formats.KNOWN}")
        return name

    def _read_stream(self) -> Iterator[Message]:
        if self.format in formats.LINE_FORMATS:
            parser = LineParser(formats.LINE_FORMATS[self.format])
            lines = (line for line in files.read_lines(self.path) if line.strip()[:1] not in ("", "#"))
            yield from filter(None, map(parser.read, lines))
            self.drops["garbage"] += parser.counts["garbage"]
            return
        binary = BeastParser() if self.format == "beast" else Gdl90Parser(timed=True)
        for number, chunk in enumerate(files.read_chunks(self.path)):
            yield from binary.feed(
                chunk.partition(b"\n")[2] if not number and self.source == "synthetic" else chunk
            )
        yield from binary.finish() if isinstance(binary, Gdl90Parser) else ()
        self.drops["garbage"] += binary.counts["garbage"]

    @cached_property
    def _sorted(self) -> TimeOrder:
        """The formats whose rows may be in any order."""
        if self.format == "positions":
            return TimeOrder(self._read_stream())
        if self.format not in formats.DIALECTS:
            return TimeOrder(self._read_documents())
        ordered = TimeOrder(self._read_table())
        reports = (m for m in islice(ordered, _ROWS_TO_CHECK_TIMES) if isinstance(m, Report))
        ids = [[r.id for r in group] for _, group in groupby(reports, lambda report: report.time_s)]
        if sum(map(len, ids)) > _MAX_PLACES_AT_ONE_TIME * sum(len(set(group)) for group in ids):
            raise AdvisorError(f"{self.path}: many positions share one time; were the seconds rounded away?")
        return ordered

    def _read_documents(self) -> Iterator[Report]:
        snapshots = Snapshots()
        for path in self._files:
            try:
                for document in read_documents(path, self.drops):
                    yield from (
                        read_trace(document, self.drops)
                        if self.format == "trace"
                        else snapshots.read(document)
                    )
            except ValueError as error:
                raise AdvisorError(f"{path}: {error}") from error
        self.drops["garbage"] += snapshots.counts["garbage"]

    def _rows(self, lines: Iterable[str]) -> Iterator[tuple[int, table.Row]]:
        try:
            yield from table.read_rows(lines, formats.DIALECTS[self.format])
        except (ValueError, csv.Error) as error:
            raise AdvisorError(f"{self.path}: {error}") from error

    def _read_table(self) -> Iterator[Message]:
        read, good, problems = formats.DIALECTS[self.format].new_reader(), 0, list[str]()
        for number, row in self._rows(files.read_lines(self.path)):
            try:
                if not row:
                    raise ValueError("the row's cells do not match the header's")
                yield from read(row)
                good += 1
            except ValueError as error:
                self.drops["garbage"] += 1
                if len(problems) < _BAD_ROWS_TO_NAME:
                    problems.append(f"{self.path}, line {number}: {error}")
        # A few bad rows are damage. Many are a misread column, and what is left would mislead.
        if problems and (not good or self.drops["garbage"] > max(1, math.ceil(good / 20))):
            raise AdvisorError(f"{problems[0]} ({self.drops['garbage']} unreadable rows)")
        for problem in problems:
            log.warning("row skipped", reason=problem)
