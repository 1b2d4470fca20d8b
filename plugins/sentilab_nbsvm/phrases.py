"""NB-SVM's own account of an answer, which is exact: a logit is a sum over n-grams."""

import torch

from sentilab.plugin import Attribution, Subject
from sentilab_nbsvm.network import NBSVM


def weighed_ngrams(subject: Subject) -> Attribution:
    network = subject.network
    assert isinstance(network, NBSVM)
    scores, phrases = torch.zeros(len(subject.batch.tokens)), {}
    by_token = torch.from_numpy(network.strengths(subject.batch))
    for spans, columns in network.find(subject.batch):
        # An n-gram's vote is shared among its strongest occurrences, then among their tokens.
        _, which = columns.unique(return_inverse=True)
        strengths = by_token[spans[:, 0]]
        highest = torch.zeros(len(which)).scatter_reduce(0, which, strengths, "amax")
        kept = strengths == highest[which]
        spans, columns, which = spans[kept], columns[kept], which[kept]
        votes = subject.against_the_rest(network.weights[:, columns]) * highest[which]
        shares = votes / which.bincount()[which]
        n = spans.shape[1]
        scores.index_add_(0, spans.flatten(), shares.repeat_interleave(n) / n)
        for first, share in zip(spans[:, 0].tolist(), shares.tolist(), strict=True):
            phrases[first, first + n] = share
    return Attribution(scores.numpy(), phrases=phrases)
