"""What it costs to drop the words that fewer than five texts share, in place of hashing them."""

from unittest.mock import patch

import numpy as np

import sentilab
from benchmarks import common
from sentilab.training import vocabulary


def sets(folder):
    """Each one's training rows and validation rows."""
    tweets = [common.load(folder, f"multilingual/{split}") for split in ("train", "validation")]
    french = [part.select(np.array(part.columns["language"]) == "french") for part in tweets]
    films = [common.load(folder, f"sst5/{split}") for split in ("train", "validation")]
    merged = {"very negative": "negative", "very positive": "positive", "neutral": ""}
    return {
        "French tweets": french,
        "English film sentences": [part.relabel(merged) for part in films],
        "Chinese hotel reviews": common.hotels(folder)[0].split(0.2),
    }


def f1(architecture, rows, validation, seed, worth_hashing):
    with patch.object(vocabulary, "_WORTH_HASHING", worth_hashing):
        model = sentilab.train(architecture, common.shuffled(rows, 500, seed), seed=seed)
    return sentilab.evaluate(model, validation).f1


def main():
    lines = []
    for name, (rows, validation) in sets(common.parser(__doc__).parse_args().data).items():
        for architecture in "sakcnn", "nbsvm":
            figures = [
                np.mean([f1(architecture, rows, validation, seed, share) for seed in range(3)])
                for share in (0, 1, vocabulary._WORTH_HASHING)
            ]
            lines.append([name, architecture, *(f"{figure:.1%}" for figure in figures)])
    print(common.table(["Macro-F1", "Model", "Hashed", "Dropped", "Default"], lines))


if __name__ == "__main__":
    main()
