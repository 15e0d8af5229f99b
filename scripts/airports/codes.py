"""Decides which airfield each code finds."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum, auto
from typing import NamedTuple

from advisor.airports.table import prefixed_code
from scripts.airports.matching import Match


class FormerRank(IntEnum):
    """The order in which release 0.3.0 tried the kinds of code."""

    IDENT = auto()
    GPS_CODE = auto()
    SHORT_CODE = auto()
    CLOSED_FIELDS_IDENT = auto()


class Rank(IntEnum):
    """The strength of an airfield's claim to a code today, the strongest first."""

    # A code that worked must not come to mean another place, under a user who changed nothing.
    WORKED_BEFORE = auto()
    FAA_CODE = auto()
    OPEN_FIELDS_IDENT = auto()
    OPEN_FIELDS_OTHER_CODE = auto()
    CLOSED_FIELDS_IDENT = auto()
    CLOSED_FIELDS_OTHER_CODE = auto()


class Claim(NamedTuple):
    code: str
    rank: Rank | FormerRank
    match: Match


# For each code, the airfields that it finds. It finds several only if they have an equal claim.
Meanings = dict[str, list[Match]]


def meanings_of_codes(matches: Sequence[Match]) -> Meanings:
    former_meanings = strongest(claim for match in matches for claim in former_claims(match))
    claims = list(inherited_claims(former_meanings))
    for match in matches:
        claims += own_claims(match)
    return strongest(claims)


def former_claims(match: Match) -> list[Claim]:
    """Gives the codes by which release 0.3.0 looked for an airfield."""
    entry = match.former
    if not entry:
        return []
    if entry.closed:
        return [Claim(entry.code, FormerRank.CLOSED_FIELDS_IDENT, match)]
    claims = [Claim(entry.code, FormerRank.IDENT, match), Claim(entry.gps_code, FormerRank.GPS_CODE, match)]
    claims += [Claim(code, FormerRank.SHORT_CODE, match) for code in entry.short_codes]
    return [claim for claim in claims if claim.code]


def inherited_claims(former_meanings: Meanings) -> Iterator[Claim]:
    """Gives each airfield a claim to the codes that found it in release 0.3.0."""
    for code, found in former_meanings.items():
        for match in found:
            assert match.former
            if len(found) == 1 and match.former.usable and not match.former.closed:
                yield Claim(code, Rank.WORKED_BEFORE, match)
            elif match.is_open:
                yield Claim(code, Rank.OPEN_FIELDS_OTHER_CODE, match)
            else:
                yield Claim(code, Rank.CLOSED_FIELDS_OTHER_CODE, match)


def own_claims(match: Match) -> list[Claim]:
    """Gives an airfield's claims to the codes that its best source has for it."""
    if match.faa:
        (identifier,) = match.faa.short_codes
        return [
            Claim(match.faa.code, Rank.FAA_CODE, match),
            Claim(identifier, Rank.OPEN_FIELDS_OTHER_CODE, match),
        ]
    rank = Rank.OPEN_FIELDS_IDENT if match.is_open else Rank.CLOSED_FIELDS_IDENT
    return [Claim(match.best.code, rank, match)]


def strongest(claims: Iterable[Claim]) -> Meanings:
    """Gives each code to the airfields that have the strongest claim to it."""
    rivals_by_code = defaultdict(list)
    for claim in claims:
        rivals_by_code[claim.code].append(claim)
    meanings = {}
    for code, rivals in rivals_by_code.items():
        best_rank = min(claim.rank for claim in rivals)
        winners = [claim.match for claim in rivals if claim.rank == best_rank]
        # One airfield may claim a code twice.
        meanings[code] = list(dict.fromkeys(winners))
    return meanings


def own_code(match: Match, meanings: Meanings) -> str:
    """Gives a code that finds this airfield alone, since its recordings and rows are named by it."""
    for entry in filter(None, (match.faa, match.former)):
        if meanings[entry.code] == [match]:
            return entry.code
    return prefixed_code(match.best.country, match.best.code)
