"""What waits for the broker. It holds only the present state, so an outage ends in no flood of old news."""

from collections.abc import Iterable

from advisor.service.payloads.wire import Publication

# A judgement, far above the emergencies of any outage.
_MOST_EVENTS = 100


class Outbox:
    def __init__(self) -> None:
        self.dropped = 0
        # The latest of each alert by its id, and the latest of everything else by its topic.
        self._alerts: dict[str, Publication] = {}
        self._others: dict[str, Publication] = {}
        # An event is told only once, so none replaces another.
        self._events: list[Publication] = []
        # The alerts that subscribers may have heard of, and whether the broker has confirmed that.
        self._announced: dict[str, bool] = {}

    def put(self, publications: Iterable[Publication]) -> None:
        for publication in publications:
            if alert_id := _field(publication, "alert_id"):
                self._put_alert(alert_id, publication)
            elif publication.topic.endswith("/events"):
                self._events.append(publication)
                if len(self._events) > _MOST_EVENTS:
                    del self._events[0]
                    self.dropped += 1
            else:
                self._others[publication.topic] = publication

    def drop_last_tick(self) -> None:
        """Drops whatever is left of a tick's traffic and predictions, when a newer tick supersedes it."""
        retained = {topic: waiting for topic, waiting in self._others.items() if waiting.retain}
        self.dropped += len(self._others) - len(retained)
        self._others = retained

    def next(self) -> list[Publication]:
        """Gives what to send next: all alerts and events, which stay until `confirm`, or one message."""
        if self._alerts or self._events:
            return [*(self._announce(alert_id) for alert_id in self._alerts), *self._events]
        if self._others:
            oldest_topic = next(iter(self._others))
            return [self._others.pop(oldest_topic)]
        return []

    def confirm(self, publication: Publication) -> None:
        """Takes note that the broker has a message."""
        alert_id = _field(publication, "alert_id")
        if not alert_id:
            self._events = [event for event in self._events if event is not publication]
            return
        # A newer state of the alert may have come while this one was on its way.
        if self._alerts.get(alert_id) is publication:
            del self._alerts[alert_id]
        if _field(publication, "state") == "cleared":
            del self._announced[alert_id]
        else:
            self._announced[alert_id] = True

    def _put_alert(self, alert_id: str, publication: Publication) -> None:
        if _field(publication, "state") == "cleared" and alert_id not in self._announced:
            # Nobody has heard of it, and now it is over.
            self.dropped += 1
            self._alerts.pop(alert_id, None)
        else:
            self._alerts[alert_id] = publication

    def _announce(self, alert_id: str) -> Publication:
        publication = self._alerts[alert_id]
        is_confirmed = self._announced.setdefault(alert_id, False)
        if not is_confirmed and _field(publication, "state") == "updated":
            # The first that subscribers hear of an alert must be its raising.
            assert not isinstance(publication.payload, str)
            publication = publication._replace(payload={**publication.payload, "state": "raised"})
            self._alerts[alert_id] = publication
        return publication


def _field(publication: Publication, name: str) -> str | None:
    return None if isinstance(publication.payload, str) else publication.payload.get(name)
