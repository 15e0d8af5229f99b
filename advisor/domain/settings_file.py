"""Reads a TOML file that a user wrote into a table that refuses what it does not know."""

import difflib
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from advisor.domain.errors import AdvisorError

# A judgement, far above any real file of settings.
_MAX_BYTES = 2**20


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


_T = TypeVar("_T", bound=Table)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
        if len(data) > _MAX_BYTES:
            raise AdvisorError(f"{path}: over {_MAX_BYTES >> 20} MiB, which is too large for a settings file")
        return tomllib.loads(data.decode("utf-8-sig"))
    except OSError as error:
        raise AdvisorError(f"{path}: {error.strerror}") from error
    except tomllib.TOMLDecodeError as error:
        hint = (
            "text and times need quotes, a list is written as [1, 2], true and false are in lower case, "
            "and a [table] comes only once"
        )
        raise AdvisorError(f"{path}: not valid TOML: {error}; {hint}") from error
    except (ValueError, RecursionError) as error:
        raise AdvisorError(f"{path}: not valid UTF-8 TOML ({error})") from error


def checked(values: dict[str, Any], table: type[_T], origin: object) -> _T:
    """An error names `origin` and the key, and never repeats a value, which could be a password."""
    try:
        return table.model_validate(values)
    except ValidationError as error:
        raise AdvisorError(f"{origin}: {_cause(error, table)}") from None


def read_table(path: Path, table: type[_T]) -> _T:
    return checked(read_toml(path), table, path)


def _cause(error: ValidationError, table: type[Table]) -> str:
    problems = error.errors()
    # A misspelt key also leaves the right one missing; the misspelling is the cause.
    unknown = [problem for problem in problems if problem["type"] == "extra_forbidden"]
    first = (unknown or problems)[0]
    key = ".".join(map(str, first["loc"]))
    # Pydantic counts from 0, and people from 1.
    which = [
        f" (in [[{'.'.join(map(str, first['loc'][:place]))}]] number {part + 1})"
        for place, part in enumerate(first["loc"][:-1])
        if isinstance(part, int)
    ]
    if unknown:
        return f"unknown key {key!r}{_hint(first['loc'], table)}{''.join(which)}"
    message = first["msg"].removeprefix("Value error, ")
    if first["type"] == "model_type":
        message = "give a table of keys, under a heading in square brackets"
    elif first["type"] == "tuple_type":
        message = f"give a list, or each of its tables under [[{key}]]"
    return f"{key}: {message}{''.join(which)}" if key else message


def _hint(place: Sequence[int | str], table: type[Table]) -> str:
    *outer, key = (part for part in place if isinstance(part, str))
    if key in table.model_fields:
        return "; it belongs above all tables"
    if key in _keys(table):
        return "; it belongs in another table"
    for name in outer:
        table = _inner_table(table.model_fields[name].annotation) or table
    if similar := difflib.get_close_matches(key.lower(), table.model_fields, n=1):
        return f"; did you mean {similar[0]!r}?"
    return f"; the keys there are {', '.join(table.model_fields)}"


def _inner_table(annotation: Any) -> type[Table] | None:
    """Finds the table in a field's type, which may be optional or a list."""
    if isinstance(annotation, type) and issubclass(annotation, Table):
        return annotation
    return next(filter(None, map(_inner_table, get_args(annotation))), None)


def _keys(table: type[Table]) -> set[str]:
    schema = table.model_json_schema()
    return {key for part in (schema, *schema.get("$defs", {}).values()) for key in part.get("properties", ())}
