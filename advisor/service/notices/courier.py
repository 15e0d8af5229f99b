"""Delivers one rule's notices from a thread of its own, so that no service delays a tick or another rule."""

import logging
import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import apprise
import structlog

from advisor.domain.errors import AdvisorError

log = structlog.get_logger()

# All of these are judgements. Past this many waiting notices, the oldest is dropped.
_MOST_WAITING = 100
# A service that is only slow must not be sent the same notice again.
_ANSWER_S = 20.0
# The wait after a failure doubles from the first of these to the second. When no notice is younger than the
# third, it is the fourth.
_FIRST_RETRY_S = 0.5
_SOON_RETRY_S = 4.0
_YOUNG_S = 120.0
_LATE_RETRY_S = 60.0

# Apprise's own words may repeat the URL, so only a status is taken from them.
_HTTP_STATUS = re.compile(r"error=(\d{3})\b")
logging.getLogger("apprise").propagate = False


@dataclass(eq=False)
class Notice:
    title: str
    # A body that needs the database is made only when it is sent.
    body: str | Callable[[], str]
    tone: apprise.NotifyType
    # After this long it is stale, and is dropped.
    lifetime_s: float
    made_s: float = field(default_factory=time.monotonic)
    is_delivered: bool = False
    has_failed: bool = False

    @property
    def stale_s(self) -> float:
        return self.made_s + self.lifetime_s


class Courier:
    def __init__(self, url: str, number: int) -> None:
        """`number` is that of the rule. It stands for the URL in every message."""
        asset = apprise.AppriseAsset(app_id="adsb-advisor", async_mode=False, service_timeout=0)
        service = apprise.Apprise.instantiate(url.strip(), asset=asset)
        if service is None:
            hint = "a webhook's begins with json:// or jsons://, and docs/notices.md leads to the others"
            raise AdvisorError(f"notify rule {number}: Apprise cannot use its url; {hint}")
        if "rto=" not in url:
            service.socket_read_timeout = _ANSWER_S
        self._apprise = apprise.Apprise(service, asset=asset)
        self.name = f"rule {number} ({service.service_name})"
        self.dropped = 0
        # Why the last attempt failed. It stays until a notice is delivered.
        self.failure: str | None = None

        self._waiting: list[Notice] = []
        self._changed = threading.Condition()
        self._failures = 0
        self._retry_due_s = 0.0
        self._is_closed = False

    @property
    def is_idle(self) -> bool:
        return not self._waiting

    def start(self) -> None:
        threading.Thread(target=self._run, name=f"notices of {self.name}", daemon=True).start()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify()

    def send(self, notice: Notice) -> None:
        with self._changed:
            self._waiting.append(notice)
            if len(self._waiting) > _MOST_WAITING:
                del self._waiting[0]
                self.dropped += 1
            self._failures = 0
            self._retry_due_s = 0.0
            self._changed.notify()

    def _run(self) -> None:
        while notice := self._next():
            failure = self._deliver(notice)
            if failure != self.failure:
                news = f"fail: {failure}" if failure else "are sent again"
                log.warning(f"notices of {self.name} {news}")
            self.failure = failure
            with self._changed:
                if failure:
                    notice.has_failed = True
                    self._put_off()
                else:
                    notice.is_delivered = True
                    self._failures = 0
                    self._waiting = [other for other in self._waiting if other is not notice]

    def _next(self) -> Notice | None:
        """Waits for the notice that is nearest to going stale, or gives None at the close."""
        with self._changed:
            while not self._is_closed:
                now_s = time.monotonic()
                fresh = [notice for notice in self._waiting if notice.stale_s > now_s]
                self.dropped += len(self._waiting) - len(fresh)
                self._waiting = fresh
                if fresh and now_s >= self._retry_due_s:
                    return min(fresh, key=lambda notice: notice.stale_s)
                self._changed.wait(self._retry_due_s - now_s if fresh else None)
        return None

    def _put_off(self) -> None:
        now_s = time.monotonic()
        wait_s = _LATE_RETRY_S
        if any(now_s - notice.made_s < _YOUNG_S for notice in self._waiting):
            wait_s = min(_FIRST_RETRY_S * 2**self._failures, _SOON_RETRY_S)
            self._failures += 1
        self._retry_due_s = now_s + wait_s

    def _deliver(self, notice: Notice) -> str | None:
        """Gives None, or why it failed."""
        try:
            body = notice.body if isinstance(notice.body, str) else notice.body()
            result = self._apprise.notify(
                _without_mentions(body),
                title=_without_mentions(notice.title),
                notify_type=notice.tone,
                body_format=apprise.NotifyFormat.TEXT,
            )
        except Exception as error:  # whatever went wrong, this thread must not end unnoticed
            return f"{type(error).__name__} was raised"
        if result:
            return None
        status = _HTTP_STATUS.search(" ".join(entry.message for entry in result.logs()))
        return (
            f"it answers with status {status[1]}"
            if status
            else "it is out of reach, too slow, or refuses them"
        )


def _without_mentions(text: str) -> str:
    """A chat service would call everyone for a callsign that begins with @."""
    return text.replace("@", "\N{FULLWIDTH COMMERCIAL AT}")
