"""Chinese lessons: blends of the reviews' clauses, and negations."""

import random

import numpy as np
import regex
from scripts.teaching import LABELS, both_ways, intensified, labelled

import sentilab

ABOUT = """\
It was trained on four fifths of the ChnSentiCorp hotel reviews (collected by Tan Songbo). To these
were added blends of their clauses, model-labelled by an NB-SVM and three SA-KCNNs that learnt from
the same reviews, and negated adjectives made by rule. It has read about nothing but hotels.

Its word vectors were distilled from paraphrase-multilingual-MiniLM-L12-v2 (Apache-2.0).
"""
_CLAUSE = regex.compile(r"[^，。！？,.!?；;]+[，。！？,.!?；;]*")
_AFFIRMED, _NEGATED = (
    ("{}", "很{}", "非常{}"),
    ("不{}", "不太{}", "不是很{}", "一点也不{}", "并不{}"),
)


def lessons(reviews, validation):
    by_word = {"tokens": "words", "dimensions": 96, "word_dropout": 0.3}
    teachers = [sentilab.train("nbsvm", reviews, validation=validation)] + [
        sentilab.train("sakcnn", reviews, validation=validation, seed=seed, **by_word)
        for seed in range(3)
    ]

    def ask(texts):
        log_odds = [np.log(teacher.predict_proba(texts) + 1e-9) @ [-1, 1] for teacher in teachers]
        return 1 / (1 + np.exp(-np.mean(log_odds, axis=0)))

    texts = blends(reviews)
    taught, doubted = labelled(texts, ask(texts), sure=0.6)
    return taught + both_ways(doubted) + 5 * negated(reviews)


def blends(reviews, count=80_000):
    """Some of the clauses of one or two reviews."""
    draw, clauses = random.Random(0), [_CLAUSE.findall(text)[:30] for text in reviews.texts]

    def blend():
        kept, sources = draw.uniform(0.1, 0.9), draw.sample(clauses, draw.randint(1, 2))
        return "".join(clause for own in sources for clause in own if draw.random() < kept)

    return [
        text for text in dict.fromkeys(blend() for _ in range(count)) if regex.search(r"\w", text)
    ]


def negated(reviews):
    """Adjectives that mostly one class's reviews stress, with and without a negation."""
    pattern = r"(?V1)(?<!不|不是)(?:很|非常)([\p{Han}--[不]]\p{Han}?)(?!\p{Han})"
    rows = []
    for own, other in LABELS, LABELS[::-1]:
        ours, theirs = (
            reviews.select([label == y for label in reviews.labels]) for y in (own, other)
        )
        counts = intensified(ours, pattern), intensified(theirs, pattern)
        for word in counts[0]:
            if (
                counts[0][word] / len(ours) > 3 * (counts[1][word] + 0.5) / len(theirs)
                and counts[0][word] >= 4
            ):
                rows += [(form.format(word), own) for form in _AFFIRMED]
                rows += [(form.format(word), other) for form in _NEGATED]
    return rows
