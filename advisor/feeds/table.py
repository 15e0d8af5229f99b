"""Tables of positions as spreadsheets save them: finds the header, and gives the rows by column name."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from advisor.domain.messages import Report, Weather

Row = dict[str, str]
_EMPTY = {"nan", "na", "n/a", "#n/a", "null", "none", "-"}
_TRUE, _FALSE = {"1", "1.0", "-1", "true", "t", "yes", "y"}, {"", "0", "0.0", "false", "f", "no", "n"}


class Dialect(NamedTuple):
    name: str
    required: tuple[str, ...]
    # Makes a function from a row to its messages, which may remember the rows before. It raises ValueError.
    new_reader: Callable[[], Callable[[Row], Iterable[Report | Weather]]]
    aliases: Mapping[str, str] = {}


class Header(NamedTuple):
    dialect: Dialect
    separator: str
    names: list[str]


def header_of(line: str, dialects: Iterable[Dialect]) -> Header | None:
    """If the line names some of a dialect's columns; the one that lacks the fewest."""
    if line.lstrip().startswith(("{", "[")):  # JSON has such names too
        return None
    found = []
    for separator in ",;\t|":
        words = [
            re.sub(r"[^a-z0-9]+", "_", cell.lower()).strip("_") for cell in _cells(line[:4096], separator)
        ]
        for dialect in dialects:
            names = [dialect.aliases.get(word, word) for word in words]
            if len(set(names) & set(dialect.required)) >= 2:
                found.append(Header(dialect, separator, names))
    return min(found, key=lambda h: len(set(h.dialect.required) - set(h.names)), default=None)


def read_rows(lines: Iterable[str], dialect: Dialect) -> Iterator[tuple[int, Row]]:
    """Line numbers and rows, without what is above the header, empty rows and repeated headers.

    A row that does not fit the header is empty.
    """
    numbered = enumerate(lines, 1)
    headers = ((line, found) for _, line in numbered if (found := header_of(line, [dialect])))
    first, (_, separator, names) = next(headers, ("", Header(dialect, ",", [])))
    if missing := [name for name in dialect.required if name not in names]:
        raise ValueError(f"the header lacks {', '.join(missing)}; it needs {','.join(dialect.required)}")
    if twice := [name for name in dialect.required if names.count(name) > 1]:
        raise ValueError(f"the header has {twice[0]} twice")
    header, before = [cell.lower() for cell in _cells(first, separator)], list[str]()
    for number, line in numbered:
        # A line at a time, so that a stray quote cannot swallow the rows after it.
        cells = _cells(line, separator)
        lowered = [cell.lower() for cell in cells]
        if not any(cells) or lowered[: len(header)] == header:
            continue
        row = {
            name: "" if low in _EMPTY else cell
            for name, cell, low in zip(names, cells, lowered, strict=False)
        }
        cut_off = not line.endswith("\n") and _looks_cut_off(cells, before, names)
        fits = row.keys() >= set(dialect.required) and not any(cells[len(names) :]) and not cut_off
        yield number, row if fits else {}
        before = cells


def flag(row: Row, name: str) -> bool:
    word = row.get(name, "").lower()
    if word not in _TRUE | _FALSE:
        raise ValueError(f"{name} {word!r} is neither 1 nor 0")
    return word in _TRUE


def _looks_cut_off(cells: list[str], before: list[str], names: list[str]) -> bool:
    """Editors leave the last line unended too, so it has to be shorter than the one before it."""
    if len(cells) != len(before) or len(cells) > len(names):
        return len(cells) < len(before)
    measured = names[len(cells) - 1].startswith(("alt", "lat", "lon", "time"))
    return measured and len(cells[-1]) < len(before[-1]) and before[-1].startswith(cells[-1][:1])


def _cells(line: str, separator: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
