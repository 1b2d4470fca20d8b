"""What the bundled models' extra lessons share.

Whole reviews teach little about single sentences, which are what people type. So a teacher labels
pieces of the training reviews. A row that stands twice, once with each label, teaches doubt.
"""

from collections import Counter

import regex

LABELS = "negative", "positive"


def labelled(texts, positive, sure):
    """(text, label) where the teacher is sure, and the other texts."""
    rows = list(zip(texts, positive.tolist(), strict=True))
    taught = [(text, LABELS[p > 0.5]) for text, p in rows if max(p, 1 - p) >= sure]
    return taught, [text for text, p in rows if max(p, 1 - p) < sure]


def both_ways(texts):
    return [(text, label) for text in texts for label in LABELS]


def intensified(reviews, pattern):
    """How often words follow one like "very". They are adjectives for the most part."""
    return Counter(word for text in reviews.texts for word in regex.findall(pattern, text))
