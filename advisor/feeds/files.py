"""A file's bytes and lines, gzipped or not."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import structlog

from advisor.domain.errors import AdvisorError

log = structlog.get_logger()

HEAD_BYTES = 65_536
# An aircraft.json, a trace or a busy tick may be one line.
MAX_DOCUMENT_BYTES = 64 * 2**20


def read_chunks(path: Path) -> Iterator[bytes]:
    with _open(path) as file:
        yield from iter(lambda: file.read1(HEAD_BYTES), b"")


def read_head(path: Path, size: int = HEAD_BYTES) -> bytes:
    """At least `size` bytes, if there are as many."""
    head = bytearray()
    for chunk in read_chunks(path):
        head += chunk
        if len(head) >= size:
            break
    return bytes(head)


def read_lines(path: Path, longest: int = HEAD_BYTES) -> Iterator[str]:
    with _open(path) as file:
        text = io.TextIOWrapper(file, "utf-8-sig", "replace")  # type: ignore[type-var]
        yield from iter(lambda: text.readline(longest), "")


@contextmanager
def _open(path: Path) -> Iterator[io.BufferedIOBase]:
    try:
        with path.open("rb") as file:
            if not file.seekable():
                raise AdvisorError(f"{path}: a pipe cannot be read twice; save it to a file")
            yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
    except EOFError:
        log.warning("the compressed file is cut off; using what came before", file=str(path))
    except (OSError, zlib.error) as error:
        raise AdvisorError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
