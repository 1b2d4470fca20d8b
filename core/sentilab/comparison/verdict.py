"""Which model to use: the best, and the fastest that is not measurably worse."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sentilab.metrics import ENOUGH_ROWS, SIGNIFICANT, mcnemar, with_interval


@dataclass(frozen=True)
class Entry:
    name: str
    seconds: float  # to train
    right: np.ndarray  # bool [rows], or [seeds, rows], on the rows that all entries share

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.right))

    @property
    def rows(self) -> int:
        return np.shape(self.right)[-1]

    @property
    def figures(self) -> str:
        return f"{with_interval(self.accuracy, self.rows)} right, after {self.seconds:.1f} s"


@dataclass(frozen=True)
class Verdict:
    best: str
    fastest: str  # of those that are not measurably worse, the best included
    worse: list[str]  # measurably so
    reading: str


def verdict(entries: Sequence[Entry]) -> Verdict:
    """Of two equally accurate models, the faster is the better."""
    best = min(entries, key=lambda entry: (-entry.accuracy, entry.seconds))
    worse = [entry.name for entry in entries if _is_worse(entry, best)]
    fastest = min((e for e in entries if e.name not in worse), key=lambda entry: entry.seconds)
    if best.rows < ENOUGH_ROWS and len(entries) > 1 and not worse:
        figures = "; ".join(f"{entry.name} got {entry.figures}" for entry in entries)
        reading = f"Cannot tell which is the best from only {best.rows} rows: {figures}."
        return Verdict(best.name, fastest.name, worse, reading)
    reading = f"The best is {best.name}: {best.figures}."
    if fastest is not best:
        reading += (
            f" The fastest that is not measurably worse on these {best.rows:,} rows"
            f" is {fastest.name}: {fastest.figures}."
        )
    elif any(entry.seconds < best.seconds for entry in entries):
        reading += " Every faster model is measurably worse."
    elif len(entries) > 1:
        reading += " It is also the fastest."
    if len(entries) > 1 and not worse:
        reading += " The differences in accuracy may be luck."
    return Verdict(best.name, fastest.name, worse, reading)


def _is_worse(entry: Entry, best: Entry) -> bool:
    """McNemar's test. With several seeds, a row goes to the model that gets it right more often."""
    lead = np.atleast_2d(best.right).mean(axis=0) - np.atleast_2d(entry.right).mean(axis=0)
    won, lost = int(np.sum(lead > 0)), int(np.sum(lead < 0))
    return won > lost and mcnemar(won, lost) < SIGNIFICANT
