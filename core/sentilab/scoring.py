"""Scoring a whole file with one or more models."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from sentilab.data import annotate
from sentilab.model import Model, by_name


def score_file(
    models: Model | Sequence[Model],
    source: str | Path | IO[bytes],
    destination: str | Path | IO[bytes],
    *,
    text: str | int | None = None,
    progress: Callable[[int], object] | None = None,
    note: Callable[[str], object] | None = None,
) -> int:
    """Copy a file, adding each model's label, probabilities and note. Returns the row count.

    `progress` gets the rows done so far, and `note` what the reader decided or mended.
    """
    named, blank = by_name(models), np.array(None)

    def columns(texts: list[str]) -> dict[str, list[Any]]:
        added: dict[str, list[Any]] = {}
        for name, model in named.items():
            answers = model.answer(texts)
            added[f"{name} label"] = answers.labels
            for label, shares in zip(model.labels, answers.probabilities.round(4).T, strict=True):
                added[f"{name} p({label})"] = np.where(answers.tokens > 0, shares, blank).tolist()
            added[f"{name} note"] = answers.notes
        return added

    return annotate(source, destination, columns, text=text, progress=progress, note=note)
