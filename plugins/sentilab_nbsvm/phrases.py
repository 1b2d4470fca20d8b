"""NB-SVM's own account of an answer, which is exact: a logit is a sum over n-grams."""

import torch

from sentilab.plugin import Attribution, Subject
from sentilab_nbsvm.network import NBSVM


def weighed_ngrams(subject: Subject) -> Attribution:
    network = subject.network
    assert isinstance(network, NBSVM)
    scores, phrases = torch.zeros(len(subject.batch.tokens)), {}
    for places, columns in network.find(subject.batch):
        # An n-gram's weight is shared among its occurrences, and each share among its tokens.
        _, which, occurrences = columns.unique(return_inverse=True, return_counts=True)
        shares = subject.against_the_rest(network.weights[:, columns]) / occurrences[which]
        n = places.shape[1]
        scores.index_add_(0, places.flatten(), shares.repeat_interleave(n) / n)
        for first, share in zip(places[:, 0].tolist(), shares.tolist(), strict=True):
            phrases[first, first + n] = share
    return Attribution(scores.numpy(), phrases=phrases)
