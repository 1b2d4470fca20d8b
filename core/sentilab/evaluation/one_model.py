"""One model's figures on one labelled set."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from sentilab.data import Dataset, match_labels
from sentilab.data.cells import counted
from sentilab.errors import OptionError, SentilabError
from sentilab.metrics import (
    Confusion,
    calibration_error,
    reliability,
    wilson_interval,
    with_interval,
)
from sentilab.model import ENOUGH_KNOWN, Model

_MANY = 0.05  # the share of the rows from which a fault can move the figures


@dataclass(frozen=True)
class ClassFigures:
    precision: float
    recall: float
    f1: float
    rows: int


class Evaluation:
    """Shares are fractions. `precision`, `recall` and `f1` are means over the classes."""

    def __init__(self, model: Model, data: Dataset, mapping: Mapping[str, str] | None) -> None:
        try:
            matched = match_labels(data.classes, model.labels, mapping)
        except OptionError as error:
            raise OptionError(f"{model.name}: {error.cause}", error.option, error.remedy) from None
        except SentilabError as error:
            raise SentilabError(f"{model.name}: {error}") from None
        columns = {label: model.labels.index(own) for label, own in matched.mapping.items()}
        self.name, self.labels, self.rows = model.name, model.labels, len(data)
        self.answers = model.answer(data.texts)
        # For each row: indices into `labels`, and the probability of the answer.
        self.truth = np.array([columns[label] for label in data.labels])
        self.predicted = self.answers.columns
        self.confidence = self.answers.probabilities.max(axis=1)
        self.right = self.truth == self.predicted

        seen = Confusion.of(self.truth, self.predicted, len(self.labels))
        self.confusion = seen.counts  # [true label, predicted label]
        self.no_label_by_class, self.no_label = seen.no_label, int(seen.no_label.sum())
        self.accuracy, self.majority_baseline = seen.accuracy, seen.majority_baseline
        self.interval = wilson_interval(self.accuracy, self.rows)
        by_class = seen.precision, seen.recall, seen.f1
        self.precision, self.recall, self.f1 = map(seen.macro, by_class)
        figures = map(ClassFigures, *(column.tolist() for column in (*by_class, seen.support)))
        self.per_class = dict(zip(self.labels, figures, strict=True))
        answered = self.answers.has_label
        self.reliability = reliability(self.confidence[answered], self.right[answered])
        self.calibration_error = calibration_error(self.reliability)
        self.unsure_share = float((self.answers.unsure & answered).mean())

        self.is_new = is_new = ~np.isin(data.text_hashes, model.trained_on(data))
        self.validation_rows = int(np.isin(data.text_hashes, model.rows.validation).sum())
        self.rows_seen_in_training = self.rows - int(is_new.sum())
        self.accuracy_on_new_rows = float(self.right[is_new].mean()) if is_new.any() else None
        self.flattered = self.rows_seen_in_training >= _MANY * self.rows
        self.notes = list(filter(None, [matched.note, self._overlap(), *self._caveats()]))

    def to_dict(self) -> dict[str, Any]:
        """The figures, as JSON can hold them."""
        plain = (
            "name labels rows accuracy interval majority_baseline precision recall f1 "
            "calibration_error unsure_share rows_seen_in_training accuracy_on_new_rows flattered "
            "no_label notes"
        )
        return {field: getattr(self, field) for field in plain.split()} | {
            "per_class": {label: asdict(figures) for label, figures in self.per_class.items()},
            "confusion": self.confusion.tolist(),
            "reliability": list(map(asdict, self.reliability)),
        }

    def __repr__(self) -> str:
        return f"<Evaluation of {self.name}: accuracy {with_interval(self.accuracy, self.rows)}>"

    def _overlap(self) -> str:
        if not (seen := self.rows_seen_in_training):
            return ""
        if self.accuracy_on_new_rows is None:
            return (
                "All these rows were in its training data, so the figures flatter it. "
                "Evaluate it on other rows."
            )
        return (
            f"{seen:,} of these {self.rows:,} rows {'was' if seen == 1 else 'were'} in its "
            f"training data{', so the figures flatter it' if self.flattered else ''}. "
            "On the rest, its accuracy is "
            f"{with_interval(self.accuracy_on_new_rows, self.rows - seen)}."
        )

    def _caveats(self) -> Iterator[str]:
        answers = self.answers
        if self.validation_rows >= _MANY * self.rows:
            yield (
                f"{self.validation_rows:,} of these rows were held out of its training, and chose "
                "its epoch, so the figures are a little optimistic."
            )
        present = np.unique(self.truth)
        absent = int(np.sum(answers.has_label & ~np.isin(self.predicted, present)))
        if absent and len(present) > 1:
            forced = present[answers.probabilities[:, present].argmax(axis=1)] == self.truth
            yield (
                f"For {counted(absent, 'text')} it answered with a class that these rows lack. "
                "Choosing among their classes alone, its accuracy is "
                f"{with_interval(np.mean(forced & answers.has_label), self.rows)}."
            )
        if self.no_label:
            texts = counted(self.no_label, "text")
            yield f"It knows none of the words in {texts}. Each has no label, and counts as a miss."
        few = int(np.count_nonzero(answers.has_label & (answers.known < ENOUGH_KNOWN)))
        if few >= _MANY * self.rows:
            yield f"It knows few of the words in {counted(few, 'text')}."
        if cut := int(np.count_nonzero(answers.tokens > (answers.max_tokens or np.inf))):
            yield f"It read only the first {answers.max_tokens} tokens of {counted(cut, 'text')}."
