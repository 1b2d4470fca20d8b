"""Training as a background job, which outlives the page that started it."""

from sentilab.runs.files import Run
from sentilab.runs.jobs import Runs, active_count, stop_all

__all__ = ["Run", "Runs", "active_count", "stop_all"]
