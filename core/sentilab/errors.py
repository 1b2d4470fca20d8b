"""The errors that are the user's to mend."""


class SentilabError(Exception):
    """Something that the user can put right. The message names the cause and the remedy."""


class UnknownLabelsError(SentilabError):
    """Some of the data's labels need a mapping to the model's."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause} {remedy}".rstrip())
        self.cause, self.remedy = cause, remedy  # apart, as the page has a remedy of its own


class Stopped(SentilabError):
    """Training was stopped before it had an epoch to keep."""

    def __init__(
        self, message: str = "Training was stopped in its first epoch, so no model was kept."
    ) -> None:
        super().__init__(message)
