"""`advisor evaluate`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import orjson
import typer
from rich.console import Console
from rich.table import Table

from advisor.cli import assembly, options
from advisor.cli.board import plain
from advisor.cli.terminal import counted, progress
from advisor.domain.airport import KBTP
from advisor.domain.errors import AdvisorError
from advisor.evaluation.accuracy import Protocol, measure
from advisor.feeds.trajair import read_scenes


def evaluate(
    paths: options.Archives,
    split: options.TrajAirSplit = "test",
    protocol: Annotated[Protocol | None, typer.Option(show_default="both")] = None,
    stride: Annotated[int, typer.Option(min=1, help="Score every Nth second.")] = 1,
    forecaster: options.Forecaster = None,
    model: options.Model = None,
    device: options.Device = None,
    json: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the figures as JSON.")] = None,
) -> None:
    """Measure forecast error on TrajAir, as the best of the candidates."""
    config = assembly.settle_config(None, forecaster=forecaster, model=model, device=device)
    for path in paths:
        next(read_scenes(path, split))
    assembly.refuse_to_overwrite(json, paths)
    predictor = assembly.build_forecaster(config, KBTP)
    protocols: list[Protocol] = [protocol] if protocol else ["paper", "received"]
    table = Table("data", "protocol", "windows", "covered", "ADE km", "FDE km", "likeliest ADE", box=None)
    results = []

    with progress() as show:
        for path in paths:
            for name in protocols:
                scenes = counted(read_scenes(path, split), f"{path.name}, {name} protocol, scene", show)
                score = measure(scenes, predictor, name, stride)
                if not score.windows:
                    raise AdvisorError(f"{path}: no aircraft has a complete 160 s window")
                errors = (f"{km:.3f}" for km in (score.ade_km, score.fde_km, score.likeliest_ade_km))
                table.add_row(plain(path.name), name, str(score.windows), f"{score.coverage:.1%}", *errors)
                results.append(
                    {
                        "data": path.name,
                        "split": split,
                        "protocol": name,
                        "forecaster": predictor.name,
                        **asdict(score),
                    }
                )
    Console().print(table)
    if json:
        json.write_bytes(orjson.dumps(results, option=orjson.OPT_INDENT_2))
