"""Whether an explanation is true of the model: delete its top words, and score the text again."""

import math
from dataclasses import dataclass

import numpy as np

from sentilab.explain.passage import Passage

TOP_SHARE = 0.1
CURVE_SHARES = (0.05, TOP_SHARE, 0.2, 0.3, 0.5)
_FEWEST_ORDERS = 4
_RANDOM_TOKENS = 1600  # short texts can afford more random orders, up to one for each token
_CLEAR = 0.05  # a smaller change of probability is not worth calling one


@dataclass(frozen=True)
class CurvePoint:
    """The class's probability once this share of the words is deleted."""

    share: float
    top_first: float
    at_random: float


@dataclass(frozen=True)
class Faithfulness:
    """Falls in the class's probability (DeYoung et al., 2020), for the top tenth of the words."""

    words: int  # how many that is
    comprehensiveness: float  # with those words deleted: more is better
    sufficiency: float  # with only those words kept: less is better
    random_comprehensiveness: float
    random_sufficiency: float
    curve: list[CurvePoint]
    reading: str

    @property
    def holds_up(self) -> bool:
        return _holds_up(self.comprehensiveness, self.random_comprehensiveness)


def measure(passage: Passage, scores: np.ndarray, label: str | None) -> Faithfulness:
    if label is None or passage.answer.label is None:
        return Faithfulness(0, 0, 0, 0, 0, [], "There is no answer to explain.")
    length, target = len(passage), passage.model.labels.index(label)
    own = np.argsort(np.argsort(-scores, kind="stable"))
    ranks = np.stack([own, *_random_ranks(length)])  # [orders, tokens]
    counts = [math.ceil(round(share * length, 6)) for share in CURVE_SHARES]
    top = counts[CURVE_SHARES.index(TOP_SHARE)]
    kept = np.stack([*(ranks >= count for count in counts), ranks < top])  # [edits, orders, tokens]
    after = passage.probabilities(kept.reshape(-1, length))[:, target].reshape(len(kept), -1)
    *deletions, alone = zip(after[:, 0].tolist(), after[:, 1:].mean(axis=1).tolist(), strict=True)

    before = passage.answer.probabilities[label]
    points = {0: (before, before), **dict(zip(counts, deletions, strict=True))}
    deleted, by_chance = points[top]
    return Faithfulness(
        words=top,
        comprehensiveness=before - deleted,
        sufficiency=before - alone[0],
        random_comprehensiveness=before - by_chance,
        random_sufficiency=before - alone[1],
        curve=[CurvePoint(count / length, *point) for count, point in points.items()],
        reading=_reading(length, top, before, deleted, by_chance),
    )


def _random_ranks(length: int) -> list[np.ndarray]:
    """Rotations of one shuffle, in which no word comes first more often than another by luck."""
    count = min(max(_RANDOM_TOKENS // length, _FEWEST_ORDERS), length)
    shuffled = np.random.default_rng(0).permutation(length)
    return [(shuffled + turn * length // count) % length for turn in range(count)]


def _holds_up(fall: float, random_fall: float) -> bool:
    """Whether deleting the top words clearly lowers the probability, and by more than chance."""
    return fall - max(random_fall, 0) > _CLEAR


def _reading(length: int, words: int, before: float, deleted: float, by_chance: float) -> str:
    if length == 1:
        return "One word is too short to test: there is no other to delete in its place."
    if _holds_up(before - deleted, before - by_chance):
        verdict = "The highlights hold up"
    elif before - deleted > _CLEAR or deleted - by_chance > _CLEAR:
        verdict = "No better than chance"
    else:
        verdict = "Little rests on the top words"
    top, chance = f"the top {words} words", "random ones"
    if words == 1:
        top, chance = "the top word", "a random one"
    return (
        f"{verdict}: deleting {top} takes the probability from {_percent(before)} to "
        f"{_percent(deleted)}, against {_percent(by_chance)} for {chance}."
    )


def _percent(share: float) -> str:
    return "over 99%" if share > 0.99 else "under 1%" if share < 0.01 else f"{share:.0%}"
