"""A day in a few lines, from the history."""

from collections.abc import Sequence
from operator import itemgetter

from advisor.conflicts.settings import AlertSettings
from advisor.domain.airport import Airport
from advisor.domain.errors import AdvisorError
from advisor.domain.messages import Source
from advisor.history.database import Database
from advisor.history.report.stored import StoredPeriod
from advisor.history.selection import Selection
from advisor.service.notices.wording import closest_approach


class Summariser:
    def __init__(
        self,
        database: Database,
        airport: Airport,
        source: Source,
        settings: AlertSettings,
        pages_url: str | None,
    ) -> None:
        self._database = database
        self._airport = airport
        self._source = source
        self._settings = settings
        self._pages_url = pages_url

    def summary(self, day: str, aircraft: Sequence[str]) -> str:
        """The counts are of all traffic, and the encounters and emergencies are those of `aircraft`."""
        selection = Selection(day=[day], source=self._source, aircraft=aircraft)
        try:
            period = StoredPeriod(self._database, self._airport, self._source, [day])
            figures = period.figures(self._settings, pseudonyms=False)
            encounters = list(selection.rows(self._database, "encounters", self._airport))
            events = list(selection.rows(self._database, "events", self._airport))
        except AdvisorError:
            return "The advisor is running, but its history cannot be read."
        warnings = sum(row["level"] == "warning" for row in encounters)
        cautions = sum(row["level"] == "caution" for row in encounters)
        hours_heard = figures["trust"]["hours_heard"]
        whose = " of your aircraft" if aircraft else ""
        lines = [
            f"The receiver was heard for {hours_heard:.1f} of {figures['hours']:.1f} hours.",
            f"Aircraft: {figures['aircraft']}. Operations: {figures['total_operations']}.",
            f"Encounters{whose}: {len(encounters)}, {warnings} with a warning and {cautions} with a caution.",
        ]
        if encounters:
            lines.append(f"{closest_approach(min(encounters, key=itemgetter('closeness')))}.")
        lines += [f"{row['text']}." for row in events if row["kind"] == "emergency"]
        if self._pages_url:
            lines.append(f"{self._pages_url}encounters?day={day}")
        return "\n".join(lines)
