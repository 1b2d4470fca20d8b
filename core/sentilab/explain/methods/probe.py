"""One text as Captum wants it: a function of a tensor whose axis 0 holds altered copies."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from sentilab.errors import check_cancelled
from sentilab.nn.batch import Batch
from sentilab.nn.inference import logits_of, token_cost
from sentilab.plugin import Subject
from sentilab.text.tokenizer import UNKNOWN

_GRADIENT_TOKENS = 8_000
_MASKED_TOKENS = 250_000


class Probe:
    """Its output is the class's log-odds, which rise exactly when its probability does.

    Captum repeats tensor arguments along axis 0, so it is never shown flat vectors or a layout.
    """

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.length = len(subject.batch.tokens)
        with torch.no_grad():
            self.vectors = subject.network.embed(subject.batch.ids)[None]  # [1, tokens, dimensions]
        self.cost = self.length * token_cost(subject.network)  # of reading the text once
        # How many copies fit in one call, with gradients and without.
        self.copies_of_vectors = max(_GRADIENT_TOKENS // self.cost, 1)
        self.copies_of_masks = max(_MASKED_TOKENS // self.cost, 1)

    def from_vectors(self, vectors: Tensor) -> Tensor:
        """[copies, tokens, dimensions] -> [copies]."""
        check_cancelled()
        logits = self.subject.network.classify(vectors.flatten(0, 1), self._copies(len(vectors)))
        return self._log_odds(logits)

    def from_masks(self, masks: Tensor) -> Tensor:
        """[copies, tokens], 0 where a word is hidden by a zero vector -> [copies]."""
        batch = self._copies(len(masks))
        tokens = np.where(masks.numpy().ravel() > 0, batch.tokens, UNKNOWN)
        logits = logits_of(self.subject.network, replace(batch, tokens=tokens))
        return self._log_odds(torch.from_numpy(logits))

    def groups(self, passes: int, budget: int) -> Tensor:
        """[1, tokens]: each token's group, for a method that scores `passes` copies a group.

        A group is one token, or a run of neighbours where that would read over `budget` tokens.
        """
        count = min(max(budget // (passes * self.cost), 8), self.length)
        return (torch.arange(self.length) * count // self.length)[None]

    def _log_odds(self, logits: Tensor) -> Tensor:
        is_rival = torch.arange(logits.shape[1]) != self.subject.target
        return logits[:, self.subject.target] - logits[:, is_rival].logsumexp(dim=1)

    def _copies(self, count: int) -> Batch:
        return self.subject.batch.select(np.zeros(count, int))


def shared_out(by_group: Tensor, groups: Tensor) -> np.ndarray:
    """[tokens], from scores [1, tokens] in which each token carries its whole group's."""
    return (by_group[0] / groups[0].bincount()[groups[0]]).numpy()
