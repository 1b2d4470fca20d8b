"""Ways to group rows, in order to see where a model fails."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import regex

from sentilab.data import Dataset
from sentilab.data.labels import ordered

Groups = dict[str, np.ndarray]  # a mask of rows, by title

_MOST_VALUES = 12
_NEGATION = regex.compile(
    r"\b(?:not?|never|none|nothing|nobody|neither|nor|cannot|without|hardly|"
    r"pas|jamais|nicht|kein\w*|nunca|n[ãa]o)\b"
    r"|n['’]t\b|\b(?:do|does|did|is|was|ca|wo|would|could)nt\b|[不没沒无無未않]",
    regex.IGNORECASE,
)


def by_length(data: Dataset) -> Groups:
    return _by_quartile(np.array([len(text) for text in data.texts]), " characters")


def by_negation(data: Dataset) -> Groups:
    negated = np.array([bool(_NEGATION.search(text)) for text in data.texts])
    return {"with a negation": negated, "without": ~negated}


def by_unknown_words(known: np.ndarray) -> Groups:
    steps = np.digitize(1 - known, [0, 0.05, 0.2], right=True)
    titles = ("none", "up to 5%", "5% to 20%", "over 20%")
    return {title: steps == step for step, title in enumerate(titles)}


def by_column(cells: Sequence[str]) -> Groups:
    """Each value, or the commonest few and the rest, or quartiles if there are many numbers."""
    counts = Counter(cells)
    if len(counts) > _MOST_VALUES and all(regex.fullmatch(r"(-?\d+(\.\d+)?)?", c) for c in counts):
        numbers = np.array([cell or "nan" for cell in cells], float)
        return _by_quartile(numbers, "") | {"(empty)": np.isnan(numbers)}
    values = np.array(cells, object)
    common = [value for value, _ in counts.most_common(_MOST_VALUES)]
    groups = {value: values == value for value in ordered(filter(None, common))}
    groups["(empty)"] = values == ""
    return groups | {"(all others)": ~np.any(list(groups.values()), axis=0)}


def _by_quartile(numbers: np.ndarray, unit: str) -> Groups:
    edges = np.unique(np.nanquantile(numbers, [0.25, 0.5, 0.75, 1], method="lower"))
    masks = [(low < numbers) & (numbers <= high) for low, high in pairwise([-np.inf, *edges])]
    return {f"{numbers[m].min():.10g} to {numbers[m].max():.10g}{unit}": m for m in masks}
