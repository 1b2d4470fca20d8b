"""One model's figures on one labelled set."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from sentilab.data import Dataset, match_labels
from sentilab.evaluation import statistics
from sentilab.metrics import Confusion
from sentilab.model import Model


@dataclass(frozen=True)
class ClassFigures:
    precision: float
    recall: float
    f1: float
    rows: int


class Evaluation:
    """Shares are fractions. `precision`, `recall` and `f1` are means over the classes."""

    def __init__(self, model: Model, data: Dataset, mapping: Mapping[str, str] | None) -> None:
        matched = match_labels(data.classes, model.labels, mapping)
        columns = {label: model.labels.index(own) for label, own in matched.mapping.items()}
        self.name, self.labels, self.rows = model.name, model.labels, len(data)
        self.answers = model.answer(data.texts)
        # For each row: indices into `labels`, and the probability of the answer.
        self.truth = np.array([columns[label] for label in data.labels])
        self.predicted = self.answers.probabilities.argmax(axis=1)
        self.confidence = self.answers.probabilities.max(axis=1)
        self.right = self.truth == self.predicted

        seen = Confusion.of(self.truth, self.predicted, len(self.labels))
        self.confusion = seen.counts  # [true label, predicted label]
        self.accuracy, self.majority_baseline = seen.accuracy, seen.majority_baseline
        self.interval = statistics.wilson_interval(int(self.right.sum()), self.rows)
        by_class = seen.precision, seen.recall, seen.f1
        self.precision, self.recall, self.f1 = map(seen.macro, by_class)
        figures = map(ClassFigures, *(column.tolist() for column in (*by_class, seen.support)))
        self.per_class = dict(zip(self.labels, figures, strict=True))
        self.reliability = statistics.reliability(self.confidence, self.right)
        self.calibration_error = statistics.calibration_error(self.reliability)
        self.unsure_share = float(self.answers.unsure.mean())

        self.rows_seen_in_training = int(np.isin(data.text_hashes, model.row_hashes).sum())
        self.notes = [matched.note] if matched.note else []
        if self.rows_seen_in_training:
            self.notes.append(
                f"{self.rows_seen_in_training:,} of these {self.rows:,} rows were in its training "
                "data, and a model does better on rows that it has seen."
            )
        if cut := np.count_nonzero(self.answers.tokens > (model.config.max_tokens or np.inf)):
            self.notes.append(
                f"It read only the first {model.config.max_tokens} tokens of {cut:,} texts."
            )

    def to_dict(self) -> dict[str, Any]:
        """The figures, as JSON can hold them."""
        plain = (
            "name labels rows accuracy interval majority_baseline precision recall f1 "
            "calibration_error unsure_share rows_seen_in_training notes"
        )
        return {field: getattr(self, field) for field in plain.split()} | {
            "per_class": {label: asdict(figures) for label, figures in self.per_class.items()},
            "confusion": self.confusion.tolist(),
            "reliability": list(map(asdict, self.reliability)),
        }

    def __repr__(self) -> str:
        return f"<Evaluation of {self.name}: accuracy {self.accuracy:.1%}, macro-F1 {self.f1:.1%}>"
