"""What a browser asks of a replay, and what the replay says back."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pydantic import Field

from advisor.domain.settings_file import Table
from advisor.feeds.file_time import Lack

# A judgement, far above any time or callsign.
_LONGEST_TEXT = 100


class Command(Table):
    """One request from a browser. What it leaves out stays as it is."""

    paused: bool | None = None
    speed: float | None = Field(default=None, gt=0, le=1000)
    # A position, or so many ticks from the present one.
    seek: int | None = Field(default=None, ge=0)
    step: int | None = None
    next_alert: bool = False
    previous_alert: bool = False
    # A reading of the airport's clock, and an aircraft's name.
    time: str | None = Field(default=None, max_length=_LONGEST_TEXT)
    find: str | None = Field(default=None, max_length=_LONGEST_TEXT)


class Search(NamedTuple):
    """A place in the replay whose position is not known yet."""

    goal: Literal["next alert", "previous alert", "time", "aircraft"]
    text: str = ""


class FlownPoint(NamedTuple):
    """A point of the path that an aircraft goes on to fly."""

    ahead_s: float
    lat: float
    lon: float
    alt_ft: float | None


@dataclass
class Controls:
    """The state that the web server and a paced replay share."""

    # A browser sets these. The replay resets the last two when it has done as they ask.
    speed: float
    paused: bool = False
    seek: int | None = None
    search: Search | None = None

    # The replay sets these. A position counts ticks from 0, and this one is that of the tick that is shown.
    time_lacks: Lack | None = None
    position: int = 0
    # It is None until the recordings have been read through.
    length: int | None = None
    # How many ticks have been looked at ahead, so that a seek among them is quick.
    scouted: int = 0
    # The picture rests only on the last minutes, until the look ahead has come this far.
    provisional: bool = False
    ended: bool = False
    # Why the last search found nothing, or not quite what was asked for.
    message: str = ""
    flown: dict[str, list[FlownPoint]] = field(default_factory=dict)

    # The web server sets this to the number of open browsers.
    viewers: int = 0
    # It counts their commands, so that a browser can tell a repeated message from an old one.
    commands: int = 0

    def obey(self, command: Command) -> None:
        """A new seek or search ends the last. So does a pause, which is how a long one is stopped."""
        if command.speed is not None:
            self.speed = command.speed
        seek = command.seek
        if command.step is not None:
            seek = max((self.position if self.seek is None else self.seek) + command.step, 0)
            self.paused = True
        if command.paused is not None:
            self.paused = command.paused
        search = _search_in(command)
        if seek is not None or search or command.paused:
            self.seek = seek
            self.search = search
        self.message = ""
        self.commands += 1


def _search_in(command: Command) -> Search | None:
    if command.next_alert:
        return Search("next alert")
    if command.previous_alert:
        return Search("previous alert")
    if command.time:
        return Search("time", command.time)
    return Search("aircraft", command.find) if command.find else None
