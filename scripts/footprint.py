"""Measures what a small box must bear: the data folder's growth, the daemon's memory, and a notice's delay.

ADVISOR_TEST_DATA=FOLDER python -m scripts.footprint
"""

import os
import re
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from advisor.assembly import Setup
from advisor.config import Config
from advisor.domain.units import DAY_S
from advisor.engine.runner import no_scene
from advisor.feeds.recording import Recording
from advisor.history.recorder import Recorder
from tests.flights import head_on
from tests.servers import (
    ADVISOR,
    Mosquitto,
    Receiver,
    Webhook,
    advisor,
    free_port,
    running,
    subscriber,
    wait_for,
)

DAY = "captures/ga_kwvi_2025-12-13.jsonl.gz"
RAW = "captures/beast_tampa.bin"
# The daemon writes this often.
WRITE_EVERY_S = 5


def megabytes(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def record(path, airport, folder):
    """Records a file as the daemon would, and gives the seconds in which anything was heard."""
    recorder = Recorder(folder, airport, "live", 0)
    engine = Setup(Config(airport=airport, forecaster="linear")).engine()
    seconds = 0
    for step in engine.run(Recording(path).ticks(), no_scene):
        recorder.observe(step)
        seconds += bool(step.tick.messages)
        if step.time_s % WRITE_EVERY_S == 0:
            recorder.write()
    recorder.write()
    return seconds


def print_growth(data, scratch):
    record(data / DAY, "KWVI", scratch / "day")
    print(f"the recording of a day at Watsonville: {megabytes(scratch / 'day'):.1f} MB")
    seconds = record(data / RAW, "KTPA", scratch / "raw")
    print(f"{seconds} s of Beast at Tampa, as a day: {megabytes(scratch / 'raw') * DAY_S / seconds:.0f} MB")
    advisor("replay", data / DAY, "--airport", "KWVI", "--database", scratch / "rows/a.db", check=True)
    print(f"the database after that day at Watsonville: {megabytes(scratch / 'rows'):.1f} MB")


def print_daemon(stack):
    hook, mosquitto, receiver = (stack.enter_context(part()) for part in (Webhook, Mosquitto, Receiver))
    mosquitto.start()
    heard = stack.enter_context(subscriber(mosquitto.port, topic="advisor/KBTP/alerts"))
    os.environ |= {"ADVISOR_NOTIFY": hook.url, "ADVISOR_PAGES_PASSWORD": "not a secret"}
    options = "--feed", receiver.url, "--mqtt", mosquitto.url, "--http", free_port()
    daemon = stack.enter_context(running([*ADVISOR, "run", *options]))
    receiver.play(head_on(range(10, 70)))
    wait_for(lambda: any(one["payload"]["level"] == "warning" for one in list(heard)), "the warning")
    warned_s = time.time()
    wait_for(lambda: hook.notices, "the notice")
    print(
        f"from the warning on MQTT to its notice, to within 0.05 s: {hook.notices[0]['at'] - warned_s:.2f} s"
    )
    time.sleep(15)
    peak_kib = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{daemon.pid}/status").read_text())[1]
    print(f"the daemon's memory: {int(peak_kib) * 1024 / 1e6:.0f} MB")


def main():
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        os.environ |= {"ADVISOR_STORAGE_FOLDER": str(scratch / "data"), "ADVISOR_WEATHER_URL": "off"}
        print_growth(Path(os.environ["ADVISOR_TEST_DATA"]), scratch)
        print_daemon(stack)


if __name__ == "__main__":
    main()
