"""A scenario as users write it in TOML, and the checks on it."""

import re
from datetime import UTC, datetime
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from advisor.domain.settings_file import Table, checked
from advisor.synthetic.fact.itineraries import FlightKind
from advisor.synthetic.faults import RECEPTIONS, Faults, Reception
from advisor.synthetic.scenarios.catalogue import ENCOUNTERS

# These are judgements. The limits keep a slip of the finger from filling the memory.
MAX_FLIGHTS = 20_000
_MAX_DURATION_MIN = 31 * 24 * 60
_FIRST_YEAR = 1971
_LAST_YEAR = 2199
_DEFAULT_START = datetime(2025, 6, 1, 12, tzinfo=UTC)
_USUAL_FLIGHTS_PER_HOUR = 30
_STRONGEST_WIND_KT = 30

_BEARING_OF_POINT = {
    "n": 0.0,
    "ne": 45.0,
    "e": 90.0,
    "se": 135.0,
    "s": 180.0,
    "sw": 225.0,
    "w": 270.0,
    "nw": 315.0,
}


def _hyphenated(value: object) -> object:
    """Lets "Base vs final" stand for "base-vs-final"."""
    if isinstance(value, str):
        return re.sub(r"[\s_]+", "-", value.strip().lower())
    return value


def _as_text(value: object) -> object:
    """TOML has no 08, so that runway end may be given as the number 8."""
    return str(value) if isinstance(value, int) else value


def _as_texts(value: object) -> object:
    """Lets several runway ends be a list, or one text with commas."""
    return re.split(r"[,;\s]+", str(value).strip()) if isinstance(value, int | str) else value


def _bearing_or_position(value: object) -> object:
    """Checks a place, and turns a compass point, such as "NE" or "north-east", into a bearing."""
    match value:
        case str():
            initials = re.sub(r"orth|outh|ast|est|[\s_-]", "", value.lower())
            if initials in _BEARING_OF_POINT:
                return _BEARING_OF_POINT[initials]
        case [int() | float() as lat, int() | float() as lon]:
            if abs(lat) > 90:
                raise ValueError("the latitude comes first, and is from -90 to 90; are the two swapped?")
            if abs(lon) > 180:
                raise ValueError("the longitude is from -180 to 180, with west negative")
            return value
        case int() | float() if 0 <= value <= 360:
            return value
    raise ValueError(
        'give a compass point such as "NE", a true bearing, or [latitude, longitude] without quotes'
    )


def _known_encounter(name: str) -> str:
    if name not in ENCOUNTERS:
        raise ValueError(f"{name!r} is not one of {', '.join(ENCOUNTERS)}")
    return name


def _with_zone(moment: datetime) -> datetime:
    """Checks a moment, and takes one without a zone as UTC."""
    if not _FIRST_YEAR <= moment.year <= _LAST_YEAR:
        raise ValueError(f"give a date between {_FIRST_YEAR} and {_LAST_YEAR}")
    return moment.replace(tzinfo=moment.tzinfo or UTC)


# A true bearing from the field, or a latitude and a longitude.
Place = Annotated[float | tuple[float, float], BeforeValidator(_bearing_or_position)]
_End = Annotated[str, BeforeValidator(_as_text)]


class Wind(Table):
    """The `[wind]` table. It is the wind at the surface, in degrees true."""

    from_deg: float = Field(ge=0, le=360)
    speed_kt: float = Field(ge=0, le=_STRONGEST_WIND_KT)


class FlightGroup(Table):
    """One `[[flights]]` table."""

    kind: Annotated[FlightKind, BeforeValidator(_hyphenated)]
    count: int = Field(default=1, ge=1, le=MAX_FLIGHTS)
    laps: int | None = Field(default=None, ge=0, le=50)
    origin: Place | None = None
    destination: Place | None = None
    start_min: float | None = Field(default=None, ge=0)
    runway: _End | None = None

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.kind == "departure" and self.origin is not None:
            raise ValueError("origin: a departure begins on the runway")
        if self.kind == "arrival" and self.destination is not None:
            raise ValueError("destination: an arrival ends on the runway")
        if self.kind == "transit" and self.laps:
            raise ValueError("laps: a transit flies no circuits")
        if self.kind == "circuits" and self.laps == 0:
            raise ValueError("laps: circuits need at least one")
        return self


class WantedEncounter(Table):
    """One `[[encounters]]` table."""

    kind: Annotated[str, BeforeValidator(_hyphenated), AfterValidator(_known_encounter)]
    at_min: float = Field(ge=0)
    miss_ft: float | None = Field(default=None, ge=0, le=20_000)
    vertical_ft: float | None = Field(default=None, ge=-5000, le=5000)

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.vertical_ft and ENCOUNTERS[self.kind].alert == "runway":
            raise ValueError(f"vertical_ft: in {self.kind}, both are on the ground")
        return self


class Scenario(Table):
    duration_min: float = Field(gt=0, le=_MAX_DURATION_MIN)
    start: Annotated[datetime, AfterValidator(_with_zone)] = _DEFAULT_START
    runway: Annotated[tuple[_End, ...], BeforeValidator(_as_texts)] | None = None
    give_way: bool = True
    # The share of faster aircraft among trainers. Without it, the speeds are those that were recorded.
    faster_share: float | None = Field(default=None, ge=0, le=1)
    wind: Wind | None = None
    flights_per_hour: float = Field(default=0, ge=0, le=10_000)
    flights: tuple[FlightGroup, ...] = ()
    encounters: tuple[WantedEncounter, ...] = Field(default=(), max_length=1000)
    transponder: Faults = Faults()

    @classmethod
    def of_usual_mix(cls, flights: int) -> "Scenario":
        """Gives a scenario of so many flights of the recorded mix, and nothing else."""
        values = {
            "duration_min": 60 * flights / _USUAL_FLIGHTS_PER_HOUR,
            "flights_per_hour": _USUAL_FLIGHTS_PER_HOUR,
        }
        return checked(values, cls, "flights")

    def overridden(
        self, *, runway: str | None, reception: Reception | None, independent: bool = False
    ) -> "Scenario":
        """Gives the scenario with what a command's options change."""
        changes = {
            "runway": _as_texts(runway) if runway else self.runway,
            "transponder": RECEPTIONS[reception] if reception else self.transponder,
            "give_way": self.give_way and not independent,
        }
        return self.model_copy(update=changes)

    @property
    def background_flights(self) -> int:
        """The number of flights of the recorded mix."""
        return round(self.flights_per_hour * self.duration_min / 60)

    def time_s(self, minute: float) -> int:
        """Gives the Unix time of a minute of the scenario."""
        return int(self.start.timestamp()) + round(60 * minute)

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        for number, group in enumerate(self.flights):
            self._check_minute(f"flights.{number}.start_min", group.start_min)
        for number, encounter in enumerate(self.encounters):
            self._check_minute(f"encounters.{number}.at_min", encounter.at_min)
        count = self.background_flights + sum(group.count for group in self.flights)
        if count > MAX_FLIGHTS:
            raise ValueError(
                f"flights_per_hour and count come to {count:,} flights; the most is {MAX_FLIGHTS:,}"
            )
        if not count and not self.encounters:
            raise ValueError("no traffic: raise flights_per_hour, or add [[flights]] or [[encounters]]")
        return self

    def _check_minute(self, key: str, minute: float | None) -> None:
        if minute is not None and minute > self.duration_min:
            raise ValueError(f"{key}: {minute:g} is after duration_min, {self.duration_min:g}")
