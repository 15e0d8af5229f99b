"""One `[[notify]]` table of the configuration: where notices go, and which."""

import re
from datetime import time
from typing import Annotated, Literal

from pydantic import BeforeValidator, SecretStr

from advisor.domain.alert import LEVELS, AlertLevel
from advisor.domain.registration import Names
from advisor.domain.settings_file import Table

_TIME_OF_DAY = re.compile(r"\s*(\d\d?)(?:[:.]?(\d\d)(?::00)?)?\s*([ap]m)?\s*", re.IGNORECASE | re.ASCII)
_BETWEEN_TIMES = re.compile(r"\.\.|[-\N{EN DASH}]|to")


def _as_time(written: object) -> object:
    """Reads 22:00, 2200, 22 and 10pm."""
    if isinstance(written, time):
        return written
    match = _TIME_OF_DAY.fullmatch(str(written))
    if not match or int(match[1]) > (12 if match[3] else 24) or int(match[2] or 0) > 59:
        raise ValueError('give a time of day such as "22:00"')
    hour = int(match[1])
    if match[3]:
        hour = hour % 12 + (12 if match[3].lower() == "pm" else 0)
    return time(hour % 24, int(match[2] or 0))


def _as_span(written: object) -> object:
    ends = _BETWEEN_TIMES.split(written) if isinstance(written, str) else written
    if not isinstance(ends, list | tuple) or len(ends) != 2 or _as_time(ends[0]) == _as_time(ends[1]):
        raise ValueError('give two different times of day, such as "22:00-06:00"')
    return ends


def _in_lower_case(written: object) -> object:
    return written.lower() if isinstance(written, str) else written


_TimeOfDay = Annotated[time, BeforeValidator(_as_time)]


class NoticeRule(Table):
    # Any of Apprise's URLs, most of which hold a token.
    url: SecretStr
    # Without any, it is about all aircraft.
    aircraft: Names = ()
    # The least level of alert that is sent. With `none`, no encounter is.
    level: Annotated[AlertLevel | Literal["none"], BeforeValidator(_in_lower_case)] = "warning"
    follow_up: bool = True
    emergencies: bool = False
    blind: bool = False
    # These times are the airport's.
    summary_at: _TimeOfDay | None = None
    quiet_hours: Annotated[tuple[_TimeOfDay, _TimeOfDay], BeforeValidator(_as_span)] | None = None
    # Replayed and synthetic traffic is sent too.
    replays: bool = False

    def takes_level(self, level: AlertLevel) -> bool:
        return self.level != "none" and LEVELS.index(level) >= LEVELS.index(self.level)

    def is_quiet(self, now: time) -> bool:
        if not self.quiet_hours:
            return False
        start, end = self.quiet_hours
        return start <= now < end if start < end else not end <= now < start
