"""The history of encounters, on both kinds of database."""

import json
import shutil
import sqlite3
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from advisor.domain.airport import KBTP
from advisor.domain.errors import AdvisorError
from advisor.engine import Engine
from advisor.feeds.recording import Recording
from advisor.forecast.kinematic import KinematicForecaster
from advisor.history.database import Database
from advisor.history.encounters import rows as rows_module
from advisor.history.encounters.archive import Review, read_encounter, review_encounter
from advisor.history.encounters.totals import totals_by_month
from advisor.history.importing import import_recordings
from advisor.history.listing import what_was_heard
from advisor.history.selection import Selection
from advisor.history.store import Store
from advisor.history.tables import METADATA
from advisor.service.payloads.builder import PayloadBuilder
from tests.flights import T0, Wrong, head_on, merged, shifted, steps_of, straight, write_tracks
from tests.servers import advisor

DAY_S = 86_400
STORED = Path(__file__).parents[1] / "stored/hollister-0.3.0"


@pytest.fixture
def database(url):
    with closing(Database(url)) as database:
        yield database


@pytest.fixture
def imported(database, tmp_path):
    def run(reports, forecaster=None):
        recording = Recording(write_tracks(tmp_path / "tracks.csv", reports))
        return import_recordings(Engine(KBTP, forecaster or KinematicForecaster()), [recording], database)

    return run


def passing(apart_m, days_later=0, above_m=0, ids=("a00003", "a00004"), seconds=range(70)):
    reports = merged(
        straight((-2000, 2500, 700), (50, 0, 0), seconds, ids[0]),
        straight((3000, 2500 + apart_m, 700 + above_m), (-50, 0, 0), seconds, ids[1]),
    )
    return [replace(report, time_s=report.time_s + days_later * DAY_S) for report in reports]


def encounters(database, **choices):
    return list(Selection(**choices).rows(database, "encounters", KBTP))


def everything(database):
    with database.transaction() as connection:
        return {
            name: set(map(str, connection.execute(table.select()))) for name, table in METADATA.tables.items()
        }


def test_an_encounter_has_who_when_how_near_and_how_early(database, imported):
    imported(head_on(range(-100, 120), alt_b=730))
    [row] = encounters(database)
    first_alert = next(
        step.time_s
        for step in steps_of(head_on(range(-100, 120), alt_b=730))
        for alert in step.alerts
        if alert.kind == "airborne"
    )
    assert (row["first_callsign"], row["second_callsign"], row["time"]) == ("N1", "N2", T0 + 50)
    assert (row["horizontal_ft"], row["vertical_ft"]) == (pytest.approx(66, abs=2), pytest.approx(98, abs=2))
    assert (row["level"], row["warning_s"], row["seconds_in_volume"]) == (
        "warning",
        T0 + 50 - first_alert,
        11,
    )

    clip = read_encounter(database, row["id"].upper()).clip
    assert clip["aircraft"][0]["time"] == list(range(T0 + 50 - 120, row["last_time"] + 31))
    assert clip["said"][-1]["state"] == "cleared" and clip["said"][-1]["time"] <= clip["last_time"]
    assert {prediction["aircraft"] for prediction in clip["predictions"]} == {0, 1}


def test_a_near_pass_is_stored_without_an_alert_and_a_far_one_is_not(database, imported):
    imported(passing(800) + passing(1000, days_later=1) + passing(100, days_later=2, above_m=400))
    [row] = encounters(database)
    assert (row["level"], row["warning_s"], row["seconds_in_volume"]) == (None, None, 0)
    assert row["horizontal_ft"] == pytest.approx(2625, abs=3)


