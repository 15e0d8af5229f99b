"""Aircraft that fly close on purpose. They get no alerts but the backstop's."""

from functools import lru_cache
from typing import Annotated

from pydantic import Field, model_validator

from advisor.domain.registration import Fleet, Names
from advisor.domain.settings_file import Table

# A judgement, far above any real reason.
_LONGEST_REASON = 200
Reason = Annotated[str, Field(max_length=_LONGEST_REASON, pattern=r"^[^\x00-\x1f]*$")]

_fleet_of = lru_cache(maxsize=256)(Fleet)

# An aircraft's id and callsign.
Identity = tuple[str, str | None]


class Mute(Table):
    """It covers each of `aircraft` with each of `others`, or without those, `aircraft` among themselves."""

    aircraft: Annotated[Names, Field(min_length=1)]
    others: Names = ()
    reason: Reason = ""

    @model_validator(mode="after")
    def _covers_a_pair(self) -> "Mute":
        if len(self.aircraft) == 1 and not self.others and "*" not in self.aircraft[0]:
            raise ValueError('one aircraft makes no pair; name another, or give others = ["*"] for all')
        return self

    def covers(self, first: Identity, second: Identity) -> bool:
        own = _fleet_of(self.aircraft)
        others = _fleet_of(self.others or self.aircraft)
        if own.includes(*first) and others.includes(*second):
            return True
        return own.includes(*second) and others.includes(*first)

    @property
    def text(self) -> str:
        """Says whom it covers."""
        if self.others == ("*",):
            return f"{', '.join(self.aircraft)} with all other aircraft"
        return f"{', '.join(self.aircraft)} with {', '.join(self.others) or 'each other'}"


class TimedMute(Mute):
    """An operator's, which expires. A plain `Mute` is a standing exception of the configuration."""

    id: str = Field(pattern=r"^[0-9a-f]{8}$")
    from_s: int = Field(ge=0, lt=2**40)
    until_s: int = Field(ge=0, lt=2**40)
