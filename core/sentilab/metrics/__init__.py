"""Figures of a model's answers, from arrays alone."""

from sentilab.metrics.calibration import (
    Calibration,
    best_temperature,
    calibration_error,
    reliability,
    softmax,
)
from sentilab.metrics.confusion import NO_LABEL, Confusion
from sentilab.metrics.significance import (
    ENOUGH_ROWS,
    SIGNIFICANT,
    mcnemar,
    wilson_interval,
    with_interval,
)

__all__ = [
    "ENOUGH_ROWS",
    "NO_LABEL",
    "SIGNIFICANT",
    "Calibration",
    "Confusion",
    "best_temperature",
    "calibration_error",
    "mcnemar",
    "reliability",
    "softmax",
    "wilson_interval",
    "with_interval",
]
