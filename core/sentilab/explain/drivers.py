"""The phrases that drive each class over a whole data set, which is where shortcuts show."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from sentilab.errors import check_cancelled
from sentilab.model import Classifier, as_texts
from sentilab.nn.batch import Batch, offsets_of
from sentilab.nn.inference import token_cost
from sentilab.nn.network import Network
from sentilab.plugin.explainers import against_the_rest
from sentilab.text.tokenizer import UNKNOWN

_MOST_TOKENS = 800_000  # counted once for each class; a larger set is sampled
_PIECE = 4_000  # tokens whose gradients still fit the processor's cache
_LONGEST = 3
_PATH = (0.25, 0.75)  # where integrated gradients is sampled: sums over many texts need few steps
_PRIOR_TEXTS = 5  # a phrase starts as if it had done nothing in so many texts


@dataclass(frozen=True)
class Driver:
    phrase: str  # as typed in one of the texts
    effect: float  # what it adds to the class's log-odds, on average
    texts: int  # in how many it occurs


def driving_phrases(
    model: Classifier, texts: Sequence[str], count: int = 15
) -> dict[str, list[Driver]]:
    """For each class, the phrases of up to three tokens that most push texts towards it."""
    texts = as_texts(texts)
    whole = model.tokenizer.cut(model.tokenizer.encode(texts))
    rows = np.random.default_rng(0).permutation(np.flatnonzero(whole.lengths))
    cost = token_cost(model.network)
    rows = rows[offsets_of(whole.lengths[rows])[:-1] < _MOST_TOKENS / len(model.labels) / cost]
    if not len(rows):
        return {label: [] for label in model.labels}
    batch = whole.select(rows)
    pieces = batch.pieces(max(_PIECE // cost, 500))
    scores = np.concatenate([_attribute(model.network, piece) for piece in pieces])
    scores /= model.calibration.temperature
    phrases = [_tally(model, batch, scores, size) for size in range(1, _LONGEST + 1)]
    starts, sizes, effects, counts = (np.concatenate(part) for part in zip(*phrases, strict=True))

    def typed(phrase: int) -> str:
        """As it stands in one of the texts, or "" if it is only a part of a word there."""
        owner = batch.owners[starts[phrase]]
        text, first = texts[rows[owner]], starts[phrase] - batch.text_offsets[owner]
        spans = model.tokenizer.spans(text)
        own, others = spans[first : first + sizes[phrase]], spans
        del others[first : first + sizes[phrase]]
        return text[own[0][0] : own[-1][1]] if set(own).isdisjoint(others) else ""

    # Divided by the root of its length, so that a strong word ranks above phrases that hold it.
    strength = effects * (counts / (counts + _PRIOR_TEXTS) / np.sqrt(sizes))[:, None]
    drivers: dict[str, list[Driver]] = {}
    for column, label in enumerate(model.labels):
        drivers[label], used = [], set[int]()
        for phrase in np.argsort(-strength[:, column]):
            if len(drivers[label]) == count or strength[phrase, column] <= 0:
                break
            words = set(batch.tokens[starts[phrase] : starts[phrase] + sizes[phrase]].tolist())
            if not words & used and (shown := typed(phrase)):
                used |= words
                drivers[label].append(
                    Driver(shown, float(effects[phrase, column]), int(counts[phrase]))
                )
    return drivers


@torch.inference_mode(False)
def _attribute(network: Network, batch: Batch) -> np.ndarray:
    """[tokens, classes]. Texts do not affect each other, so one backward pass serves them all."""
    check_cancelled()
    vectors = network.embed(batch.ids).detach()
    parts = []
    for point in _PATH:
        scaled = (vectors * point).requires_grad_()
        totals = against_the_rest(network.classify(scaled, batch).sum(dim=0))[1:]
        gradients = (torch.autograd.grad(total, scaled, retain_graph=True)[0] for total in totals)
        parts.append(torch.stack([(gradient * vectors).sum(dim=1) for gradient in gradients]))
    scores = torch.stack(parts).mean(dim=0)
    # The classes' scores cancel out, so the first needs no pass of its own.
    return torch.cat([-scores.sum(dim=0, keepdim=True), scores]).T.numpy()


def _tally(
    model: Classifier, batch: Batch, scores: np.ndarray, size: int
) -> tuple[np.ndarray, ...]:
    """Each repeated phrase of this size: its first offset, size, mean effects and text count."""
    spans = np.arange(max(len(batch.tokens) - size + 1, 0))[:, None] + np.arange(size)
    unfit = model.tokenizer.is_punctuation[batch.tokens] | (batch.tokens == UNKNOWN)
    spans = spans[~unfit[spans].any(axis=1) & ~batch.opens_sentence[spans[:, 1:]].any(axis=1)]
    keys = np.ravel_multi_index(tuple(batch.tokens[spans].T), [len(model.tokenizer)] * size)
    _, first, phrase, occurrences = np.unique(keys, True, True, True)
    totals = np.zeros((len(first), scores.shape[1]))
    np.add.at(totals, phrase, scores[spans].sum(axis=1))
    pairs = np.unique(phrase * len(batch) + batch.owners[spans[:, 0]])
    counts = np.bincount(pairs // len(batch), minlength=len(first))
    columns = spans[first, 0], np.full(len(first), size), totals / occurrences[:, None], counts
    return tuple(column[counts > 1] for column in columns)
