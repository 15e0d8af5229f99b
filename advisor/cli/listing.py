"""`advisor list`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from advisor.cli import options
from advisor.cli.terminal import print_tables
from advisor.config import settle_config
from advisor.domain.messages import Source
from advisor.domain.settings_file import checked

_Feet = float | None


def list_stored(
    what: Literal["encounters", "alerts", "flights", "events", "mutes", "health"],
    day: options.Day = None,
    aircraft: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A registration, callsign or address; * is any text. Repeatable."),
    ] = None,
    level: Annotated[
        Literal["advisory", "caution", "warning", "none"] | None,
        typer.Option(case_sensitive=False, help="The least level of alert, or none for those without one."),
    ] = None,
    within_ft: Annotated[_Feet, typer.Option(min=0, help="The greatest horizontal distance.")] = None,
    within_vertical_ft: Annotated[_Feet, typer.Option(min=0, help="The greatest vertical distance.")] = None,
    mark: Annotated[
        Literal["real", "nuisance", "false", "none"] | None,
        typer.Option(case_sensitive=False, help="How the encounter was marked."),
    ] = None,
    sort: Literal["time", "closeness"] = "time",
    out: Annotated[
        Path | None, typer.Option(metavar="FILE|-", help="Export as CSV, or as .json or .jsonl.")
    ] = None,
    source: Annotated[
        Source | None, typer.Option(show_default="live", help="Which of the stored traffic.")
    ] = None,
    airport: options.Airport = None,
    database: options.Database = None,
    config_file: options.ConfigFile = None,
) -> None:
    """List or export what the history holds."""
    # Imported here because SQLAlchemy takes a while to load.
    from advisor.history.listing import export_rows, latest_rows
    from advisor.history.selection import Selection

    config = settle_config(config_file, airport=airport, database=database)
    choices = {
        "day": day or (),
        "source": source,
        "aircraft": aircraft or (),
        "level": level,
        "within_ft": within_ft,
        "within_vertical_ft": within_vertical_ft,
        "mark": mark,
        "sort": sort,
    }
    selection = checked(choices, Selection, origin="list")
    if out:
        export_rows(config, what, out, selection)
    else:
        print_tables([latest_rows(config, what, selection)])
