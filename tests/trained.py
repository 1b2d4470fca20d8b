"""Small real models that many tests share, and one that can be worked out by hand."""

import csv
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch

import sentilab
from sentilab.metrics import Calibration
from sentilab.plugin import Batch, Network, WordVectors, offsets_of
from sentilab.text.words import WordTokenizer

both = pytest.mark.parametrize("architecture", ["textcnn", "sakcnn"])


@cache
def sample():
    return sentilab.read("sample")


def write_reviews(path, data):
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = zip(data.texts, data.labels, data.columns["topic"], strict=True)
        csv.writer(file).writerows([("text", "label", "topic"), *rows])


def quick(architecture, data=None, **settings):
    return sentilab.train(architecture, data or sample(), preset="debug", device="cpu", **settings)


@cache
def trained(architecture):
    return quick(architecture, epochs=6)


def long_review(words):
    return " ".join(" ".join(sample().texts).split()[:words])


def random_batch(lengths, seed, words=30):
    random = np.random.default_rng(seed)
    offsets = offsets_of(lengths)
    opens = random.random(offsets[-1]) < 0.15
    opens[offsets[:-1]] = True
    return Batch(random.integers(0, words, offsets[-1], np.int32), opens, offsets)


class Votes(Network):
    """A text's logits are the sum of its words' vectors."""

    def __init__(self, vectors):
        super().__init__()
        self.words = WordVectors(vectors, frozen=True)

    def embed(self, ids):
        return self.words(ids)

    def classify(self, vectors, batch):
        return batch.padded(vectors)[0].sum(dim=1)


def by_hand(votes, labels=("negative", "positive"), temperature=1.0, name="by-hand"):
    """A model from each word's logits or, for two classes, its log-odds for the second."""
    rows = [vote if isinstance(vote, tuple) else (0, vote) for vote in votes.values()]
    return replace(
        trained("textcnn"),
        network=Votes(torch.tensor([[0.0] * len(labels), *rows])).eval(),
        tokenizer=WordTokenizer.of(list(votes), "words", not "".join(votes).isascii()),
        labels=list(labels),
        calibration=Calibration(temperature, 0.6),
        name=name,
    )