def test_importing_again_changes_nothing_and_keeps_the_review(database, imported):
    first = imported(head_on())
    [row] = encounters(database)
    review_encounter(database, row["id"], Review(mark="real", note="Überflug'; DROP TABLE"))
    review_encounter(database, row["id"], Review(mark="nuisance"))
    before = everything(database)

    again = imported(head_on())
    assert (first.new_encounters, first.new_flights) == (1, 2)
    assert (again.encounters, again.new_encounters, again.new_flights) == (1, 0, 0)
    imported(head_on(), Wrong())
    assert everything(database) == before
    [row] = encounters(database)
    assert (row["mark"], row["note"]) == ("nuisance", "Überflug'; DROP TABLE")


def test_an_encounter_that_was_cut_short_is_completed_under_its_own_id(database, imported):
    imported(head_on(range(45)))
    [short] = encounters(database)
    review_encounter(database, short["id"], Review(note="Look again."))
    assert (imported(head_on()).new_encounters, imported(head_on(range(45))).new_encounters) == (1, 0)
    row, clip = read_encounter(database, short["id"])
    assert short["horizontal_ft"] > 1500 and row["horizontal_ft"] < 70
    assert (row["note"], clip["last_time"], len(everything(database)["clips"])) == ("Look again.", T0 + 69, 1)


def test_a_recording_from_elsewhere_is_named_among_good_ones(database, tmp_path):
    far = [replace(report, lat=report.lat + 5) for report in head_on()]
    files = [write_tracks(tmp_path / "far.csv", far), write_tracks(tmp_path / "near.csv", passing(0, 1))]
    result = import_recordings(Engine(KBTP, KinematicForecaster()), list(map(Recording, files)), database)
    assert result.why_empty == {"far.csv": "every position heard is over 50 km from KBTP"}
    assert "has 2 flights" in what_was_heard(database, KBTP, Selection(day=["2023-11"]))
    assert "no flight" in what_was_heard(database, KBTP, Selection(day=["2023-12"]))


def test_what_the_daemon_stored_outlasts_an_import_pruning_and_a_restart(database, url, imported):
    store = Store(database, KBTP, "live", PayloadBuilder(KBTP, "live"))
    for step in steps_of(head_on(range(120))):
        store.observe(step)
    store.write()
    [row] = encounters(database)
    review_encounter(database, row["id"], Review(mark="false", note="A ghost."))
    # Another receiver's clock is a second off.
    assert imported([replace(one, time_s=one.time_s + 1) for one in head_on()]).new_encounters == 0

    imported(passing(5000, days_later=5) + passing(5000, days_later=6))
    database.prune("KBTP", "live", dict.fromkeys(("alerts", "flights", "health"), 1))
    assert {flight["id"] for flight in Selection().rows(database, "flights", KBTP)} == {"a00003", "a00004"}
    with closing(Database(url)) as reopened:
        stored = read_encounter(reopened, row["id"])
    assert stored.row == row | {"mark": "false", "note": "A ghost."} and stored.clip["said"]


def test_filters_and_totals(database, imported):
    imported(head_on() + passing(400, days_later=20, above_m=100) + passing(800, days_later=21))
    head, near, wide = (row["id"] for row in encounters(database))
    review_encounter(database, near, Review(mark="false"))
    review_encounter(database, wide, Review(mark="real"))

    def found(**choices):
        return [row["id"] for row in encounters(database, **choices)]

    assert found(day=["2023-12"]) == found(day=["2023-11-15..2024"]) == [near, wide]
    assert found(day=["2023-11", "2023-11-14"]) == found(aircraft=["n2"]) == found(mark="none") == [head]
    # The address a00003 is N1AA's, which sent no callsign.
    assert found(aircraft=["*1AA"]) == found(aircraft=["N999, A00004"]) == [near, wide]
    assert found(level="caution") == found(within_ft=1500) == [head, near]
    assert found(level="none") == [wide]
    assert found(within_vertical_ft=100) == [head, wide]
    assert found(sort="closeness", day=["2023-12"]) == [near, wide]
    totals = totals_by_month(encounters(database), KBTP)
    assert [(one.month, one.encounters, one.false_share) for one in totals] == [
        ("2023-12", 2, 0.5),
        ("2023-11", 1, None),
    ]


