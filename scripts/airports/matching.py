"""Pairs the entries of the two sources that describe one airfield."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from advisor.airports.layout import apart_m
from scripts.airports.sources import US_AND_TERRITORIES, Entry

# These limits are judgements.
# Two entries that share a code are one airfield within this distance, which allows for one that was moved.
SAME_CODE_M = 20_000
# Two entries that share no code are one airfield within this distance.
SAME_PLACE_M = 1000


@dataclass(frozen=True, eq=False)
class Match:
    """One airfield's entries in the two sources. Either may be missing."""

    faa: Entry | None
    former: Entry | None

    @property
    def best(self) -> Entry:
        entry = self.faa or self.former
        assert entry
        return entry

    @property
    def is_open(self) -> bool:
        """Tells whether it is in use. A US field that the FAA no longer lists is not."""
        if self.faa:
            return True
        return not self.best.closed and self.best.country not in US_AND_TERRITORIES


class Doubt(NamedTuple):
    """How unsure it is that two entries describe one airfield. The least doubtful sorts first."""

    shares_no_code: bool
    is_closed: bool
    is_unusable: bool
    away_m: float
    # These name the two entries, and settle a tie the same way at every run.
    faa_code: str
    former_code: str


def match_entries(faa: Sequence[Entry], former: Sequence[Entry]) -> list[Match]:
    """Pairs the entries that describe one airfield, the surest pairs first. The rest stand alone."""
    doubts = []
    for faa_one, former_one in nearby_pairs(faa, former):
        if doubt := doubt_if_alike(faa_one, former_one):
            doubts.append(doubt)

    unpaired_faa = {entry.code: entry for entry in faa}
    unpaired_former = {entry.code: entry for entry in former}
    matches = []
    for doubt in sorted(doubts):
        if doubt.faa_code in unpaired_faa and doubt.former_code in unpaired_former:
            match = Match(faa=unpaired_faa.pop(doubt.faa_code), former=unpaired_former.pop(doubt.former_code))
            matches.append(match)
    matches += [Match(faa=entry, former=None) for entry in unpaired_faa.values()]
    matches += [Match(faa=None, former=entry) for entry in unpaired_former.values()]
    return matches


def nearby_pairs(faa: Sequence[Entry], former: Sequence[Entry]) -> Iterator[tuple[Entry, Entry]]:
    """Pairs each of the FAA's entries with the others in the nearest four cells of one degree."""
    cells = defaultdict(list)
    for entry in former:
        cells[round(entry.lat), round(entry.lon)].append(entry)
    for entry in faa:
        lats = {round(entry.lat - 0.5), round(entry.lat + 0.5)}
        lons = {round(entry.lon - 0.5), round(entry.lon + 0.5)}
        for cell in product(lats, lons):
            for other in cells[cell]:
                yield entry, other


def doubt_if_alike(faa: Entry, former: Entry) -> Doubt | None:
    """Gives None for two entries that cannot be one airfield, by their codes or by their places."""
    away_m = apart_m(faa, former)
    by_code = away_m <= SAME_CODE_M and bool(faa.codes & former.codes)
    is_same_kind = faa.on_land == former.on_land and former.country in US_AND_TERRITORIES
    by_place = away_m <= SAME_PLACE_M and is_same_kind and not former.closed
    if not by_code and not by_place:
        return None
    return Doubt(
        shares_no_code=not by_code,
        is_closed=former.closed,
        is_unusable=not former.usable,
        away_m=away_m,
        faa_code=faa.code,
        former_code=former.code,
    )
