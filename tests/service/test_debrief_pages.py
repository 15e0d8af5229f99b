"""The list of encounters, an encounter's page and its export, in a real browser."""

import csv
import re
from dataclasses import replace
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest
from playwright.sync_api import expect

from tests.browser import MARKUP, PHONE_SIDEWAYS, PHONE_UPRIGHT, canvas_of, is_too_wide, small_controls
from tests.flights import head_on, merged, straight, write_tracks
from tests.servers import HOST, Receiver, advisor, free_port

DAY_S = 86_400
NOTE = f"=1+1 </textarea></script>{MARKUP}"


@pytest.fixture
def history(tmp_path):
    """A near collision in November, and in December a wider pass of one whose callsign is markup."""
    wide = merged(
        straight((-2000, 2500, 700), (50, 0, 0), range(70), "a00003", callsign=MARKUP),
        straight((3000, 3300, 700), (-50, 0, 0), range(70), "a00004", callsign="WIDE"),
    )
    december = [replace(report, time_s=report.time_s + 30 * DAY_S) for report in wide]
    tracks = write_tracks(tmp_path / "tracks.csv", head_on() + december)
    assert advisor("import", tracks, "--forecaster", "linear").returncode == 0


def test_an_officer_finds_an_encounter_replays_it_and_reviews_it(history, scope):
    page, _ = scope("serve")
    expect(page.locator("#encounters b")).to_have_text([f"{MARKUP} and WIDE", "N1 and N2"])
    page.select_option("[name=sort]", "closeness")
    page.click("text=Show")
    expect(page.locator("#encounters b")).to_have_text(["N1 and N2", f"{MARKUP} and WIDE"])
    both_on_the_map = canvas_of(page)
    page.fill("[name=day]", "2023-11")
    page.fill("[name=aircraft]", "n2")
    page.click("text=Show")
    expect(page.locator("#count")).to_have_text("1 encounter")
    assert canvas_of(page) != both_on_the_map

    page.click("#encounters a")
    expect(page.locator("#facts")).to_contain_text(re.compile(r"17:14:10 EST.*66 ft.*warning", re.DOTALL))
    expect(page.locator("#said")).to_contain_text(re.compile("caution.*warning.*cleared"))
    expect(page.locator("#separation path.both")).to_have_attribute("d", re.compile(r"^M[\d.,L-]{200}"))
    page.click("#pause")
    expect(page.locator("#now")).to_contain_text("N1")
    page.click("#closest")
    expect(page.locator("#clock")).to_contain_text(re.compile("closest · [67]0 ft apart"))
    expect(page.locator("#predicted")).to_have_text(" at 17:14:10")

    page.fill("[name=note]", NOTE)
    page.check("[name=mark][value=false]")
    page.click("text=Save")
    expect(page.locator("#saved")).to_have_text("Saved.")
    page.click("#back")
    expect(page.locator("#count")).to_have_text("1 encounter")
    expect(page.locator("#encounters .review")).to_have_text(f"false {NOTE}")
    expect(page.locator("#totals tbody tr")).to_have_text(re.compile(r"2023-11.*100%", re.DOTALL))
    with page.expect_download() as download:
        page.click("text=Download CSV")
    [row] = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert (row["mark"], row["note"]) == ("false", f"'{NOTE}")

    page.click("#encounters a")
    expect(page.locator("[name=note]")).to_have_value(NOTE)
    assert page.locator("img").count() == 0


def test_two_people_who_write_at_once_lose_neither_note(history, scope, browser):
    first, _ = scope("serve")
    first.locator("#encounters a").first.click()
    expect(first.locator("#review")).to_be_visible()
    second = browser.open(first.url)
    for page, note in ((first, "From A.\n"), (second, "From B.")):
        page.fill("[name=note]", note)
        page.click("text=Save")
        expect(page.locator("#saved")).to_contain_text("Saved")
    first.reload()
    expect(first.locator("[name=note]")).to_have_value("From A.\n\nFrom B.")


def test_a_filter_that_cannot_be_read_is_named(history, scope):
    page, _ = scope("serve")
    page.fill("[name=day]", "03/04/2023")
    page.click("text=Show")
    expect(page.get_by_role("alert")).to_contain_text("Days: '03/04/2023' is not YYYY-MM-DD")


