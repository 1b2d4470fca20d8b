"""What would change a model's mind: a few deleted or replaced words that flip its answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from sentilab.explain.edits import Edit, apply, describe, edit_of, whole_words
from sentilab.explain.explanation import attribute
from sentilab.explain.passage import Passage
from sentilab.model import DEFAULT_METHOD, ENOUGH_KNOWN, Classifier

MOST_EDITS = 12
_WORDS_TRIED = 10  # at each step
_BEAM_TOKENS = 200  # a short text can afford to follow several lines of edits
_NO_FLIP, _UNSURE_FLIP, _SURE_FLIP = range(3)


@dataclass(frozen=True)
class Flip:
    """An edited text, and the answer that scoring it gave."""

    text: str
    edits: list[Edit]
    label: str
    probability: float
    unsure: bool
    steps: list[str]  # each edit in words


def find_flip(model: Classifier, text: str) -> Flip | None:
    """A beam search from the most supporting words. None if it finds no small edit.

    It returns a flip to an unsure answer only if it finds none to a sure one.
    """
    passage = Passage(model, text)
    model = passage.model
    if passage.answer.known < ENOUGH_KNOWN:
        return None  # a guess has no mind to change
    column = model.labels.index(str(passage.answer.label))
    choices = [edit_of(passage.text, *word) for word in _by_support(passage)]
    if len(choices) == 1 and not choices[0].new:
        return None  # nothing would be left to read

    def judge(candidates: Sequence[frozenset[Edit]]) -> tuple[np.ndarray, np.ndarray]:
        """For each: the old label's probability, and its kind of flip. Unreadable text is none."""
        answers = model.answer([apply(passage.text, edits) for edits in candidates])
        readable = answers.known >= ENOUGH_KNOWN
        left = np.where(readable, answers.probabilities[:, column], np.inf)
        flipped = readable & (answers.probabilities.argmax(axis=1) != column)
        return left, np.select([~flipped, answers.unsure], [_NO_FLIP, _UNSURE_FLIP], _SURE_FLIP)

    edits, kind = frozenset[Edit](), _NO_FLIP
    beam = [edits]
    for _ in range(min(MOST_EDITS, (len(choices) + 1) // 2)):
        candidates = list(dict.fromkeys(more for line in beam for more in _grown(line, choices)))
        left, kinds = judge(candidates)
        best = np.lexsort((left, -kinds))[: max(_BEAM_TOKENS // len(passage), 1)]
        beam = [candidates[row] for row in best]
        if kinds.max() > kind:
            edits, kind = beam[0], kinds.max()
        if kind == _SURE_FLIP:
            break
    if kind == _NO_FLIP:
        return None
    for edit in sorted(edits):  # an early edit may have become needless
        if judge([edits - {edit}])[1][0] >= kind:
            edits -= {edit}
    edited, in_order = apply(passage.text, edits), sorted(edits)
    answer, steps = model.answer([edited])[0], describe(passage.text, in_order)
    return Flip(edited, in_order, str(answer.label), answer.probability, answer.unsure, steps)


def _grown(edits: frozenset[Edit], choices: list[Edit]) -> Iterator[frozenset[Edit]]:
    return islice((edits | {edit} for edit in choices if edit not in edits), _WORDS_TRIED)


def _by_support(passage: Passage) -> list[tuple[int, int]]:
    """Where the words lie, the most supporting first."""
    scores = np.zeros(len(passage.text))  # by character
    scores[passage.starts] = attribute(passage, DEFAULT_METHOD, passage.answer.label).scores
    return sorted(whole_words(passage.text), key=lambda word: -scores[slice(*word)].sum())
