"""Gives every message of a recorded stream a usable time."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from advisor.domain.errors import AdvisorError
from advisor.domain.messages import Message

# A stamp this far from the one before is believed only if the next agrees with it.
_JUMP_S = 5.0
_MAX_UNSTAMPED = 1000


class Timeline:
    def __init__(self, path: Path, rate_hz: float | None) -> None:
        self._path, self._rate_hz = path, rate_hz

    def stamp(self, messages: Iterable[Message]) -> Iterator[Message]:
        if self._rate_hz:
            return (replace(message, time_s=i / self._rate_hz) for i, message in enumerate(messages, 1))
        return self._mend(self._fill(messages))

    def _fill(self, messages: Iterable[Message]) -> Iterator[Message]:
        """A message without a stamp, such as an MLAT result, takes the next one: it was known by then."""
        waiting: list[Message] = []
        last_s = math.nan
        for message in messages:
            if math.isnan(message.time_s):
                waiting.append(message)
                if len(waiting) > _MAX_UNSTAMPED:
                    raise self._no_stamps()
                continue
            last_s = message.time_s
            yield from (replace(held, time_s=last_s) for held in waiting)
            waiting.clear()
            yield message
        if waiting and math.isnan(last_s):
            raise self._no_stamps()
        yield from (replace(held, time_s=last_s) for held in waiting)

    @staticmethod
    def _mend(messages: Iterator[Message]) -> Iterator[Message]:
        """No checksum covers a stamp, and a single damaged one would end every track."""
        held, last_s = next(messages, None), math.nan
        for message in messages:
            assert held
            stands_alone = abs(held.time_s - last_s) > _JUMP_S and abs(message.time_s - held.time_s) > _JUMP_S
            if stands_alone and abs(message.time_s - last_s) <= _JUMP_S:
                held = replace(held, time_s=last_s)
            yield held
            held, last_s = message, held.time_s
        if held:
            yield held

    def _no_stamps(self) -> AdvisorError:
        return AdvisorError(
            f"{self._path}: the messages have no time stamps; give --rate in messages a second"
        )
