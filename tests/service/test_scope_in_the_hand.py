"""Steering the scope in a real browser: by mouse, by thumb and by keyboard."""

import pytest
from playwright.sync_api import expect

from tests.browser import PHONE_SIDEWAYS, PHONE_UPRIGHT, canvas_of, is_too_wide, small_controls
from tests.flights import circuits, head_on, merged, shifted, straight, write_tracks

# The recording has a tick for each second, so these are positions too. It begins at 17:13:20 EST.
FIRST_MEETING_S = 450
FAR_MEETING_S = 650
LAST_S = 900
WARNING_S = FIRST_MEETING_S - 10


@pytest.fixture(scope="module")
def afternoon(tmp_path_factory):
    """One flies circuits, two meet near the field, and later two more meet 4 nm north of it."""
    far_meeting = merged(
        straight((-2000, 7400, 800), (50, 0, 0), range(70), "a00003", callsign="FAR1"),
        straight((3000, 7420, 800), (-50, 0, 0), range(70), "a00004", callsign="FAR2"),
    )
    traffic = merged(
        circuits(3, id="a00009", callsign="SCHOOL")[: LAST_S + 1],
        shifted(head_on(), FIRST_MEETING_S - 50),
        shifted(far_meeting, FAR_MEETING_S - 50),
    )
    return write_tracks(tmp_path_factory.mktemp("scope") / "afternoon.csv", traffic)


@pytest.fixture
def paused(scope, afternoon):
    """Opens the afternoon's replay, paused at some second."""

    def open_at(second, **device):
        page, _ = scope("replay", afternoon, "--forecaster", "linear", "--speed", 1, **device)
        expect(page.locator("#seek")).to_be_enabled()
        page.click("#pause")
        expect(page.locator("#banner")).to_have_text("PAUSED")
        seek(page, second)
        return page

    return open_at


def clock_at(second):
    minutes, seconds = divmod(13 * 60 + 20 + second, 60)
    return f"17:{minutes:02}:{seconds:02}"


def seek(page, second):
    page.locator("#seek").fill(str(second))
    expect(page.locator("#clock")).to_have_text(clock_at(second))
    expect(page.locator("#banner")).not_to_contain_text("PROVISIONAL")


def test_a_second_looks_the_same_however_it_is_reached(paused):
    page = paused(WARNING_S - 3)
    for second in range(WARNING_S - 2, WARNING_S + 1):
        page.click("#forward")
        expect(page.locator("#clock")).to_have_text(clock_at(second))

    def picture():
        return canvas_of(page), page.inner_text("header"), page.inner_text("#aircraft")

    played = picture()
    expect(page.locator("#runway")).to_have_text("08")
    for elsewhere in (LAST_S - 50, 5):
        seek(page, elsewhere)
        assert picture() != played
        seek(page, WARNING_S)
        assert picture() == played


def test_a_seek_to_the_end_shows_the_last_picture_as_ended(paused):
    page = paused(WARNING_S)
    seek(page, LAST_S)
    expect(page.locator("#banner")).to_have_text("END OF RECORDING")
    expect(page.locator("#aircraft tr")).to_have_count(1)
    expect(page.locator("#alerts li")).to_have_count(0)
    page.click("text=Again")
    expect(page.locator("#clock")).to_contain_text("17:13:")


def test_the_arrow_keys_step(paused):
    page = paused(100)
    for key, second in (("ArrowLeft", 99), ("Shift+ArrowLeft", 89), ("ArrowRight", 90)):
        page.keyboard.press(key)
        expect(page.locator("#clock")).to_have_text(clock_at(second))
    page.click("#back")
    expect(page.locator("#clock")).to_have_text(clock_at(89))
    page.keyboard.press("Space")
    expect(page.locator("#pause")).to_have_text("Pause")


def test_next_and_previous_stop_ten_seconds_before_an_alert(paused):
    page = paused(100)
    stops = []
    for aircraft in ("N1", "FAR1"):
        clock = page.inner_text("#clock")
        page.click("#next")
        expect(page.locator("#clock")).not_to_have_text(clock)
        expect(page.locator("#alerts li")).to_have_count(0)
        stops.append(page.inner_text("#clock"))
        page.keyboard.press("Shift+ArrowRight")
        expect(page.locator("#alerts")).to_contain_text(aircraft)
        seek(page, FIRST_MEETING_S + 100 if aircraft == "N1" else LAST_S - 1)
    page.click("#next")
    expect(page.locator("#banner")).to_contain_text("There is no later alert.")
    for stop in reversed(stops):
        page.click("#previous")
        expect(page.locator("#clock")).to_have_text(stop)


def test_pause_stops_a_search(scope, tmp_path):
    lone = write_tracks(tmp_path / "lone.csv", circuits(3))
    page, _ = scope("replay", *[lone] * 300, "--forecaster", "linear", "--speed", 1)
    page.click("#next")
    expect(page.locator("#banner")).to_contain_text("WINDING")
    page.click("#pause")
    expect(page.locator("#banner")).to_have_text("PAUSED")
    assert page.inner_text("#clock") < clock_at(300)


