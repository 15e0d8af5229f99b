"""Logs how a replay falls short, which its user would otherwise take for a healthy result."""

import structlog

from advisor.engine.step import Step

log = structlog.get_logger()


class DegradationLog:
    """It tells of each kind of degradation once."""

    def __init__(self) -> None:
        self._told: set[str] = set()

    def note(self, step: Step) -> None:
        for problem in step.degradations:
            # The cause, in brackets, may differ at every second.
            kind = problem.partition("(")[0]
            if kind not in self._told:
                self._told.add(kind)
                log.warning(problem)
