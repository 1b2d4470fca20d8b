"""An attribution, laid on the text as typed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from sentilab.data.cells import quoted
from sentilab.errors import SentilabError
from sentilab.explain.faithfulness import Faithfulness, measure
from sentilab.explain.passage import Passage
from sentilab.model import DEFAULT_METHOD, Answer, Classifier
from sentilab.plugin import Attribution, Subject
from sentilab.plugin.registry import registry

_PHRASES_SHOWN = 8


@dataclass(frozen=True)
class Token:
    text: str  # text[start:end], as typed
    start: int
    end: int
    score: float  # positive if it supports the label; in log-odds, for methods whose scores add up


Phrase = Token


@dataclass(frozen=True)
class Highlights:
    """A score for each token."""

    text: str
    method: str
    label: str | None  # the class explained: the one asked for, or else the answer's label
    probability: float
    answer: Answer
    tokens: list[Token]
    cut_at: int | None  # the offset in `text` at which the model stopped reading, if it did


@dataclass(frozen=True)
class Explanation(Highlights):
    """The scores, their test, and whatever else the method found."""

    faithfulness: Faithfulness
    convergence_error: float | None
    rows: dict[str, list[float]]  # more weights for each token, such as attention rows
    phrases: list[Phrase]  # the strongest first


def methods_for(model: Classifier) -> list[str]:
    return [name for name, spec in registry().explainers.items() if spec.applies(model.network)]


def explain(
    model: Classifier, text: str, method: str = DEFAULT_METHOD, label: str | None = None
) -> Explanation:
    passage = Passage(model, text)
    label = passage.answer.label if label is None else _own_label(model, str(label))
    found = attribute(passage, method, label)
    return Explanation(
        **vars(_highlights(passage, method, label, found)),
        faithfulness=measure(passage, found.scores, label),
        convergence_error=found.error,
        rows={title: row.tolist() for title, row in found.rows.items()},
        phrases=[_mark(passage, *span, found.phrases[span]) for span in _strongest_apart(found)],
    )


def highlight(model: Classifier, text: str) -> Highlights:
    """The default method's scores for the answer, without the wait for their test."""
    passage = Passage(model, text)
    label = passage.answer.label
    return _highlights(passage, DEFAULT_METHOD, label, attribute(passage, DEFAULT_METHOD, label))


def attribute(passage: Passage, method: str, label: str | None) -> Attribution:
    """The method's answer, with the passage's words in place of tokens."""
    if method not in (offered := methods_for(passage.model)):
        raise SentilabError(f"This model has no method {method!r}. It has {', '.join(offered)}.")
    if label is None or passage.answer.label is None:  # no known word, so none has any effect
        return Attribution(np.zeros(len(passage)))
    subject = Subject(passage.model.network, passage.batch, passage.model.labels.index(label))
    with torch.inference_mode(False):  # a caller's inference mode would leave no gradients
        found = registry().explainers[method].attribute(subject)
    if np.shape(found.scores) != passage.words.shape or not np.isfinite(found.scores).all():
        raise SentilabError(f"The method {method!r} must give one finite score for each token.")
    words = passage.words.tolist()
    return Attribution(
        passage.by_word(found.scores),
        found.error,
        {title: passage.by_word(row) for title, row in found.rows.items()},
        {(words[a], words[b - 1] + 1): score for (a, b), score in found.phrases.items()},
    )


def most_faithful(explanations: Sequence[Explanation]) -> Explanation:
    """Of one text's explanations, the most comprehensive, by the figures as they are shown."""

    def rank(why: Explanation) -> list[float]:
        fall, curve = why.faithfulness.comprehensiveness, why.faithfulness.curve
        shown = -fall, why.probability - fall, why.faithfulness.sufficiency
        return [*(round(figure, 2) for figure in shown), sum(point.top_first for point in curve)]

    return min(explanations, key=rank)


def _highlights(passage: Passage, method: str, label: str | None, found: Attribution) -> Highlights:
    answer = passage.answer
    probability = answer.probability if label is None else answer.probabilities[label]
    tokens = [_mark(passage, i, i + 1, score) for i, score in enumerate(found.scores.tolist())]
    return Highlights(passage.text, method, label, probability, answer, tokens, passage.cut_at)


def _mark(passage: Passage, first: int, end: int, score: float) -> Token:
    start, stop = passage.starts[first], passage.ends[end - 1]
    return Token(
        passage.text[start:stop], start, stop, score / passage.model.calibration.temperature
    )


def _own_label(model: Classifier, label: str) -> str:
    """The model's own spelling of a class."""
    if not (columns := model.label_columns([label])):
        raise SentilabError(f"The model has no class {label!r}. It has {quoted(model.labels)}.")
    return model.labels[columns[0]]


def _strongest_apart(found: Attribution) -> list[tuple[int, int]]:
    """The strongest phrases that share no token."""
    chosen: list[tuple[int, int]] = []
    for first, end in sorted(found.phrases, key=lambda span: -abs(found.phrases[span])):
        if len(chosen) < _PHRASES_SHOWN and all(end <= a or b <= first for a, b in chosen):
            chosen.append((first, end))
    return chosen
