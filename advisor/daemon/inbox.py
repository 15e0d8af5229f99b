"""Messages that wait for their tick."""

from collections import deque

from advisor.domain.messages import Message, Tick

# Several seconds of the busiest receiver. Past it the oldest go first.
MAX_WAITING = 50_000


class Inbox:
    def __init__(self) -> None:
        self.dropped = 0
        self._messages: deque[Message] = deque(maxlen=MAX_WAITING)

    def put(self, message: Message) -> None:
        self.dropped += len(self._messages) == MAX_WAITING
        self._messages.append(message)

    def take(self, time_s: int) -> Tick:
        due = sorted((m for m in self._messages if m.time_s <= time_s), key=lambda m: m.time_s)
        self._messages = deque((m for m in self._messages if m.time_s > time_s), MAX_WAITING)
        return Tick(time_s, tuple(due))

    def discard_after(self, time_s: float) -> None:
        self._messages = deque((m for m in self._messages if m.time_s <= time_s), MAX_WAITING)
