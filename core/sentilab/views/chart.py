"""The geometry of a line chart. Inline SVG follows the theme, and needs no script in a report."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

WIDTH, HEIGHT = 340, 200
LEFT, RIGHT, TOP, BOTTOM = 52, 326, 10, 160
_MOST_POINTS = 150


@dataclass(frozen=True)
class Axis:
    ticks: list[float]
    start: int  # in pixels
    end: int

    def pixel(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self.start + share * (self.end - self.start), 1)


def axis(values: Iterable[float], start: int, end: int, least_step: float = 0.01) -> Axis:
    """About five round ticks that span the values."""
    low, high = min(values := list(values)), max(values)
    rough = max((high - low) / 5, least_step)
    magnitude = 10 ** math.floor(math.log10(rough))
    step = next(magnitude * factor for factor in (1, 2, 5, 10) if magnitude * factor >= rough)
    last = math.ceil(high / step - 1e-9)
    first = min(math.floor(low / step + 1e-9), last - 1)
    return Axis([round(number * step, 10) for number in range(first, last + 1)], start, end)


def thinned(points: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    """Means of neighbouring points, so that a long run's curve stays light."""
    size = max(math.ceil(len(points) / _MOST_POINTS), 1)
    runs = (points[at : at + size] for at in range(0, len(points), size))
    return [(run[-1][0], sum(y for _, y in run) / len(run)) for run in runs]
