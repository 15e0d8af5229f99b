"""The names that an aircraft goes by. A US registration follows from the address."""

import string
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Annotated

from pydantic import BeforeValidator, Field

# The FAA gives out addresses in the order of the registrations, from N1 to N99999.
_FIRST_ADDRESS = 0xA00001
_LAST_ADDRESS = 0xADF7C7
# I and O are not used, since they look like digits.
_LETTERS = string.ascii_uppercase.replace("I", "").replace("O", "")
# After any of its first three digits, a registration may end in no letter, in one or in two.
_ENDINGS = ("", *(first + second for first in _LETTERS for second in ("", *_LETTERS)))
# After its fourth digit there is room for one more sign.
_LAST_SIGNS = ("", *_LETTERS, *string.digits)
# How many registrations begin with one given run of four, three, two and one digits.
_AFTER_FOUR = len(_LAST_SIGNS)
_AFTER_THREE = len(_ENDINGS) + 10 * _AFTER_FOUR
_AFTER_TWO = len(_ENDINGS) + 10 * _AFTER_THREE
_AFTER_ONE = len(_ENDINGS) + 10 * _AFTER_TWO

# These are judgements.
_REMEMBERED_AIRCRAFT = 4096
_LONGEST_NAME = 40
_MOST_NAMES = 1000


@lru_cache(_REMEMBERED_AIRCRAFT)
def registration_of(id: str) -> str | None:
    """Gives None for an address of another country, and for one that is no ICAO address."""
    if id.startswith("~") or not _FIRST_ADDRESS <= int(id, 16) <= _LAST_ADDRESS:
        return None
    first_digit, rest = divmod(int(id, 16) - _FIRST_ADDRESS, _AFTER_ONE)
    registration = f"N{first_digit + 1}"
    for count in (_AFTER_TWO, _AFTER_THREE, _AFTER_FOUR):
        if rest < len(_ENDINGS):
            return registration + _ENDINGS[rest]
        digit, rest = divmod(rest - len(_ENDINGS), count)
        registration += str(digit)
    return registration + _LAST_SIGNS[rest]


class Fleet:
    """Some aircraft, as a user names them: by registration, callsign or address, in either case.

    A `*` in a name stands for any characters. A hyphen counts for nothing, as in G-ABCD, and the N of a
    US registration may be left out.
    """

    def __init__(self, names: Iterable[str]) -> None:
        """Each of `names` may itself be a list, with commas, semicolons or spaces between its names."""
        self._patterns = [plain_name(name) for name in _split(names)]
        self._patterns += [f"N{pattern}" for pattern in self._patterns if pattern[:1].isdigit()]
        self.includes = lru_cache(_REMEMBERED_AIRCRAFT)(self._includes)

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def _includes(self, id: str, callsign: str | None) -> bool:
        names = [plain_name(name) for name in (id, callsign, registration_of(id)) if name]
        return any(fnmatchcase(name, pattern) for name in names for pattern in self._patterns)


def name_of(id: str, callsign: str | None) -> str:
    """Gives what people call an aircraft: its callsign, or else its registration or address."""
    return callsign or registration_of(id) or id


def _split(names: Iterable[str]) -> list[str]:
    return " ".join(names).replace(",", " ").replace(";", " ").split()


def _as_names(written: object) -> object:
    names = [written] if isinstance(written, str) else written
    if isinstance(names, list | tuple) and all(isinstance(name, str) for name in names):
        return _split(names)
    return written


_Name = Annotated[str, Field(max_length=_LONGEST_NAME, pattern=r"^[^\x00-\x1f]+$")]
# A setting that names a fleet, as a list or as one text.
Names = Annotated[tuple[_Name, ...], Field(max_length=_MOST_NAMES), BeforeValidator(_as_names)]


def plain_name(name: str) -> str:
    return name.upper().replace("-", "").replace(" ", "")
