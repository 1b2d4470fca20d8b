"""What would change a model's mind: a few deleted or replaced words that flip its answer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional

from sentilab.classifier import ENOUGH_KNOWN, Classifier
from sentilab.explain.explanation import DEFAULT_METHOD, attribute
from sentilab.explain.passage import Passage
from sentilab.text.tokenizer import is_negation

MOST_EDITS = 12
_WORDS_TRIED = 8  # at each step
_NEIGHBOURS = 12
_COMMON_WORDS = 5000  # replacements come from the head of the vocabulary


@dataclass(frozen=True)
class Edit:
    start: int
    end: int
    old: str
    new: str  # "" deletes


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
    ranked = np.argsort(-attribute(passage, DEFAULT_METHOD, column).scores)
    ranked = ranked[~model.vocabulary.is_punctuation[passage.batch.tokens[ranked]]]
    choices = [_edits_of(passage, token) for token in ranked[: _WORDS_TRIED + MOST_EDITS].tolist()]

    def judge(candidates: Sequence[list[Edit]]) -> tuple[np.ndarray, np.ndarray]:
        """The old answer's probability, and whether it lost. An unreadable text cannot win."""
        answers = model.answer([_apply(passage.text, edits) for edits in candidates])
        readable = answers.known >= min(passage.answer.known, ENOUGH_KNOWN)
        readable &= (answers.known > 0) & (answers.tokens > 0)
        left = np.where(readable, answers.probabilities[:, column], np.inf)
        return left, readable & (answers.probabilities.argmax(axis=1) != column)

    edits: list[Edit] = []
    for _ in range(min(MOST_EDITS, len(choices))):
        untouched = [word for word in choices if not set(word) & set(edits)][:_WORDS_TRIED]
        candidates = [[*edits, edit] for word in untouched for edit in word]
        left, flipped = judge(candidates)
        edits = candidates[np.argmin(left - flipped)]
        if flipped.any():
            break
    else:
        return None
    for edit in edits[:-1]:  # an early edit may have become needless
        fewer = [other for other in edits if other != edit]
        edits = fewer if judge([fewer])[1][0] else edits
    edited = _apply(passage.text, edits)
    answer = model.answer([edited])[0]
    return Flip(edited, sorted(edits, key=lambda e: e.start), str(answer.label), answer.probability)


def _edits_of(passage: Passage, token: int) -> list[Edit]:
    """Deleting the word, or swapping it for one whose vector is near: often its opposite."""
    start, end, _ = passage.spans[token]
    old = passage.text[start:end]
    swaps = [] if is_negation(old) else _neighbours(passage.model, int(passage.batch.tokens[token]))
    return [
        Edit(start, end, old, new.capitalize() if old.istitle() else new) for new in ["", *swaps]
    ]


@torch.no_grad()
def _neighbours(model: Classifier, word: int) -> list[str]:
    words = model.vocabulary.words[:_COMMON_WORDS]
    vectors = model.network.embed(torch.tensor([word, *range(1, len(words) + 1)]))
    # Without the direction in which words differ most, which is their sentiment in a trained table.
    vectors = vectors - vectors.mean(dim=0)
    main = torch.linalg.eigh(vectors.T @ vectors).eigenvectors[:, -1:]
    vectors = functional.normalize(vectors - vectors @ main @ main.T)
    nearest = (vectors[1:] @ vectors[0]).argsort(descending=True)[: _NEIGHBOURS + 1].tolist()
    return [words[row] for row in nearest if row + 1 != word and words[row].isalpha()]


def _apply(text: str, edits: Sequence[Edit]) -> str:
    for edit in sorted(edits, key=lambda edit: -edit.start):
        before, after = text[: edit.start], text[edit.end :]
        if not edit.new and not after[:1].isalnum():  # a deleted word takes one space with it
            before, after = (before.removesuffix(" "), after) if before else ("", after.lstrip(" "))
        text = before + edit.new + after
    return text
