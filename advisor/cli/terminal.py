"""What the commands print: tables on standard output, and logs and progress on standard error."""

import logging
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import rich.table
import structlog
import typer
from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.text import Text

from advisor.results.table import Table
from advisor.service.doctor.finding import Finding

_PLAIN_PROGRESS_EVERY_S = 15
# Wide enough that no cell is ever cut short; a narrow terminal wraps the line instead.
_WIDTH = 400
_VERDICT_STYLES = {"ok": "green", "note": "yellow", "FAIL": "bold red"}


def set_up_logging(level: int = logging.INFO, *, as_json: bool = False) -> None:
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="%Y-%m-%dT%H:%M:%SZ", utc=True),
            structlog.processors.JSONRenderer()
            if as_json
            else structlog.dev.ConsoleRenderer(colors=sys.stderr.isatty(), pad_event_to=0, pad_level=False),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        # Looked up at each call, because a live display takes over standard error.
        logger_factory=lambda *_: structlog.PrintLogger(sys.stderr),
    )
    # These libraries log every failure that we already report in our own words.
    for name in ("amqtt", "mqtt", "transitions", "aiohttp", "aiohttp_session"):
        logging.getLogger(name).setLevel(logging.CRITICAL)


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Gives a function that shows a status: in place on a terminal, elsewhere as a line now and then."""
    console = Console(stderr=True)
    if console.is_terminal:
        columns = SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
        with Progress(*columns, console=console, transient=True, redirect_stdout=False) as display:
            task = display.add_task("", total=None)
            yield lambda status: display.update(task, description=status)
        return
    due = time.monotonic() + _PLAIN_PROGRESS_EVERY_S

    def log_sometimes(status: str) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _PLAIN_PROGRESS_EVERY_S
            structlog.get_logger().info(status)

    yield log_sometimes


def print_tables(tables: Iterable[Table]) -> None:
    console = Console(width=_WIDTH)
    for table in tables:
        grid = rich.table.Table(*table.header, box=None, pad_edge=False)
        for row in table.rows:
            grid.add_row(*map(plain, row))
        console.print(plain(table.title), grid, "")


def print_findings(findings: Sequence[Finding]) -> None:
    """Ends the command with status 1 if any is a failure."""
    console = Console(soft_wrap=True)
    for finding in findings:
        console.print(plain(f"{finding.verdict:5}", _VERDICT_STYLES[finding.verdict]) + plain(finding.text))
    if any(finding.verdict == "FAIL" for finding in findings):
        raise typer.Exit(1)


def plain(text: str, style: str = "") -> Text:
    """Text from outside is neither markup nor terminal codes."""
    return Text("".join(filter(str.isprintable, text)), style)
