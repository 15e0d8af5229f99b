"""Evaluates a generator on TrajAir, and presents the result as figures, tables and a page."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from advisor.domain.airport import Airport
from advisor.domain.errors import AdvisorError
from advisor.feeds.recording import Recording
from advisor.feeds.trajair import TRAINING_SPLIT, Split
from advisor.results.progress import Show, show_nothing
from advisor.results.table import Table
from advisor.synthetic.fact.generator import Generator
from advisor.synthetic.fact.measures.scores import GENERATED, HELD_OUT, TEXTBOOK, Measured, measure_generator
from advisor.synthetic.fact.measures.tables import generation_tables
from advisor.synthetic.fact.sorties import Sortie, read_trajair_sorties

_NOTE = (
    "Density, length and speed are divergences: lower is better. Pattern is a share: higher is. "
    "A classifier scores 0.5 where it cannot tell the flights from real ones, and 1 where it always can."
)


@dataclass(frozen=True)
class GeneratorEvaluation:
    archives: Sequence[Path]
    split: Split
    airport: Airport
    measured: Measured

    def tables(self) -> list[Table]:
        return generation_tables(self.measured.score)

    def figures(self) -> dict[str, Any]:
        """Gives what `--json` writes."""
        names = [archive.absolute().name for archive in self.archives]
        return {"data": names, "split": self.split, **asdict(self.measured.score)}

    def page(self) -> str:
        """Gives what `--html` writes."""
        # Imported here because matplotlib is slow to load.
        from advisor.results.html import render
        from advisor.synthetic.fact.measures.plots import side_by_side

        drawn_m = {name: self.measured.paths_m[name] for name in (GENERATED, HELD_OUT, TEXTBOOK)}
        plots = [("Synthetic and real flights", side_by_side(drawn_m, self.airport))]
        return render(f"Generated traffic at {self.airport.icao}", [_NOTE], self.tables(), plots)


def evaluate_generator(
    generator: Generator,
    recordings: Sequence[Recording],
    airport: Airport,
    *,
    split: Split,
    flights: int,
    show: Show = show_nothing,
) -> GeneratorEvaluation:
    """Holds so many generated flights against a split of TrajAir."""
    if split not in TRAINING_SPLIT or any(recording.format != "trajair" for recording in recordings):
        raise AdvisorError("--fact needs TrajAir zips or folders, and --split test or validation")
    archives = [recording.path for recording in recordings]
    training = _read_sorties(archives, TRAINING_SPLIT[split], airport, show)
    held_out = _read_sorties(archives, split, airport, show)
    if not training or not held_out:
        raise AdvisorError("one of the splits holds no flight that is long enough to compare with")
    measured = measure_generator(generator, airport, training=training, held_out=held_out, flights=flights)
    return GeneratorEvaluation(archives, split, airport, measured)


def _read_sorties(archives: Sequence[Path], split: Split, airport: Airport, show: Show) -> list[Sortie]:
    return [sortie for archive in archives for sortie in read_trajair_sorties(archive, split, airport, show)]