def test_past_the_limit_on_clips_the_encounter_is_still_listed(database, imported, monkeypatch):
    monkeypatch.setattr(rows_module, "MOST_CLIPS_AN_HOUR", 0)
    imported(head_on())
    [row] = encounters(database)
    assert read_encounter(database, row["id"]).clip is None


def test_an_unknown_id_and_a_note_that_is_too_long_are_refused(database):
    with pytest.raises(AdvisorError, match="no encounter has the id"):
        review_encounter(database, "\0", Review(mark="real"))
    with pytest.raises(ValueError, match="at most 10000"):
        Review(note="x" * 10_001)


def fill_as_release_0_3_0(url, scratch):
    """Makes a database of revision 1, with the rows that release 0.3.0 stored for Hollister."""
    with closing(sqlite3.connect(scratch / "old.db")) as connection:
        connection.executescript((STORED / "database.sql").read_text())
    old = sa.create_engine(f"sqlite:///{scratch / 'old.db'}")
    new = sa.create_engine(
        url.replace("postgresql:", "postgresql+psycopg:") if "://" in url else f"sqlite:///{url}"
    )
    with old.connect() as source, new.begin() as target:
        config = Config(attributes={"connection": target})
        config.set_main_option("script_location", "advisor.history:migrations")
        command.upgrade(config, "1")
        for table in (METADATA.tables[name] for name in ("alerts", "flights")):
            columns = [column for column in table.columns if column.name not in ("category", "movements")]
            rows = source.execute(sa.select(*columns)).mappings().all()
            target.execute(
                sa.table(table.name, *(sa.column(one.name, one.type) for one in columns)).insert(), rows
            )
        assert "encounters" not in sa.inspect(target).get_table_names()
    old.dispose()
    new.dispose()


def test_a_report_counts_the_flights_that_0_3_0_stored(url, tmp_path):
    fill_as_release_0_3_0(url, tmp_path)
    with closing(Database(url)) as database, database.transaction() as connection:
        connection.execute(METADATA.tables["flights"].update().values(landings=1, runway="31"))
    advisor(
        "report", "--airport", "KCVH", "--database", url, "--day", "2023", "--out", tmp_path / "year.html"
    )
    figures = json.loads((tmp_path / "year.json").read_text())
    assert (figures["by_runway"]["31"]["landings"], figures["trust"]["without_detail"]) == (2, 2)


def test_the_commands_fill_the_database_of_0_3_0_from_its_recordings(url, tmp_path, data_folder):
    fill_as_release_0_3_0(url, tmp_path)
    shutil.copytree(STORED / "CVH", data_folder / "CVH")
    here = ["--airport", "KCVH", "--database", url]

    def listed(what, *filters):
        assert advisor("list", what, *here, *filters, "--out", tmp_path / "rows.json").returncode == 0
        return json.loads((tmp_path / "rows.json").read_text())

    told = advisor("import", "--day", "2023-11", "--forecaster", "linear", *here).stderr
    assert "1 new of 1" in told
    shutil.rmtree(data_folder / "KCVH", ignore_errors=True)
    shutil.rmtree(data_folder / "CVH", ignore_errors=True)
    [row] = listed("encounters", "--day", "2023-11-01..2023-11-14", "--aircraft", "N1", "--level", "WARNING")
    assert (len(listed("alerts")), [flight["movements"] for flight in listed("flights")]) == (1, [[], []])
    assert advisor("export", row["id"], *here, "--out", tmp_path / "sent.html").returncode == 0
    assert "N1 and N2 at KCVH, 2023-11-14 18:14" in (tmp_path / "sent.html").read_text()


def test_an_import_leaves_a_flight_that_a_daemon_may_still_be_following(imported):
    a_minute_ago_s = int(time.time()) - 60 - T0
    assert imported(shifted(head_on(range(30)), a_minute_ago_s)).new_flights == 2
    assert imported(shifted(head_on(range(-100, 60)), a_minute_ago_s)).new_flights == 0
