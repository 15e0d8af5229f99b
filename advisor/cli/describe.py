"""`advisor airport` and `advisor schema`."""

from typing import Annotated, Literal

import orjson
import typer

from advisor.airports import airport_name, as_toml
from advisor.cli import options
from advisor.config import settle_config
from advisor.service.payloads.schema import json_schemas


def airport(
    code: Annotated[
        str | None, typer.Argument(metavar="[ICAO|FILE.toml]", show_default="the configured")
    ] = None,
    config_file: options.ConfigFile = None,
) -> None:
    """Print an airport as the advisor knows it, as a TOML file to correct and give to --airport."""
    found = settle_config(config_file, airport=code).load_airport()
    typer.echo(as_toml(found, name=airport_name(found)), nl=False)


def schema(topic: Literal["traffic", "predictions", "alerts", "events", "health"]) -> None:
    """Print the JSON Schema of a topic's payload."""
    typer.echo(orjson.dumps(json_schemas()[topic], option=orjson.OPT_INDENT_2))
