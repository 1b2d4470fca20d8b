"""Whether an explanation is true of the model: delete its top words, and score the text again."""

import math
from dataclasses import dataclass

import numpy as np

from sentilab.explain.passage import Passage

TOP_SHARE = 0.1
CURVE_SHARES = (0.05, TOP_SHARE, 0.2, 0.3, 0.5)
_RANDOM_ORDERS = 4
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


def measure(passage: Passage, scores: np.ndarray, target: int) -> Faithfulness:
    length = len(passage)
    random = np.random.default_rng(0)
    orders = [
        np.argsort(-scores, kind="stable"),
        *(random.permutation(length) for _ in range(_RANDOM_ORDERS)),
    ]
    ranks = np.argsort(orders, axis=1)  # [orders, tokens]
    counts = [math.ceil(round(share * length, 6)) for share in CURVE_SHARES]
    top = counts[CURVE_SHARES.index(TOP_SHARE)]
    kept = np.stack([*(ranks >= count for count in counts), ranks < top])  # [edits, orders, tokens]
    after = passage.probabilities(kept.reshape(-1, length))[:, target].reshape(len(kept), -1)
    *deletions, alone = zip(after[:, 0].tolist(), after[:, 1:].mean(axis=1).tolist(), strict=True)

    before = passage.answer.probabilities[passage.model.labels[target]]
    points = {0: (before, before), **dict(zip(counts, deletions, strict=True))}
    deleted, by_chance = points[top]
    return Faithfulness(
        words=top,
        comprehensiveness=before - deleted,
        sufficiency=before - alone[0],
        random_comprehensiveness=before - by_chance,
        random_sufficiency=before - alone[1],
        curve=[CurvePoint(count / length, *point) for count, point in points.items()],
        reading=_reading(top, before, deleted, by_chance),
    )


def _reading(words: int, before: float, deleted: float, by_chance: float) -> str:
    if by_chance - deleted > _CLEAR:
        verdict = "The highlights hold up"
    elif before - deleted > _CLEAR or deleted - by_chance > _CLEAR:
        verdict = "No better than chance"
    else:
        verdict = "Little rests on the top words"
    top = "the top word" if words == 1 else f"the top {words} words"
    return (
        f"{verdict}: deleting {top} takes the probability from {before:.0%} to {deleted:.0%}, "
        f"against {by_chance:.0%} for random ones."
    )
