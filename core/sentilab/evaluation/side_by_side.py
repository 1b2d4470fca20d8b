"""Several models on the same rows, and the texts behind their figures."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any, overload

import numpy as np

from sentilab.data import Dataset, read, write_rows
from sentilab.data.cells import counted, fold, quoted
from sentilab.errors import SentilabError
from sentilab.evaluation import slices
from sentilab.evaluation.one_model import Evaluation
from sentilab.metrics import (
    ENOUGH_ROWS,
    NO_LABEL,
    SIGNIFICANT,
    mcnemar,
    wilson_interval,
    with_interval,
)
from sentilab.model import Model, by_name, load

Source = Model | str | Path  # a model, or what `load` takes
Labels = Mapping[str, str] | None

BUILT_IN_SLICES = ("length", "negation", "unknown words")


@dataclass(frozen=True)
class Difference:
    """McNemar's paired test of two models."""

    first: str
    second: str
    only_first_right: int
    only_second_right: int
    p_value: float
    rows: int

    @property
    def is_significant(self) -> bool:
        return self.p_value < SIGNIFICANT

    @property
    def reading(self) -> str:
        ranked = [(self.only_first_right, self.first), (self.only_second_right, self.second)]
        (won, better), (lost, worse) = sorted(ranked, reverse=True)
        p = "p < 0.001" if self.p_value < 0.001 else f"p = {self.p_value:.3f}"
        rest = f"alone is right on {counted(won, 'row')}, and {worse} alone on {lost:,} ({p})"
        if self.is_significant:
            return f"{better} really is better here: it {rest}."
        if self.rows < ENOUGH_ROWS:
            return f"Cannot tell which is better from only {counted(self.rows, 'row')}."
        return f"No measurable difference: {better} {rest}."


@dataclass(frozen=True)
class Slice:
    """One model's accuracy on a group of rows."""

    model: str
    group: str
    rows: int
    accuracy: float
    interval: tuple[float, float]

    @staticmethod
    def of(model: str, group: str, right: np.ndarray) -> "Slice":
        accuracy = float(right.mean())
        return Slice(model, group, len(right), accuracy, wilson_interval(accuracy, len(right)))


@dataclass(frozen=True)
class Case:
    """One row, with each model's label and its probability."""

    row: int
    text: str
    label: str
    answers: dict[str, tuple[str | None, float]]


