"""The error that users see."""


class AdvisorError(Exception):
    """Something the user can put right. The message is one line and names the cause."""
