"""Tracks as pandas DataFrames."""

import io
from dataclasses import replace
from datetime import UTC, datetime

import pandas
import pytest

from advisor.api.tracks import read_tracks
from advisor.domain.errors import AdvisorError
from advisor.domain.messages import Report
from advisor.feeds import table_frame, track_csv
from advisor.feeds.read_options import read_options
from advisor.feeds.recording import ReadOptions, Recording
from advisor.feeds.table_frame import frame_of, reports_of
from advisor.feeds.track_csv import write_tracks
from advisor.history.conversion import convert_file
from tests.samples import FILES, T

TEXT_COLUMNS = ["id", "callsign", "source", "category", "squawk", "emergency", "source_kind"]
BARE = Report(T, "012345", 40.5, -79.25)
FULL = Report(
    time_s=T + 0.5,
    id="1e5000",
    lat=40.75,
    lon=-79.5,
    pressure_alt_m=609.6,
    gnss_alt_m=304.8,
    on_ground=True,
    callsign="=N1",
    source_kind="tisb",
    speed_mps=0.0,
    track_deg=135.5,
    climb_mps=0.0,
    category="A1",
    squawk="0642",
    emergency="none",
    nac_p=9,
)


@pytest.mark.parametrize("name", FILES)
def test_read_tracks_gives_the_rows_that_convert_writes(tmp_path, name):
    (tmp_path / "file").write_bytes(FILES[name])
    convert_file(tmp_path / "file", tmp_path / "out.csv", ReadOptions())
    written = pandas.read_csv(
        tmp_path / "out.csv",
        dtype=dict.fromkeys(TEXT_COLUMNS, "str") | {"on_ground": "bool"},
    )
    tracks = read_tracks(str(tmp_path / "file"))
    pandas.testing.assert_frame_equal(tracks, written, check_dtype=False, rtol=1e-14)
    assert set(tracks["id"]) == {"123456", "1e5000"}


def test_several_paths_are_read_in_turn_and_each_must_hold_a_position(tmp_path):
    for name in ("tracks", "positions"):
        (tmp_path / name).write_bytes(FILES[name])
    assert len(read_tracks([tmp_path / "tracks", tmp_path / "positions"])) == 12
    (tmp_path / "header").write_text("time,id,lat,lon,alt_ft\n")
    with pytest.raises(AdvisorError, match="header: no message in it gives a position"):
        read_tracks([tmp_path / "tracks", tmp_path / "header"])


@pytest.mark.parametrize("rows_at_a_time", [1, 2, 100])
def test_reports_survive_a_frame_and_come_back_in_time_order(monkeypatch, rows_at_a_time):
    monkeypatch.setattr(table_frame, "ROWS_AT_A_TIME", rows_at_a_time)
    monkeypatch.setattr(track_csv, "ROWS_AT_A_TIME", rows_at_a_time)
    frame = frame_of([FULL, BARE], source="synthetic")
    assert list(reports_of(frame)) == [BARE, FULL]
    assert list(frame["source"]) == ["synthetic"] * 2
    assert frame.dtypes.equals(frame_of([]).dtypes)


def test_the_end_of_an_emergency_survives_track_csv(tmp_path):
    write_tracks([replace(FULL, time_s=T, emergency="general"), FULL], "replay", out := io.BytesIO())
    (tmp_path / "file").write_bytes(out.getvalue())
    assert [report.emergency for report in Recording(tmp_path / "file")] == ["general", "none"]


def moments(frame):
    return pandas.to_datetime(frame["time"], unit="s", utc=True)


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame.assign(time=moments(frame)),
        lambda frame: frame.assign(time=moments(frame).dt.tz_convert("America/New_York")),
        lambda frame: frame.assign(time=moments(frame).dt.tz_localize(None)),
        lambda frame: frame.assign(time=moments(frame).map(pandas.Timestamp.isoformat)),
        lambda frame: frame.set_index(["id", "time"]),
        lambda frame: frame.set_index("time", drop=False),
        lambda frame: frame.rename(columns={"lat": "Latitude", "id": "ID"}).assign(note=[[], {}]),
        lambda frame: frame.convert_dtypes(),
    ],
)
def test_a_frame_as_people_keep_it(change):
    assert list(reports_of(change(frame_of([BARE, FULL])))) == [BARE, FULL]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda frame: frame.drop(columns=["lat", "alt_ft"]), "lacks lat, alt_ft"),
        (lambda frame: frame.assign(id="N123AB"), "row 0: id 'N123AB' is not a hex address"),
        (lambda frame: frame.assign(time=frame["time"] * 1000), "row 0: time in Unix seconds"),
    ],
)
def test_an_unusable_frame_names_the_cause(change, cause):
    with pytest.raises(AdvisorError, match=cause):
        reports_of(change(frame_of([BARE, FULL])))


def test_a_start_may_be_text_or_a_datetime():
    moment = datetime(2026, 6, 1, 14, 30, tzinfo=UTC)
    assert (
        read_options(start="2026-06-01T14:30:00Z") == read_options(start=moment) == ReadOptions(start=moment)
    )
    assert read_options(start=moment.date()).start == moment.date()


@pytest.mark.parametrize(
    "options",
    [
        {"rate": 0},
        {"rate": "fast"},
        {"clock": "1mhz"},
        {"split": "x"},
        {"start": "soon"},
        {"file_timezone": "Mars"},
    ],
    ids=str,
)
def test_an_unusable_option_is_named(options):
    (name,) = options
    with pytest.raises(AdvisorError, match="--" + name.replace("_", "-")):
        read_options(**options)
