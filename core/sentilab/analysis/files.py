"""Scoring a whole file with one or more models."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from sentilab.data import annotate
from sentilab.data.cells import counted
from sentilab.errors import notify
from sentilab.model import ENOUGH_KNOWN, Model, by_name

_FEW = 0.1  # a model that can read a smaller share of a file's texts has failed on it


class Scored(int):
    """The number of rows in a scored file, and what became of them.

    `empty` counts the rows with no text. `no_label[name]` counts the other rows that a model left
    without a label, as it knew none of their words. `problem` is "" unless no model could read
    more than a few of the texts; then it says so, and the job must not be shown as a success.
    """

    empty: int
    no_label: dict[str, int]
    problem: str


def score_file(
    models: Model | Sequence[Model],
    source: str | Path | IO[bytes],
    destination: str | Path | IO[bytes],
    *,
    text: str | int | None = None,
    sheet: str | int | None = None,
    progress: Callable[[int], object] | None = None,
    note: Callable[[str], object] | None = None,
) -> Scored:
    """Copy a file, adding each model's label, probabilities and note. Returns the row count.

    `progress` gets the rows done so far. `note` gets what was decided or mended, and how many
    rows have no label. Without `note`, a file that no model can read gives a warning.
    """
    named = by_name(models)
    empty, no_label, readable = 0, dict.fromkeys(named, 0), dict.fromkeys(named, 0)

    def columns(texts: list[str]) -> dict[str, list[Any]]:
        nonlocal empty
        added: dict[str, list[Any]] = {}
        empty += (blanks := texts.count(""))
        for name, model in named.items():
            answers = model.answer(texts)
            no_label[name] += answers.labels.count(None) - blanks
            readable[name] += int((answers.known >= ENOUGH_KNOWN).sum())
            added[f"{name} label"] = answers.labels
            for label, shares in zip(model.labels, answers.probabilities.round(4).T, strict=True):
                cells = np.where(answers.has_label, shares, np.array(None))
                added[f"{name} p({label})"] = cells.tolist()
            added[f"{name} note"] = answers.notes
        return added

    rows = annotate(
        source, destination, columns, text=text, sheet=sheet, progress=progress, note=note
    )
    result = Scored(rows)
    result.empty, result.no_label = empty, no_label
    result.problem = _problem(readable, rows - empty)
    if note:
        if empty:
            note(f"No label for {counted(empty, 'row')} with no text.")
        for name, count in no_label.items():
            if count:
                note(f"No label for {counted(count, 'row')} in which {name} knows no word.")
    elif result.problem:
        notify(result.problem)
    return result


def _problem(readable: dict[str, int], texts: int) -> str:
    if not texts:
        return "No row has a text in that column, so nothing was scored."
    if (best := max(readable.values())) > _FEW * texts:
        return ""
    return (
        f"{' and '.join(readable)} could read {f'only {best:,}' if best else 'none'} of the "
        f"{counted(texts, 'text')}. Check the text column, or choose a model for their language."
    )
