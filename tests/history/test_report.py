"""The report: its figures, its page and its files."""

import base64
import csv
import json
import re
from dataclasses import replace
from pathlib import Path

import jsonschema
import pytest

from advisor import bundled
from advisor.domain.airport import KBTP
from advisor.domain.messages import Tick
from advisor.engine import Engine
from advisor.feeds.recording import Recording
from advisor.forecast.kinematic import KinematicForecaster
from advisor.history.recorder import Recorder
from advisor.history.report.workflow import ReportFiles, make_report
from advisor.service.payloads.schema import json_schemas
from tests.browser import PHONE_UPRIGHT, is_too_wide
from tests.flights import NOTHING_SEEN, T0, circuits, head_on, merged, raised, shifted, write_tracks
from tests.servers import advisor, payloads, read_jsonl

LINEAR = "--forecaster", "linear"
BROKEN_PLUGINS = """
class Broken:
    def __init__(self, airport):
        pass

    def forecast(self, scene):
        raise KeyError(scene.aircraft[0].id)

    def assess(self, scene, forecasts):
        raise KeyError(scene.aircraft[1].id)
"""


@pytest.fixture
def report_of(tmp_path):
    """Makes the report of some flights, and writes its files as day.html and those beside it."""

    def report_of(reports, forecaster=None, **options):
        recording = Recording(write_tracks(tmp_path / "in.csv", reports))
        report = make_report(Engine(KBTP, forecaster or KinematicForecaster()), [recording], **options)
        ReportFiles.beside(tmp_path / "day.html").write(report)
        return report

    return report_of


