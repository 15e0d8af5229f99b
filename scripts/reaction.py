"""Times the daemon and a browser with 70 synthetic aircraft: drawing, outages, and a stalled browser.

python -m scripts.reaction
"""

import socket
import statistics
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from playwright.sync_api import sync_playwright

from advisor.synthetic.crowd import crowd
from tests.servers import (
    ADVISOR,
    HOST,
    Mosquitto,
    Receiver,
    free_port,
    payloads,
    program,
    running,
    subscriber,
    wait_for,
)

TIME_FRAMES = """
window.frames_ms = [];
const request = requestAnimationFrame;
window.requestAnimationFrame = (draw) => request(() => {
  const began = performance.now();
  draw();
  // Reading a pixel makes the canvas finish its work.
  document.getElementById("plan").getContext("2d").getImageData(0, 0, 1, 1);
  frames_ms.push(performance.now() - began);
});
"""
REPORTS = [report for tick in crowd(70, 120) for report in tick.messages]


def seconds_until(condition):
    began = time.monotonic()
    wait_for(condition, "it")
    return f"{time.monotonic() - began:.1f} s"


with ExitStack() as stack:
    broker, receiver, port = stack.enter_context(Mosquitto()), stack.enter_context(Receiver()), free_port()
    broker.start()
    (config := Path(stack.enter_context(tempfile.TemporaryDirectory()), "a.toml")).write_text(
        'storage.folder = "."'
    )
    options = (
        "--feed",
        receiver.url,
        "--mqtt",
        broker.url,
        "--http",
        port,
        "--config",
        config,
        "--source",
        "synthetic",
    )
    stack.enter_context(running([*ADVISOR, "run", *options], stderr=subprocess.DEVNULL))
    health = stack.enter_context(subscriber(broker.port, topic="+/+/health"))
    receiver.play(REPORTS)

    def ticks():
        health.clear()
        time.sleep(20)
        last = payloads(health, "health")
        return f"{statistics.median(h['tick_ms'] for h in last):.0f} ms, {last[-1]['skipped_ticks']} skipped"

    time.sleep(10)
    print("ticks with no browser:", ticks())
    with socket.create_connection((HOST, port)) as stalled:
        stalled.sendall(b"GET /events HTTP/1.1\r\nHost: localhost\r\n\r\n")
        print("ticks with a stalled browser:", ticks())

    browser = stack.enter_context(sync_playwright()).chromium.launch(executable_path=program("chromium"))
    page = browser.new_page(viewport={"width": 1920, "height": 1080})
    page.add_init_script(TIME_FRAMES)
    page.goto(f"http://{HOST}:{port}/")
    page.wait_for_timeout(15_000)
    frames_ms = page.evaluate("frames_ms")
    print(f"a redraw: {statistics.median(frames_ms):.0f} ms, at most {max(frames_ms):.0f}")

    def predicted():
        with subscriber(broker.port, topic="+/+/predictions/f00001") as heard:
            return wait_for(lambda: heard, "a prediction")

    broker.stop()
    time.sleep(15)
    broker.start()
    print("predictions after the broker returns:", seconds_until(predicted))
    receiver.hang_up()
    print("the banner after the feed closes:", seconds_until(page.locator("body.stale").count))
    time.sleep(25)
    receiver.play(REPORTS[: 140 * 8])
    print("predictions after the feed speaks again:", seconds_until(predicted))
    receiver.wait_until_silent()
    print("the banner after the feed falls silent:", seconds_until(page.locator("body.stale").count))
