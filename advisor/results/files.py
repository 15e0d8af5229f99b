"""Writes results to files, without harming an input or an earlier result."""

import codecs
import csv
import gzip
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TypeVar

import orjson

from advisor.domain.errors import AdvisorError
from advisor.feeds.fields import inert

_Format = TypeVar("_Format")


def check_outputs(inputs: Sequence[Path], *outputs: Path | None) -> None:
    """Refuses a bad output before the work begins, so that a mistyped path does not cost its result."""
    named = [path for path in outputs if path]
    if len({path.resolve() for path in named}) < len(named):
        raise AdvisorError(f"{named[0]} is given for two outputs")
    for path in named:
        refuse_to_overwrite(path, inputs)
        if not path.parent.exists():
            raise AdvisorError(f"{path}: there is no folder {path.parent}")
        if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
            raise AdvisorError(f"{path}: cannot write a file there as this user")


def suffix_of(out: Path) -> str:
    """Gives the part of a name that says its format, which comes before any `.gz`."""
    return Path(out.name.lower().removesuffix(".gz")).suffix


def format_by_name(out: Path, formats: Mapping[str, _Format]) -> _Format:
    """Gives the format that a name says, or refuses it. One that says none, like `-`, gets the first."""
    suffix = suffix_of(out) or next(iter(formats))
    if suffix not in formats:
        raise AdvisorError(f"{out}: cannot write {suffix} here; end the name in {', '.join(formats)}")
    return formats[suffix]


def check_name(out: Path | None, *suffixes: str) -> None:
    """Refuses a name that promises another format than the one that an option writes."""
    if out:
        format_by_name(out, dict.fromkeys(suffixes))


@contextmanager
def staged_output(out: Path) -> Iterator[IO[bytes]]:
    """A command that fails half way leaves an earlier output as it was. `-` is standard output."""
    with tempfile.TemporaryFile() as staged:
        yield staged
        staged.seek(0)
        if str(out) == "-":
            shutil.copyfileobj(staged, sys.stdout.buffer)
            return
        file = gzip.GzipFile(out, "wb", mtime=0) if out.suffix.lower() == ".gz" else out.open("wb")
        with file:
            shutil.copyfileobj(staged, file)


def write_json(path: Path | None, figures: object) -> None:
    if path:
        with staged_output(path) as file:
            file.write(orjson.dumps(figures, option=orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY))


def write_page(path: Path, page: str) -> None:
    with staged_output(path) as file:
        file.write(page.encode())


def write_csv(file: IO[bytes], header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    writer = csv.writer(codecs.getwriter("utf-8")(file), lineterminator="\n")
    writer.writerow(header)
    writer.writerows(map(inert, row) for row in rows)


def refuse_to_overwrite(out: Path | None, inputs: Iterable[Path]) -> None:
    if out and out.exists() and any(out.samefile(path) for path in inputs):
        raise AdvisorError(f"{out} is also an input; writing it would destroy the recording")
