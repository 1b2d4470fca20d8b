"""What would change a model's mind: a few deleted or replaced words that flip its answer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sentilab.classifier import ENOUGH_KNOWN, Classifier
from sentilab.explain.edits import Edit, apply, edits_of, whole_words
from sentilab.explain.explanation import DEFAULT_METHOD, attribute
from sentilab.explain.passage import Passage

MOST_EDITS = 12
_WORDS_TRIED = 8  # at each step


@dataclass(frozen=True)
class Flip:
    """An edited text, and the answer that scoring it gave."""

    text: str
    edits: list[Edit]
    label: str
    probability: float


def find_flip(model: Classifier, text: str) -> Flip | None:
    """A greedy search from the most supporting words. None if it finds no small edit."""
    passage = Passage(model, text)
    column = model.labels.index(str(passage.answer.label))
    choices = [edits_of(passage.text, *word) for word in _by_support(passage, column)]
    if len(choices) == 1:
        choices = [[edit for edit in choices[0] if edit.new]]  # a text needs a word

    def judge(candidates: Sequence[list[Edit]]) -> tuple[np.ndarray, np.ndarray]:
        """The old answer's probability, and whether it lost. An unreadable text cannot win."""
        answers = model.answer([apply(passage.text, edits) for edits in candidates])
        readable = (answers.known > 0) & (answers.known >= min(passage.answer.known, ENOUGH_KNOWN))
        left = np.where(readable, answers.probabilities[:, column], np.inf)
        return left, readable & (answers.probabilities.argmax(axis=1) != column)

    edits: list[Edit] = []
    most = min(MOST_EDITS, (len(choices) + 1) // 2) if passage.answer.known and any(choices) else 0
    for _ in range(most):
        untouched = [word for word in choices[: _WORDS_TRIED + most] if set(word).isdisjoint(edits)]
        candidates = [[*edits, edit] for word in untouched[:_WORDS_TRIED] for edit in word]
        left, flipped = judge(candidates)
        edits = candidates[np.argmin(left - flipped)]
        if flipped.any():
            break
    else:
        return None
    for edit in edits[:-1]:  # an early edit may have become needless
        fewer = [other for other in edits if other != edit]
        edits = fewer if judge([fewer])[1][0] else edits
    edited = apply(passage.text, edits)
    answer = model.answer([edited])[0]
    return Flip(edited, sorted(edits, key=lambda e: e.start), str(answer.label), answer.probability)


def _by_support(passage: Passage, column: int) -> list[tuple[int, int]]:
    """Where the words lie, the most supporting first."""
    starts = [span.start for span in passage.spans]
    scores = np.zeros(len(passage.text))  # by character
    scores[starts] = attribute(passage, DEFAULT_METHOD, column).scores
    return sorted(whole_words(passage.text), key=lambda word: -scores[slice(*word)].sum())