def run_report(tmp_path, *arguments):
    """Runs the command, and gives its figures, its page and its log."""
    done = advisor("report", *arguments, "--out", "day.html", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    return json.loads((tmp_path / "day.json").read_text()), (tmp_path / "day.html").read_text(), done.stderr


def plots_in(page):
    return [base64.b64decode(svg).decode() for svg in re.findall(r'base64,([^"]*)', page)]


def all_text(folder):
    """Gives all that the report's files say, in their plots too, but for the plots' own base 64."""
    texts = [file.read_text() for file in folder.glob("day*")]
    labels = re.findall(r">([^<]*)</text>", "".join(plots_in("".join(texts))))
    return re.sub(r'base64,[^"]*', "", " ".join(texts)) + " ".join(labels)


def circuits_and_an_encounter():
    hostile = {"N1": "<b>$=N1", "N2": "=N2"}
    encounter = [replace(report, callsign=hostile[report.callsign]) for report in head_on()]
    return merged(circuits(2, id="c0ffee"), encounter)


def test_a_report_has_operations_encounters_and_forecasts(report_of, goodflight, tmp_path):
    figures, page, warnings = report_of(circuits_and_an_encounter(), goodflight)
    assert figures["operations"] == {"takeoffs": 1, "landings": 1, "touch_and_goes": 1, "go_arounds": 0}
    assert figures["total_operations"] == 4
    assert figures["by_hour"][0]["hour"] == "2023-11-14T17:00:00-05:00"
    closest = figures["encounters"][0]
    assert closest["horizontal_ft"] == pytest.approx(66, abs=5)
    assert closest["warning_s"] > 15
    pattern = figures["forecasts"][0]
    assert pattern["best_ft"] < pattern["likeliest_ft"] < pattern["straight_line_ft"]
    assert not warnings and "failed" not in page

    assert "&lt;b&gt;$=N1" in page and "<b>$" not in page and "://" not in page
    assert any("&lt;b&gt;$=N1</text>" in plot for plot in plots_in(page))
    with (tmp_path / "day-encounters.csv").open() as file:
        assert next(csv.DictReader(file))["second"] == "'=N2"


def test_pseudonyms_hide_every_address_and_callsign(report_of, tmp_path):
    report = report_of(circuits_and_an_encounter(), pseudonyms=True)
    closest = report.figures["encounters"][0]
    alerted_pairs = {(alert["first"], alert["second"]) for alert in report.figures["raised_alerts"]}
    assert (closest["first"], closest["second"]) == ("Aircraft 2", "Aircraft 3")
    assert ("Aircraft 2", "Aircraft 3") in alerted_pairs
    assert not re.search("N1|N2|c0ffee|a0000", all_text(tmp_path))


def test_the_alerts_are_listed_as_the_engine_raised_them(report_of):
    figures = report_of(head_on()).figures
    listed = [
        (alert["time_s"], alert["kind"], (alert["first_id"], alert["second_id"]))
        for alert in figures["raised_alerts"]
    ]
    assert listed == [(alert.time_s, alert.kind, alert.aircraft) for alert in raised(head_on())]
    assert len(listed) == sum(figures["alerts"].values()) > 0


def test_each_encounters_plot_shows_that_encounter_alone(report_of):
    later = [
        replace(report, time_s=report.time_s + 200, id=f"b{report.id[1:]}", callsign=f"{report.callsign}B")
        for report in head_on(alt_b=790.0)
    ]
    after_another = plots_in(report_of([*head_on(), *later]).page)[-2]
    alone = plots_in(report_of(later).page)[-2]
    assert "N2B" in alone
    assert re.findall(r' d="([^"]*)"', after_another) == re.findall(r' d="([^"]*)"', alone)


def test_plug_ins_that_fail_are_told_of_without_naming_an_aircraft_in_the_files(tmp_path):
    (tmp_path / "mine.py").write_text(BROKEN_PLUGINS)
    plugins = "--forecaster", "mine:Broken", "--risk", "mine:Broken"
    tracks = write_tracks(tmp_path / "in.csv", head_on())
    figures, page, log = run_report(tmp_path, tracks, *plugins, "--pseudonyms")
    assert figures["failed_seconds"]["forecaster"] > 0 and figures["failed_seconds"]["risk"] > 0
    assert figures["models"] == {"forecaster": "Broken", "risk": "mine:Broken"}
    assert "KeyError: 'a00002'" in advisor("replay", tracks, *plugins, cwd=tmp_path).stderr
    assert "The forecaster failed" in page and "The risk model failed" in page
    assert "KeyError: 'a00001'" in log and "KeyError: 'a00002'" in log
    assert "a0000" not in all_text(tmp_path)
    # The backstop needs neither.
    assert figures["alerts"]["airborne"] == 1


def test_a_day_with_no_traffic_says_when_it_could_not_hear(tmp_path, data_folder):
    recorder = Recorder(data_folder / "KBTP/recordings", "KBTP", "live", 0)
    # KBTP is five hours behind UTC in November.
    midnight_s = T0 - T0 % 86_400 + 5 * 3600
    for second in range(3600, 5400):
        tick = Tick(midnight_s + second, listening=not 4000 <= second < 4600)
        recorder.observe(replace(NOTHING_SEEN, tick=tick))
    recorder.write()
    figures, page, _ = run_report(tmp_path, "--day", "2023-11-14", *LINEAR)
    assert "No traffic" in page and "could not hear for 1420 minutes" in page
    outages = [(gap["minutes"], gap["cause"]) for gap in figures["coverage"]["outages"]]
    assert outages == [(60, "not running"), (10, "no receiver"), (1350, "not running")]


def totals(figures, by, column="operations"):
    return {row["key"]: row[column] for row in figures["totals"] if row["by"] == by}


def test_a_gap_is_told_and_no_calm_is_claimed_for_it(report_of):
    figures, page, _ = report_of(circuits(1) + shifted(circuits(1, id="a00002"), 2100))
    [gap] = figures["coverage"]["outages"]
    assert 25 < gap["minutes"] < 30 and (figures["trust"]["hours_heard"], figures["hours"]) == (0.2, 0.7)
    assert page.index("How far to trust") < page.index("<h2>Operations")
    assert "None was heard in the 0.2 hours" in page and "the gaps, or of" in page


def test_a_month_comes_from_the_history_and_agrees_with_the_played_days(url, report_of, tmp_path):
    # The first is at 17:13 on a Tuesday, in twilight. The second is at 20:13 on the Thursday.
    flown = circuits_and_an_encounter() + shifted(circuits(1, id="a061d9"), 2 * 86_400 + 3 * 3600)
    played = report_of(flown).figures
    assert advisor("import", tmp_path / "in.csv", *LINEAR, "--database", url).returncode == 0
    (tmp_path / "in.csv").unlink()
    figures, page, _ = run_report(tmp_path, "--day", "2023-11", "--database", url)

    assert figures["from_history"] and figures["movements"] == played["movements"]
    assert figures["trust"] == played["trust"] and figures["hours"] == 721
    assert figures["encounters"] == [encounter | {"warning_s": None} for encounter in played["encounters"]]
    assert len(totals(figures, "date")) == 30 and page.count('class="unheard"') == 28 + 5
    assert totals(figures, "date")["2023-11-15"] is None and "2023-11-01 to 2023-11-30</title>" in page
    assert totals(figures, "light") == {"day": 4, "night": 2}
    assert {day for day, count in totals(figures, "weekday").items() if count} == {"Tuesday", "Thursday"}
    assert totals(figures, "aircraft") == {"c0ffee": 4, "N12345": 2}
    assert totals(figures, "busiest_hour") == {"2023-11-14T17:00:00-05:00": 4}
    with (tmp_path / "day-totals.csv").open() as file:
        assert len(list(csv.DictReader(file))) == len(figures["totals"])

    figures, _, _ = run_report(tmp_path, "--day", "2023-11-16", "--database", url, "--pseudonyms")
    assert figures["total_operations"] == 2 and not re.search("N12345|a061d9", all_text(tmp_path))
    refused = advisor("report", "--day", "2023-12", "--database", url, "--out", tmp_path / "none.html")
    assert refused.returncode == 1 and "nothing of that time in the history" in refused.stderr


def test_the_page_fits_a_phone_and_hides_nothing_from_a_printer(report_of, browser, tmp_path):
    report_of(circuits_and_an_encounter() + shifted(circuits(1), 86_400))
    page = browser.open((tmp_path / "day.html").as_uri(), viewport=PHONE_UPRIGHT)
    assert not is_too_wide(page)
    page.emulate_media(media="print")
    for hour in ("2023-11-14 17:00", "2023-11-15 17:00"):
        assert page.get_by_role("cell", name=hour, exact=True).is_visible()


def test_an_empty_file_gives_a_page_that_says_so(report_of):
    report = report_of([])
    assert "No traffic" in report.page
    assert set(report.figures["operations"].values()) == {0}


def test_traffic_at_another_airport_is_not_taken_for_an_empty_sky(report_of):
    report = report_of([replace(report, lat=report.lat + 3) for report in head_on()])
    assert report.warnings == ["no traffic: every position heard is over 50 km from KBTP"]
    assert "over 50 km from KBTP" in report.page


def test_payloads_fit_the_published_schemas_and_geojson_is_lon_lat(tmp_path):
    done = advisor(
        "replay", bundled.DEMO_RECORDING, "--jsonl", tmp_path / "out", "--geojson", tmp_path / "paths.geojson"
    )
    assert done.returncode == 0, done.stderr
    for topic, schema in json_schemas().items():
        assert json.loads((Path(__file__).parents[2] / f"docs/schemas/{topic}.json").read_text()) == schema
        sent = payloads(read_jsonl(tmp_path / "out"), topic)
        for payload in sent[::20] + sent[-1:]:
            jsonschema.validate(payload, schema)
            assert payload.keys() <= schema["properties"].keys()
    advisor("convert", bundled.DEMO_RECORDING, "--out", tmp_path / "tracks.geojson")
    paths, tracks = (
        json.loads((tmp_path / f"{n}.geojson").read_text())["features"] for n in ("paths", "tracks")
    )
    assert (len(paths), len(tracks)) == (13 * 4 * 20, 4)
    for feature in paths + tracks:
        assert feature["geometry"]["coordinates"][0] == pytest.approx([-79.95, 40.78], abs=0.1)
        assert len(feature["properties"]["alt_ft"]) == len(feature["geometry"]["coordinates"])
