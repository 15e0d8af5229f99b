"""Turns ticks into scenes. Whatever follows traffic, live or recorded, does it through here."""

from collections import Counter

from advisor.domain.airport import Airport
from advisor.domain.messages import Report, Tick, Weather
from advisor.domain.passes import NO_PASSES, Passes
from advisor.domain.scene import DEFAULT_RANGE_M, Scene
from advisor.surveillance.decoder import Decoder
from advisor.surveillance.emergencies import EmergencyWatch
from advisor.surveillance.tracker import Tracker


class Observer:
    """Holds a decoder and a tracker, and starts both anew whenever the ticks do."""

    def __init__(
        self, airport: Airport, range_m: float = DEFAULT_RANGE_M, passes: Passes = NO_PASSES
    ) -> None:
        """`passes` are those of an earlier run, which it remembers from the start."""
        self._airport = airport
        self._range_m = range_m
        self._time_s = 0
        # Since it was made: the positions that it has decoded, and what it has left out, by cause.
        self.positions = 0
        self.drops: Counter[str] = Counter()
        # The addresses that the last scene found to be distant.
        self._distant: frozenset[str] = frozenset()
        self._begin(passes)

    @property
    def passes(self) -> Passes:
        return self._tracker.pass_log.passes

    @property
    def emergencies(self) -> EmergencyWatch:
        return self._decoder.emergencies

    def observe(self, tick: Tick) -> Scene:
        """Takes in one tick's messages, and gives the scene at that tick."""
        if self.begins_anew(tick):
            self.forget_traffic()
        self._time_s = tick.time_s

        reports: list[Report] = []
        for message in tick.messages:
            if isinstance(message, Weather):
                self._tracker.field.note_weather(message)
            else:
                report = self._decoder.decode(message, self._distant)
                if report is not None:
                    reports.append(report)
        self.positions += len(reports)

        scene = self._tracker.step(tick.time_s, reports)
        self._distant = scene.distant
        return scene

    def begins_anew(self, tick: Tick) -> bool:
        """Tells whether nothing carries over to this tick. Time that runs backward is another recording."""
        return tick.fresh or tick.time_s <= self._time_s

    def forget_traffic(self) -> None:
        """Forgets all that it has heard, but keeps its counts and the field's passes."""
        self._begin(self.passes)

    def _begin(self, passes: Passes) -> None:
        site = self._airport.ends[0]
        self._decoder = Decoder((site.lat, site.lon), self.drops)
        self._tracker = Tracker(self._airport, self.drops, self._range_m, passes)
        self._distant = frozenset()