def test_a_seek_far_ahead_is_shown_at_once_as_provisional(scope, tmp_path):
    lone = write_tracks(tmp_path / "lone.csv", circuits(3))
    page, _ = scope("replay", *[lone] * 100, "--forecaster", "linear", "--speed", 1)
    expect(page.locator("#seek")).to_be_enabled(timeout=60_000)
    page.locator("#seek").fill(str(int(page.get_attribute("#seek", "max")) - 200))
    expect(page.locator("#banner")).to_contain_text("PROVISIONAL")
    expect(page.locator("#aircraft tr")).to_have_count(1)


def test_it_goes_to_a_time_and_finds_a_callsign(paused):
    page = paused(100)
    for typed, shown in (("17:20", "17:20:00"), ("2216Z", "17:16:00")):
        page.fill("#time", typed)
        page.press("#time", "Enter")
        expect(page.locator("#clock")).to_have_text(shown)
    page.fill("#time", "09:00")
    page.press("#time", "Enter")
    expect(page.locator("#banner")).to_contain_text("The recording runs from")

    page.fill("#find", "far2")
    page.press("#find", "Enter")
    expect(page.locator("#selected")).to_contain_text("FAR2")
    assert clock_at(FAR_MEETING_S - 50) <= page.inner_text("#clock") < clock_at(FAR_MEETING_S - 40)


def test_dragging_the_wheel_and_a_pinch_move_the_view_and_a_button_brings_it_back(paused):
    page = paused(100, has_touch=True)
    at_the_field = canvas_of(page)

    page.mouse.move(400, 400)
    page.mouse.down()
    page.mouse.move(600, 300, steps=3)
    page.mouse.up()
    assert canvas_of(page) != at_the_field
    expect(page.locator("#range")).to_have_text("2.5 nm")
    page.mouse.wheel(0, 500)
    expect(page.locator("#range")).to_have_text("5 nm")

    touch = page.context.new_cdp_session(page)
    for kind, fingers_x in (("touchStart", (350, 450)), ("touchMove", (200, 600)), ("touchEnd", ())):
        points = [{"x": x, "y": 400, "id": finger} for finger, x in enumerate(fingers_x)]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    expect(page.locator("#range")).to_have_text("1.3 nm")

    page.click("#home")
    assert canvas_of(page) == at_the_field


def test_an_alert_outside_the_view_says_so_and_can_be_shown(paused):
    page = paused(FAR_MEETING_S - 10)
    card = page.locator("#alerts .warning")
    expect(card).to_contain_text("Outside the view")
    card.click()
    expect(card).not_to_contain_text("Outside the view")


def test_a_phone_has_the_warning_in_view_and_controls_for_a_thumb(paused):
    page = paused(WARNING_S, viewport=PHONE_UPRIGHT, is_mobile=True, has_touch=True)
    for viewport in (PHONE_UPRIGHT, PHONE_SIDEWAYS):
        page.set_viewport_size(viewport)
        for part in ("#alerts .warning", "#plan", "#pause", "#seek"):
            expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
        assert page.locator("#plan").bounding_box()["height"] > viewport["height"] / 3
        assert not small_controls(page) and not is_too_wide(page)


def test_the_keyboard_chooses_aircraft_and_alerts_and_a_screen_reader_is_told(paused):
    page = paused(WARNING_S)
    expect(page.get_by_role("alert").filter(has_text="warning. N2")).to_have_count(1)

    def choose(selector):
        for _ in range(40):
            page.keyboard.press("Tab")
            if page.evaluate("(selector) => document.activeElement.matches(selector)", selector):
                return page.keyboard.press("Enter")
        raise AssertionError(f"Tab never reaches {selector}")

    choose("[data-id=a00009] button")
    expect(page.locator("#selected")).to_contain_text("SCHOOL")
    choose("#alerts button")
    expect(page.locator("#selected")).to_contain_text("N1")


def test_the_demo_outlasts_a_reload_at_its_end(usual_mqtt_port, scope):
    page, process = scope("demo", "--forecaster", "linear", "--speed", 1)
    expect(page.locator("#seek")).to_be_enabled()
    page.locator("#seek").fill(page.get_attribute("#seek", "max"))
    expect(page.locator("#banner")).to_have_text("END OF RECORDING")
    address = page.url
    # A reload with a gap that is long enough for the demo to see that no browser is there.
    page.goto("about:blank")
    page.wait_for_timeout(1500)
    page.goto(address)
    expect(page.locator("#banner")).to_have_text("END OF RECORDING")
    assert process.poll() is None


def test_the_voice_speaks_the_warning_that_is_on_and_is_remembered(paused):
    page = paused(WARNING_S)
    assert not page.evaluate("spoken")
    page.click("#speak")
    assert page.evaluate("spoken")[-1].startswith("replay. warning. N2")
    page.reload()
    expect(page.locator("#speak")).to_have_text("Voice on")
    expect(page.locator("#alerts .warning")).to_be_visible()
    assert page.evaluate("spoken")[-1].startswith("replay. warning. N2")


def test_the_clock_is_the_airports_beside_utc(paused):
    page = paused(40, timezone_id="Asia/Tokyo")
    assert [page.text_content(part) for part in ("#clock-label", "#clock", "#utc")] == [
        "EST",
        "17:14:00",
        "22:14:00",
    ]


def test_a_command_that_does_not_arrive_is_told_of(paused):
    page = paused(40)
    page.route("**/control", lambda route: route.abort())
    page.click("#forward")
    expect(page.locator("#banner")).to_contain_text("The advisor cannot be reached.")
