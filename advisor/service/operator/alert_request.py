"""What `advisor test-alert` asks of the daemon."""

from pydantic import Field

from advisor.domain.alert import AlertLevel
from advisor.domain.settings_file import Table

# Both are judgements.
USUAL_SECONDS = 10
LONGEST_SECONDS = 60


class AlertRequest(Table):
    level: AlertLevel = "warning"
    seconds: int = Field(default=USUAL_SECONDS, ge=1, le=LONGEST_SECONDS)
