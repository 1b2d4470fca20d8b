"""A comparison's curves as a picture."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from sentilab.views.palette import SERIES

_MARKERS = "os^DvPX<>"  # they tell lines apart without colour


def draw(curves: Mapping[str, Mapping[str, np.ndarray]]) -> Figure:
    """A panel for each figure, and in it a line for each model's [seeds, epochs].

    The line is the seeds' mean, and its band runs from the lowest seed to the highest.
    """
    picture = Figure(figsize=(3.7 * len(curves), 3.8), layout="constrained")
    for panel, (figure, by_model) in zip(
        picture.subplots(ncols=len(curves)), curves.items(), strict=True
    ):
        for curve, colour, marker in zip(by_model.values(), cycle(SERIES), cycle(_MARKERS)):
            epochs = np.arange(curve.shape[1]) + 1
            panel.plot(epochs, curve.mean(axis=0), color=colour, marker=marker, ms=3.5, lw=1.3)
            low, high = curve.min(axis=0), curve.max(axis=0)
            panel.fill_between(epochs, low, high, color=colour, alpha=0.12, lw=0)
        if figure == "seconds":
            panel.set(ylabel="Seconds to train the epoch", ylim=(0, None))
        else:
            panel.set_ylabel(f"Validation {figure}")
            panel.yaxis.set_major_formatter(PercentFormatter(1))
        panel.set_xlabel("Epoch")
        panel.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(alpha=0.25)
    names = [name.replace("$", r"\$") for name in by_model]  # a name is no formula
    picture.legend(panel.lines, names, loc="outside lower center", ncols=4, frameon=False)
    return picture
