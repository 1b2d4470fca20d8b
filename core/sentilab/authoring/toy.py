"""A task that any sound model learns in a moment: one word in each text gives its label."""

import random

from sentilab.data import Dataset

_CUES = {
    "negative": ["awful", "terrible", "bad"],
    "positive": ["great", "wonderful", "good"],
    "neutral": ["average", "ordinary", "okay"],
}
_FILLER = "the a this film food room was and it we saw had with very of to , .".split()  # noqa: SIM905


def toy_task(classes: int, rows: int, seed: int = 0) -> Dataset:
    draw, labels = random.Random(seed), [list(_CUES)[row % classes] for row in range(rows)]
    texts = []
    for label in labels:
        words = draw.choices(_FILLER, k=draw.randint(6, 11))
        words.insert(draw.randint(0, len(words)), draw.choice(_CUES[label]))
        texts.append(" ".join(words))
    return Dataset(texts, labels, name="toy")
