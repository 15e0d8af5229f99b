"""Times every command and Python call on a small and a large input, beside an earlier release if asked.

    ADVISOR_TEST_DATA=FOLDER python -m scripts.benchmark --against 8be41b3

`run`, `demo` and `watch` keep to the clock, and are measured by `scripts.load` and `scripts.reaction`.
The pages that `serve` and `export` give are measured by `scripts.debrief`.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).parent.parent

# In the jobs, {data} is the folder of real recordings. Outputs go to a scratch folder.
DAY = "{data}/captures/ga_kwvi_2025-12-13.jsonl.gz"
WEEK = "{data}/trajair/7days2.zip"
BUSY_DAYS = "{data}/trajair/7days3.zip"
SMALL = f"{DAY} --airport KWVI"
LARGE = f"{BUSY_DAYS} --split test"
SMALL_CALL = f"'{DAY}', airport='KWVI'"
LARGE_CALL = f"'{BUSY_DAYS}', split='test'"


class Job(NamedTuple):
    name: str
    small: str
    large: str | None = None


COMMANDS = (
    Job("report", f"report {SMALL} --out day.html", f"report {LARGE} --out day.html"),
    Job("replay", f"replay {SMALL} --jsonl out.jsonl", f"replay {LARGE} --jsonl out.jsonl"),
    Job("evaluate", f"evaluate {SMALL}", f"evaluate {WEEK}"),
    Job("alerts", f"evaluate {SMALL} --alerts --encounters 20", f"evaluate {WEEK} --alerts"),
    Job("convert", f"convert {SMALL} --out out.csv", f"convert {BUSY_DAYS} --out out.csv"),
    Job("synth", "synth --flights 10 --seed 1 --out out.csv", "synth --flights 1000 --seed 1 --out out.csv"),
    Job("stress", "stress --aircraft 7", "stress --aircraft 70"),
    Job("train", f"train {SMALL} --steps 20", f"train {WEEK} --steps 200 --out model"),
    Job("airport", "airport KWVI"),
    Job("schema", "schema traffic"),
    # These work on what the earlier of them store.
    Job("store", f"replay {SMALL} --forecaster linear --database data/advisor.db"),
    Job("list", "list flights --airport KWVI --source replay --day 2025-12-13"),
    Job("import", f"import {SMALL}", f"import {LARGE} --start 2020-09-18T12:00Z"),
    Job("encounters", "list encounters --airport KWVI --day 2025-12"),
    Job("backup", "backup copy"),
    Job("doctor", "doctor --mqtt embedded"),
)
CALLS = (
    Job("read_tracks()", f"advisor.read_tracks({SMALL_CALL})", f"advisor.read_tracks('{BUSY_DAYS}')"),
    Job(
        "predict()",
        f"advisor.predict(advisor.read_tracks('{DAY}').head(500), airport='KWVI')",
        f"advisor.predict(advisor.read_tracks({LARGE_CALL}))",
    ),
    Job(
        "replay()",
        f"for _ in advisor.replay({SMALL_CALL}): pass",
        f"for _ in advisor.replay({LARGE_CALL}): pass",
    ),
    Job("synthesize()", "advisor.synthesize(flights=10, seed=1)", "advisor.synthesize(flights=1000, seed=1)"),
    Job("evaluate()", f"advisor.evaluate({SMALL_CALL})", f"advisor.evaluate('{WEEK}')"),
    Job(
        "train()",
        f"advisor.train({SMALL_CALL}, steps=20)",
        f"advisor.train('{WEEK}', steps=200, out='model')",
    ),
)
TICKS = Job("tick", "bench --aircraft 7", "bench --aircraft 70 --aircraft 200 --ticks 30")


class Cost(NamedTuple):
    seconds: float
    peak_mb: float


class Release:
    """A tree of the source, with a scratch folder of its own."""

    def __init__(self, tree: Path, scratch: Path) -> None:
        self._scratch = scratch
        self._scratch.mkdir()
        self._environment = {
            key: value for key, value in os.environ.items() if not key.startswith("ADVISOR_")
        }
        self._environment |= {"PYTHONPATH": str(tree), "ADVISOR_STORAGE_FOLDER": str(scratch / "data")}
        # An installed release does not compile its own modules at each start.
        self._environment.pop("PYTHONDONTWRITEBYTECODE", None)

    def command(self, line: str) -> Cost | None:
        return self._python("-m", "advisor", *shlex.split(line))

    def call(self, code: str) -> Cost | None:
        return self._python("-c", f"import advisor\n{code}")

    def ticks(self, line: str) -> dict[int, Cost]:
        """Gives the median tick for each number of aircraft."""
        if not self.command(f"{line} --json bench.json"):
            return {}
        rows = json.loads((self._scratch / "bench.json").read_text())
        return {
            row["aircraft"]: Cost(row["p50_ms"] / 1000, row["peak_memory_mb"])
            for row in rows
            if row["sampler"] == "tuned"
        }

    def _python(self, *arguments: str) -> Cost | None:
        """Gives None if it fails, as a release does that lacks the command."""
        filled = [argument.replace("{data}", os.environ["ADVISOR_TEST_DATA"]) for argument in arguments]
        log = self._scratch / "log"
        began = time.perf_counter()
        with log.open("w") as output:
            process = subprocess.Popen(
                [sys.executable, *filled],
                cwd=self._scratch,
                env=self._environment,
                stdout=output,
                stderr=output,
            )
            _, status, usage = os.wait4(process.pid, 0)
        # `doctor` reports that no receiver is there with a status of its own.
        if status and "doctor" not in arguments:
            print(f"{shlex.join(arguments)}: {log.read_text().splitlines()[-1]}", file=sys.stderr)
            return None
        return Cost(time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e6)


def sizes(job: Job, wanted: str | None) -> Iterator[tuple[str, str]]:
    for size, line in (("small", job.small), ("large", job.large)):
        if line and wanted in (None, size):
            yield size, line


def print_row(name: str, size: str, now: Cost | None, before: Cost | None) -> None:
    cells = [f"{name:14}", f"{size:13}"]
    for cost in (now, before):
        cells.append(f"{cost.seconds:9.4g} {cost.peak_mb:6.0f}" if cost else f"{'-':>9} {'-':>6}")
    gain = f"{before.seconds / now.seconds:6.1f}" if now and before else ""
    print(*cells, gain, flush=True)


def main() -> None:
    jobs = [*COMMANDS, *CALLS, TICKS]
    parser = argparse.ArgumentParser(description="Time every command and Python call.")
    parser.add_argument(
        "--against", metavar="COMMIT", help="an earlier release, whose packages are installed"
    )
    parser.add_argument("--only", nargs="+", choices=[job.name for job in jobs], metavar="JOB")
    parser.add_argument("--size", choices=("small", "large"))
    options = parser.parse_args()
    if "ADVISOR_TEST_DATA" not in os.environ:
        parser.error("ADVISOR_TEST_DATA must name the folder of real recordings; see docs/development.md")
    os.environ["ADVISOR_TEST_DATA"] = str(Path(os.environ["ADVISOR_TEST_DATA"]).resolve())

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        now = Release(CHECKOUT.resolve(), scratch / "now")
        before = None
        if options.against:
            subprocess.run(["git", "clone", "-q", "--shared", CHECKOUT, scratch / "tree"], check=True)
            subprocess.run(["git", "-C", scratch / "tree", "checkout", "-q", options.against], check=True)
            before = Release(scratch / "tree", scratch / "before")
        # The first run after an install compiles, which is no part of any job.
        for release in filter(None, (now, before)):
            release.command("bench --aircraft 7 --ticks 1")
        print(f"{'job':14} {'input':13} {'seconds':>9} {'MB':>6} {'before':>9} {'MB':>6} {'gain':>6}")
        for job in jobs:
            if options.only and job.name not in options.only:
                continue
            for size, line in sizes(job, options.size):
                if job is TICKS:
                    earlier = before.ticks(line) if before else {}
                    for aircraft, cost in now.ticks(line).items():
                        print_row(job.name, f"{aircraft} aircraft", cost, earlier.get(aircraft))
                elif job in CALLS:
                    print_row(job.name, size, now.call(line), before.call(line) if before else None)
                else:
                    print_row(job.name, size, now.command(line), before.command(line) if before else None)


if __name__ == "__main__":
    main()
