"""Times the report and the pages of a synthetic year's history, and seeks in a synthetic day.

python -m scripts.debrief
"""

import os
import random
import statistics
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

import sqlalchemy as sa

from advisor.domain.units import DAY_S
from advisor.history.database import Database, as_row
from advisor.history.operations.movement import OPERATIONS
from advisor.history.tables import CLIPS, ENCOUNTERS, FLIGHTS, LISTENING
from tests.browser import Browser, canvas_of
from tests.servers import ADVISOR, HOST, advisor, free_port, is_listening, running, wait_for

SCENARIO = "duration_min = 720\nflights_per_hour = 14\ngive_way = false\nstart = 2025-06-01T12:00:00Z\n"
DAYS = 365
TRIES = 15


def earlier(row, seconds):
    moved = {
        name: row[name] - seconds for name in ("time", "first_time", "last_time", "time_s") if name in row
    }
    if "movements" in row:
        moved["movements"] = [earlier(movement, seconds) for movement in row["movements"]]
    return row | moved


def copy_to_every_day(database):
    """FACT flies one day, whose rows are copied to each earlier day of the year. It gives the ids."""
    with database.transaction() as connection:
        operations = connection.scalar(sa.select(sa.func.sum(sum(FLIGHTS.c[name] for name in OPERATIONS))))
        for table in (FLIGHTS, LISTENING, ENCOUNTERS, CLIPS):
            rows = [as_row(row) for row in connection.execute(table.select()).mappings()]
            for days_ago in range(1, DAYS):
                copies = [earlier(row, days_ago * DAY_S) for row in rows]
                if table is ENCOUNTERS:
                    copies = [row | {"id": f"{days_ago:03}{row['id'][3:]}"} for row in copies]
                connection.execute(table.insert(), copies)
        ids = connection.scalars(sa.select(ENCOUNTERS.c.id)).all()
    print(
        f"{operations} operations a day, {len(ids)} encounters, {database.file.stat().st_size / 1e6:.0f} MB"
    )
    return ids


def open_pages(stack, browser, *arguments):
    port = free_port()
    stack.enter_context(running([*ADVISOR, *arguments, "--http", port]))
    wait_for(lambda: is_listening(port), "the pages")
    return browser.open(f"http://{HOST}:{port}/")


def print_times(what, action):
    times_s = []
    for _ in range(TRIES):
        began_s = time.monotonic()
        action()
        times_s.append(time.monotonic() - began_s)
    print(f"{what}: median {statistics.median(times_s):.2f} s, longest {max(times_s):.2f} s")


def time_pages(page, ids):
    list_url = page.url

    def show(url):
        page.goto(url)
        canvas_of(page)

    print_times("the year's list", lambda: show(list_url))
    print_times("its cautions, closest first", lambda: show(f"{list_url}?level=caution&sort=closeness"))
    print_times("an encounter", lambda: show(f"{list_url}/{random.choice(ids)}"))


def time_seeks(page):
    def seek(position):
        shown = page.text_content("#clock")
        page.locator("#seek").fill(str(position))
        page.wait_for_function("(shown) => document.getElementById('clock').textContent !== shown", arg=shown)
        canvas_of(page)

    began_s = time.monotonic()
    page.locator("#seek:enabled").wait_for()
    page.click("#pause")
    last = int(page.get_attribute("#seek", "max"))
    print(f"from the page's opening until the day is read: {time.monotonic() - began_s:.1f} s")
    print_times("a seek at once, mostly ahead of the background pass", lambda: seek(random.randrange(last)))
    seek(last)
    page.get_by_text("END OF RECORDING").wait_for()
    print(
        f"from the page's opening to the exact picture of the last second: {time.monotonic() - began_s:.1f} s"
    )
    print_times("a seek after that", lambda: seek(random.randrange(last)))


def main():
    random.seed(0)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        os.environ["ADVISOR_STORAGE_FOLDER"] = str(folder)
        day = folder / "day.csv"
        (folder / "day.toml").write_text(SCENARIO)
        advisor("synth", folder / "day.toml", "--out", day, check=True)
        advisor("import", day, check=True)
        with closing(Database(str(folder / "advisor.db"))) as database:
            ids = copy_to_every_day(database)
        began_s = time.monotonic()
        advisor(
            "report",
            "--day",
            "2024-06..2025-06",
            "--source",
            "synthetic",
            "--out",
            folder / "year.html",
            check=True,
        )
        print(f"the year's report: {time.monotonic() - began_s:.1f} s")
        browser = Browser(stack)
        time_pages(open_pages(stack, browser, "serve"), ids)
        time_seeks(open_pages(stack, browser, "replay", day, "--speed", 1))


if __name__ == "__main__":
    main()
