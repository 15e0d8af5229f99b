"""Turns position reports into a pandas DataFrame with the track CSV's columns, and back."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from advisor.domain.errors import AdvisorError
from advisor.domain.messages import Message, Report, Source
from advisor.feeds import table
from advisor.feeds.file_time import Lack
from advisor.feeds.track_csv import (
    COLUMNS,
    ROWS_AT_A_TIME,
    TIME_LACKS,
    TRACKS,
    Batch,
    in_batches,
    track_columns,
)

if TYPE_CHECKING:
    import pandas

_NAME = "the table of tracks"


def frame_of(
    reports: Iterable[Report], source: Source = "replay", time_lacks: Lack | None = None
) -> "pandas.DataFrame":
    """Gives the rows that track CSV would have. Ids are text, and a value that is unknown is NaN."""
    return frame_of_batches(in_batches(reports), source, time_lacks)


def frame_of_batches(
    batches: Iterable[Batch], source: Source, time_lacks: Lack | None = None
) -> "pandas.DataFrame":
    # Imported here because pandas takes a while to load.
    import pandas

    parts = [pandas.DataFrame(track_columns(batch, source)) for batch in batches]
    frame = pandas.concat(parts or [pandas.DataFrame(track_columns({"id": []}, source))], ignore_index=True)
    frame["on_ground"] = frame["on_ground"].astype(bool)
    for name in (name for name, column in COLUMNS.items() if column.decimals is None):
        # Before version 3, pandas would spell a missing value out as text.
        frame[name] = frame[name].astype("str").where(frame[name].notna())
    if time_lacks:
        frame[TIME_LACKS] = time_lacks
    return frame


def reports_of(frame: "pandas.DataFrame") -> Iterable[Message]:
    """Reads a DataFrame as track CSV is read, and gives its reports in time order.

    Times may be Unix seconds, datetimes or text, and are in UTC unless they say otherwise. The result can be
    gone through more than once.
    """
    # An index such as `time` or `id` is a column like the others.
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    names = TRACKS.column_names(map(str, frame.columns))
    try:
        TRACKS.check_columns(names)
    except ValueError as error:
        raise AdvisorError(f"{_NAME}: {error}") from error
    rows = enumerate(_rows(frame, names))
    return table.messages_in_order(rows, TRACKS, Counter(), name=_NAME, counted_in="row")


def _rows(frame: "pandas.DataFrame", names: list[str]) -> Iterator[table.Row]:
    used = {name: position for position, name in enumerate(names) if name in COLUMNS}
    used_names = list(used)
    for first in range(0, len(frame), ROWS_AT_A_TIME):
        part = frame.iloc[first : first + ROWS_AT_A_TIME]
        columns = [_cells(part.iloc[:, position]) for position in used.values()]
        for cells in zip(*columns, strict=True):
            yield table.named_row(used_names, cells)


def _cells(column: "pandas.Series") -> list[str]:
    """Gives a column as the text that a file would hold. Python's text for a number loses none of it."""
    values = zip(column.tolist(), column.notna().tolist(), strict=True)
    return [str(value).strip() if is_known else "" for value, is_known in values]
