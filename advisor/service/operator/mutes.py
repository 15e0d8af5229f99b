"""The mutes that an operator has on."""

import math
import secrets

import structlog
from pydantic import Field

from advisor.domain.errors import AdvisorError
from advisor.domain.mute import Mute, Reason, TimedMute
from advisor.domain.registration import Names, plain_name
from advisor.domain.settings_file import Table, checked

log = structlog.get_logger()

# These are judgements. No exercise takes longer, and a mute that is forgotten must not last into tomorrow.
USUAL_MINUTES = 30
LONGEST_MINUTES = 720
_MOST_MUTES = 50
# A tick may be of a second that was over when the mute was set.
_TICK_LAG_S = 5


class MuteRequest(Table):
    # One aircraft is muted with all others, and several with each other.
    aircraft: Names
    minutes: float = Field(default=USUAL_MINUTES, gt=0, le=LONGEST_MINUTES)
    reason: Reason = ""


class UnmuteRequest(Table):
    # Ids of mutes, or names as they were muted.
    names: Names


class MuteBoard:
    def __init__(self) -> None:
        self._mutes: tuple[TimedMute, ...] = ()

    def on_at(self, time_s: int) -> tuple[TimedMute, ...]:
        """Lets those expire whose time is over. So do all if the clock is set back before them."""
        self._end(
            [mute for mute in self._mutes if not mute.from_s - _TICK_LAG_S <= time_s < mute.until_s],
            "expired",
        )
        return self._mutes

    def add(self, request: MuteRequest, time_s: int) -> TimedMute:
        """It replaces one of the same aircraft."""
        others = ["*"] if len(request.aircraft) == 1 else []
        whom = checked(
            {"aircraft": request.aircraft, "others": others, "reason": request.reason}, Mute, "mute"
        )
        self._end(
            [mute for mute in self._mutes if _names(mute.aircraft) == _names(whom.aircraft)], "replaced"
        )
        if len(self._mutes) >= _MOST_MUTES:
            raise AdvisorError(f"at most {_MOST_MUTES} mutes can be on")
        until_s = time_s + math.ceil(60 * request.minutes)
        mute = TimedMute(**whom.model_dump(), id=secrets.token_hex(4), from_s=time_s, until_s=until_s)
        self._mutes += (mute,)
        log.info("muted", aircraft=mute.text, minutes=request.minutes, reason=mute.reason)
        return mute

    def lift(self, request: UnmuteRequest) -> list[TimedMute]:
        """Without any names, it lifts all."""
        names = _names(request.names)
        lifted = [mute for mute in self._mutes if not names or names & _names((mute.id, *mute.aircraft))]
        self._end(lifted, "lifted")
        return lifted

    def _end(self, ended: list[TimedMute], how: str) -> None:
        for mute in ended:
            log.info(f"mute {how}", aircraft=mute.text)
        self._mutes = tuple(mute for mute in self._mutes if mute not in ended)


def _names(written: tuple[str, ...]) -> set[str]:
    return set(map(plain_name, written))