@dataclass(repr=False)
class Comparison:
    data: Dataset
    results: dict[str, Evaluation]
    left_out: int = 0  # rows that a model was trained on

    @cached_property
    def differences(self) -> list[Difference]:
        """For each pair of models, on the rows that neither was trained on, if there are any."""
        tests = []
        for (first, a), (second, b) in combinations(self.results.items(), 2):
            if (fair := a.is_new & b.is_new).any():
                lead = a.right[fair].astype(int) - b.right[fair]
                counts = int((lead > 0).sum()), int((lead < 0).sum())
                tests.append(Difference(first, second, *counts, mcnemar(*counts), len(lead)))
        return tests

    @property
    def slice_names(self) -> list[str]:
        return [*BUILT_IN_SLICES, *self._columns]

    def slices(self, by: str) -> list[Slice]:
        """Accuracy by one of `slice_names`: length, negation, unknown words or a file's column."""
        if by not in self.slice_names:
            by = {fold(name): name for name in self.slice_names}.get(fold(by), by)
        if by not in self.slice_names:
            raise SentilabError(
                f"Rows cannot be sliced by {by!r}. Choose from {', '.join(self.slice_names)}."
            )
        shared = None
        if by in self._columns:
            shared = slices.by_column(self._columns[by])
        elif by != "unknown words":
            shared = (slices.by_length if by == "length" else slices.by_negation)(self.data)
        return [
            Slice.of(name, group, result.right[mask])
            for name, result in self.results.items()
            for group, mask in (shared or slices.by_unknown_words(result.answers.known)).items()
            if mask.any()
        ]

    def mistakes(self, most: int | None = None) -> list[Case]:
        """The rows that any model gets wrong, the most confident mistakes first."""
        wrongness = sum(result.confidence * ~result.right for result in self.results.values())
        return self._cases(np.asarray(wrongness), most)

    def disagreements(self, most: int | None = None) -> list[Case]:
        """The rows that the models answer differently, those where all are confident first."""
        first, *others = self.results.values()
        differ = np.zeros(len(self.data), bool)
        for other in others:
            # Through the data's labels, since one model's "1" may be another's "positive".
            same = np.equal.outer(*(np.array([*r.labels, ""]) for r in (first, other)))
            same[first.truth, other.truth] = True
            differ |= ~same[first.predicted, other.predicted]
        return self._cases(
            differ * np.min([r.confidence for r in self.results.values()], axis=0), most
        )

    def cell(
        self, model: str, label: str, predicted: str | None, most: int | None = None
    ) -> list[Case]:
        """The rows in one cell of a model's confusion matrix. None stands for no label."""
        if model not in self.results:
            raise SentilabError(f"{model!r} is not among the models {quoted(self.results)}.")
        result = self.results[model]
        if unknown := {label, predicted or label} - set(result.labels):
            raise SentilabError(
                f"{model} has no class {quoted(sorted(unknown))}. It has {quoted(result.labels)}."
            )
        inside = result.truth == result.labels.index(label)
        inside &= result.predicted == (result.labels.index(predicted) if predicted else NO_LABEL)
        return self._cases(result.confidence * inside, most)

    def save_cases(self, cases: Sequence[Case], path: str | Path) -> None:
        """Write cases as a table, with the file's other columns, in the format of `path`."""
        answers = [f"{name} {part}" for name in self.results for part in ("label", "probability")]
        rows = [
            [
                case.text,
                case.label,
                *(x for label, p in case.answers.values() for x in (label, label and round(p, 4))),
                *(cells[case.row] for cells in self.data.columns.values()),
            ]
            for case in cases
        ]
        write_rows(path, ["text", "true label", *answers, *self.data.columns], rows)

    def to_dict(self) -> dict[str, Any]:
        return {
            "data": self.data.name,
            "left_out": self.left_out,
            "models": [result.to_dict() for result in self.results.values()],
            "differences": [asdict(d) | {"reading": d.reading} for d in self.differences],
        }

    def __repr__(self) -> str:
        figures = ", ".join(
            f"{n} {with_interval(r.accuracy, r.rows)}" for n, r in self.results.items()
        )
        return f"<Comparison on {counted(len(self.data), 'row')}: {figures}>"

    @cached_property
    def _columns(self) -> dict[str, list[str]]:
        columns = self.data.columns.items()
        return {f"{n} (column)" if n in BUILT_IN_SLICES else n: cells for n, cells in columns}

    def _cases(self, weights: np.ndarray, most: int | None) -> list[Case]:
        rows = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)][:most]
        return [
            Case(
                row,
                self.data.texts[row],
                self.data.labels[row],
                {
                    n: (r.answers.labels[row], float(r.confidence[row]))
                    for n, r in self.results.items()
                },
            )
            for row in rows.tolist()
        ]


@overload
def evaluate(
    models: Source, data: Dataset | str | Path, *, mapping: Labels = None, unseen: bool = False
) -> Evaluation: ...
@overload
def evaluate(
    models: Sequence[Model] | list[str],
    data: Dataset | str | Path,
    *,
    mapping: Labels = None,
    unseen: bool = False,
) -> Comparison: ...
def evaluate(
    models: Source | Sequence[Source],
    data: Dataset | str | Path,
    *,
    mapping: Labels = None,
    unseen: bool = False,
) -> Evaluation | Comparison:
    """One model's figures, or a comparison for a list of models.

    `mapping` says which of a model's labels each of the data's stands for, where that is not plain.
    `unseen` leaves out the rows that any of the models was trained on.
    """
    data = data if isinstance(data, Dataset) else read(data)
    sources = [models] if isinstance(models, Source) else models
    named = by_name([model if isinstance(model, Model) else load(model) for model in sources])
    rows = _unseen_by(named.values(), data) if unseen else data
    results = {name: Evaluation(model, rows, mapping) for name, model in named.items()}
    for name, result in results.items():
        result.name = name  # two models may bring the same one
    comparison = Comparison(rows, results, len(data) - len(rows))
    return next(iter(results.values())) if isinstance(models, Source) else comparison


def _unseen_by(models: Iterable[Model], data: Dataset) -> Dataset:
    seen = np.isin(data.text_hashes, np.concatenate([model.trained_on(data) for model in models]))
    if seen.all():
        raise SentilabError(
            "These models were trained on every one of these rows, so none is left. "
            "Choose other rows or fewer models, or keep the rows that were trained on."
        )
    return data.select(~seen) if seen.any() else data
