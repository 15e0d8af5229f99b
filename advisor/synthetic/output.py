"""Writes synthetic traffic to files, each of which is marked as synthetic."""

from pathlib import Path

from advisor.domain.errors import AdvisorError
from advisor.feeds.recording import SYNTHETIC_MARK, Recording
from advisor.feeds.track_csv import write_batches
from advisor.feeds.writing.track_files import PLAIN_SUFFIXES, TRACK_SUFFIXES, TrackFormat, write_track_file
from advisor.results.files import format_by_name, staged_output, suffix_of
from advisor.results.progress import Show, counted, show_nothing
from advisor.synthetic.traffic import StreamFormat, Traffic

FileFormat = TrackFormat | StreamFormat
# The first line of a stream, which other tools skip.
FILE_MARK = f"{SYNTHETIC_MARK}: generated traffic, not a real recording\n".encode()

_FORMAT_BY_SUFFIX: dict[str, FileFormat] = {
    **TRACK_SUFFIXES,
    ".beast": "beast",
    ".bin": "beast",
    ".avr": "avr",
    ".sbs": "sbs",
}
_PLOT_DOTS_PER_INCH = 110


def choose_file_format(out: Path, asked: FileFormat | None, *, serving: bool) -> FileFormat:
    """Lets the name decide where it says a format. While `serving`, the one asked for is the live feed's."""
    if asked and suffix_of(out) in PLAIN_SUFFIXES:
        return asked
    named = format_by_name(out, _FORMAT_BY_SUFFIX)
    if asked and asked != named and not serving:
        raise AdvisorError(f"{out}: the name says {named}, but --format says {asked}")
    return named


def write_traffic(traffic: Traffic, out: Path, format: FileFormat, show: Show = show_nothing) -> None:
    """Writes a receiver's stream, or tracks with a row a second."""
    with staged_output(out) as file:
        match format:
            case "beast" | "avr" | "sbs":
                file.write(FILE_MARK)
                file.writelines(data for _, data in counted(traffic.stream(format), "writing message", show))
            case "csv":
                write_batches(traffic.fixes().batches(), "synthetic", file)
            case _:
                write_track_file(counted(traffic.reports(), "writing row", show), format, "synthetic", file)


def plot_traffic(traffic: Traffic, out: Path, beside: Recording | None = None) -> None:
    """Draws the flights, and beside them those of a recording if one is given."""
    # Imported here because matplotlib and SciPy are slow to load.
    from advisor.synthetic.fact.measures.plots import side_by_side
    from advisor.synthetic.fact.sorties import read_sorties

    sets = {"Synthetic": [flight.path_m for flight in traffic.flights]}
    if beside:
        source = "Synthetic" if beside.source == "synthetic" else "Real"
        sorties = read_sorties(beside, traffic.airport)
        if not sorties:
            raise AdvisorError(f"{beside.path}: no flight at {traffic.airport.icao} to draw; check --airport")
        sets[f"{source}: {beside.path.name}"] = [sortie.path_m for sortie in sorties]
    side_by_side(sets, traffic.airport).savefig(out, dpi=_PLOT_DOTS_PER_INCH)
