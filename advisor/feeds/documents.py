"""The JSON documents of a file: one, or several in a row, as when aircraft.json is saved again and again."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from advisor.feeds.files import MAX_DOCUMENT_BYTES, read_lines

_FIRST_READ = 2**18


def read_documents(path: Path, drops: Counter[str]) -> Iterator[Any]:
    """Raises ValueError for text that is not JSON, unless it has only been cut off."""
    lines, text, wanted, found = read_lines(path, _FIRST_READ), "", _FIRST_READ, False
    while True:
        parts, size = [text], len(text)
        while size < wanted and (line := next(lines, "")):
            parts.append(line)
            size += len(line)
        text, ended = "".join(parts).lstrip(), size < wanted
        try:
            document, end = json.JSONDecoder().raw_decode(text)
        except (ValueError, RecursionError) as error:
            if ended:
                yield from _last_words(text, error, drops, alone=not found)
                return
            if wanted >= MAX_DOCUMENT_BYTES:
                raise ValueError(
                    f"no complete JSON document within {MAX_DOCUMENT_BYTES >> 20} MiB"
                ) from error
            wanted *= 2
        else:
            text, found = text[end:], True
            yield document


def _last_words(text: str, error: Exception, drops: Counter[str], *, alone: bool) -> Iterator[Any]:
    """Receivers write a row to a line, so a cut-off document can be closed after its last whole row."""
    if not text:
        return
    drops["garbage"] += 1
    whole_lines = text.rpartition("\n")[0].rstrip(", \r\n")
    for closing in ("]}", "}"):
        with suppress(ValueError, RecursionError):
            document = json.loads(whole_lines + closing)
            yield document
            return
    if alone or text.count("\n") > 1:
        raise ValueError(f"not valid JSON ({error})")
