"""How work tells its user of a mistake or a caveat, and how it is cancelled."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

Option = Literal["map", "stars", "text", "label", "sheet", "login"]

_notices: ContextVar[list[str] | None] = ContextVar("notices", default=None)
_cancel: ContextVar[threading.Event | None] = ContextVar("cancel", default=None)


class SentilabError(Exception):
    """Something that the user can put right. The message names the cause and the remedy."""


class OptionError(SentilabError):
    """One option mends it. The page shows `cause`, and names its own control for `option`."""

    def __init__(self, cause: str, option: Option = "map", remedy: str = "") -> None:
        super().__init__(f"{cause} {remedy}".rstrip())
        self.cause, self.option, self.remedy = cause, option, remedy


class Stopped(SentilabError):
    """Work was stopped before it had a result to keep."""

    def __init__(
        self, message: str = "Training was stopped in its first epoch, so no model was kept."
    ) -> None:
        super().__init__(message)


class SentilabWarning(UserWarning):
    """Something to know about a result, such as that it came from a cached copy."""


def notify(text: str) -> None:
    """Tell whoever collects notices, or else warn."""
    if (notices := _notices.get()) is None:
        warnings.warn(text, SentilabWarning, stacklevel=2)
    else:
        notices.append(text)


@contextmanager
def collect_notices() -> Iterator[list[str]]:
    notices: list[str] = []
    before = _notices.set(notices)
    try:
        yield notices
    finally:
        _notices.reset(before)


@contextmanager
def cancelled_by(event: threading.Event) -> Iterator[None]:
    """Long work inside this block raises `Stopped` soon after the event is set."""
    before = _cancel.set(event)
    try:
        yield
    finally:
        _cancel.reset(before)


def check_cancelled() -> None:
    if (event := _cancel.get()) and event.is_set():
        raise Stopped("The work was cancelled.")