def test_both_pages_fit_a_phone(history, scope):
    page, _ = scope("serve", viewport=PHONE_UPRIGHT, is_mobile=True, has_touch=True)
    for link in ("#encounters a", "#back"):
        for viewport in (PHONE_SIDEWAYS, PHONE_UPRIGHT):
            page.set_viewport_size(viewport)
            canvas_of(page)
            assert not small_controls(page) and not is_too_wide(page)
        page.locator(link).first.tap()
        page.wait_for_load_state()


def test_an_export_plays_with_no_server_and_pseudonyms_leave_no_name(history, scope, browser, tmp_path):
    page, process = scope("serve")
    page.locator("#encounters a").first.click()
    page.fill("[name=note]", NOTE)
    page.click("text=Save")
    expect(page.locator("#saved")).to_have_text("Saved.")
    with page.expect_download() as download:
        page.click("#export")
    download.value.save_as(named := tmp_path / "named.html")
    process.kill()

    id = page.url.rsplit("/", 1)[1]
    unnamed = tmp_path / "unnamed.html"
    assert advisor("export", id, "--out", unnamed, "--pseudonyms").returncode == 0
    assert not re.search(f"WIDE|a0000|src=//x|{id}", unnamed.read_text())

    served = len(browser.requests)
    for file, title in ((named, f"{MARKUP} and WIDE"), (unnamed, "Aircraft 1 and Aircraft 2")):
        offline = browser.open(file.as_uri())
        expect(offline.locator("h1")).to_have_text(title)
        expect(offline.locator(".note")).to_have_text([NOTE] if file == named else [])
        at_first = canvas_of(offline)
        offline.click("#closest")
        expect(offline.locator("#clock")).to_contain_text("closest · 2,620 ft apart")
        assert canvas_of(offline) != at_first and offline.locator("img").count() == 0
    assert browser.requests[served:] == [named.as_uri(), unnamed.as_uri()]
    del browser.requests[served:]


def test_no_note_can_be_typed_before_it_could_be_saved(history, scope):
    page, _ = scope("serve")
    page.route("**/review.js", lambda route: route.fulfill(body="", content_type="text/javascript"))
    page.locator("#encounters a").first.click()
    expect(page.locator("[name=note]")).to_be_disabled()


def test_no_other_site_can_change_a_note(history, scope):
    page, _ = scope("serve")
    page.locator("#encounters a").first.click()
    expect(page.locator("#review")).to_be_visible()

    def status(**headers):
        with pytest.raises(HTTPError) as refused:
            urlopen(Request(page.url, b'{"note": "changed"}', headers))
        return refused.value.code

    as_json = {"Content-Type": "application/json"}
    assert status(**as_json, Origin="http://other.example") == 403
    assert status(**as_json, **{"Sec-Fetch-Site": "same-site"}) == 403
    assert status(**as_json, Host="other.example") == 403
    assert status(**{"Content-Type": "text/plain"}) == 415
    page.reload()
    expect(page.locator("[name=note]")).to_have_value("")


def test_the_daemon_stores_an_encounter_and_serves_it(scope, stack):
    receiver = stack.enter_context(Receiver())
    options = ["--forecaster", "linear", "--feed", receiver.url, "--mqtt", f"mqtt://{HOST}:{free_port()}"]
    page, process = scope("run", *options)
    receiver.play(head_on(range(38, 53)))
    expect(page.locator("#alerts .warning")).to_be_visible()
    page.click("#history")
    expect(page.locator("h2")).to_have_text("No stored encounter")
    process.terminate()
    process.wait()

    page, _ = scope("run", *options)
    page.click("#history")
    page.click("#encounters a")
    expect(page.locator("#said")).to_contain_text("warning")


def test_a_page_that_cannot_reach_the_advisor_says_so_and_keeps_the_note(history, scope, browser):
    page, process = scope("serve")
    page.route("**/login", lambda route: route.abort())
    with page.expect_event("requestfailed"):
        page.reload()
    page.locator("#encounters a").first.click()
    page.fill("[name=note]", "Seen.")
    process.kill()
    process.wait()
    page.click("text=Save")
    expect(page.locator("#saved")).to_have_text("NOT SAVED: The advisor cannot be reached.")
    expect(page.locator("[name=note]")).to_have_value("Seen.")
    assert not browser.errors
