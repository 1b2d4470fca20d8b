"""Test accuracy of the default presets, as means of three seeds, and of the bundled models.

About 12 minutes on two cores. `--parts` runs fewer.
"""

import json

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

import sentilab
from benchmarks import common

MODELS = "textcnn", "sakcnn"
EXPORTS = "all-data.csv", "amazon_alexa.tsv", "earphone_sentiment.csv", "oracle.xlsx"


def uci(folder):
    """The Amazon and Yelp sentences. The IMDb ones come from IMDb's test reviews."""
    data = common.load(folder, "uci/sentences")
    return data.select([source != "imdb" for source in data.columns["source"]])


def contrast(folder, side):
    pairs = pd.read_parquet(common.path(folder, "contrast/imdb_contrast_test.parquet"))
    labels = pairs[f"{side}_label"].map({0: "negative", 1: "positive"})
    return sentilab.Dataset(pairs[f"{side}_text"], labels)


def without_contrast_rows(folder):
    """A mask of IMDb's training rows."""
    listed = json.loads(common.path(folder, "contrast/imdb_train_rows_to_exclude.json").read_text())
    return ~np.isin(np.arange(25_000), listed)


def bundled_tests(folder, language):
    if language == "zh":
        return {"Hotel reviews, held-out fifth": common.hotels(folder)[1]}
    return {
        "IMDb test": common.load(folder, "imdb/test"),
        "SST-2 test": common.load(folder, "sst2/test"),
        "UCI Amazon and Yelp, all 2,000": uci(folder),
        "Contrast pairs, originals": contrast(folder, "original"),
        "Contrast pairs, edited": contrast(folder, "edited"),
    }


def evaluations(train, test, seeds):
    return [
        [sentilab.evaluate(sentilab.train(model, train, seed=seed), test) for seed in range(seeds)]
        for model in MODELS
    ]


def spread(shares):
    return f"{np.mean(shares):.1%} ± {100 * np.std(shares):.1f}"


def standard(folder, seeds):
    tasks = {
        "IMDb": ("imdb/train", "imdb/test"),
        "SST-2, trained on phrases": ("sst2/train_phrases", "sst2/test"),
        "SST-5": ("sst5/train", "sst5/test"),
    }
    splits = {title: [common.load(folder, name) for name in pair] for title, pair in tasks.items()}
    splits["UCI, 1,400 rows, 600 held out"] = uci(folder).split(0.3, seed=0)
    splits["Hotel reviews, by character"] = common.hotels(folder)
    rows = []
    for title, (train, test) in splits.items():
        found = evaluations(train, test, seeds)
        peer = (
            common.tfidf(train.texts).fit(train.texts, train.labels).score(test.texts, test.labels)
        )
        rows.append([title, *(spread([e.accuracy for e in own]) for own in found), f"{peer:.1%}"])
        if title == "IMDb":
            errors = (f"{np.mean([e.calibration_error for e in own]):.3f}" for own in found)
            rows.append(["IMDb, calibration error", *errors, ""])
    return common.table(["Accuracy", *MODELS, "TF-IDF"], rows)


def exports(folder, seeds):
    rows = []
    for name in EXPORTS:
        train, test = sentilab.read(common.path(folder, f"wild/{name}")).split(0.2, seed=0)
        peers = (
            common.tfidf(train.texts, class_weight=weight)
            .fit(train.texts, train.labels)
            .predict(test.texts)
            for weight in (None, "balanced")
        )
        rows.append([
            f"`{name}`",
            *(spread([e.f1 for e in own]) for own in evaluations(train, test, seeds)),
            *(f"{f1_score(test.labels, said, average='macro'):.1%}" for said in peers),
        ])  # fmt: skip
    return common.table(["Macro-F1, held-out fifth", *MODELS, "TF-IDF", "TF-IDF, balanced"], rows)


def bundled(folder, _seeds):
    reviews = common.load(folder, "imdb/train").select(without_contrast_rows(folder))
    phrases, hotels = common.load(folder, "sst2/train_phrases"), common.hotels(folder)[0]
    taught = {
        "en": (reviews.texts + phrases.texts, reviews.labels + phrases.labels),
        "zh": (hotels.texts, hotels.labels),
    }
    rows = []
    for language, (texts, labels) in taught.items():
        models = [sentilab.load(f"{model}-{language}") for model in MODELS]
        peer = common.tfidf(texts).fit(texts, labels)
        for title, test in bundled_tests(folder, language).items():
            found = [sentilab.evaluate(model, test) for model in models]
            rows.append(
                [
                    title,
                    *(f"{e.accuracy:.1%}" for e in found),
                    f"{peer.score(test.texts, test.labels):.1%}",
                ]
            )
            if title == "IMDb test":
                rows.append(
                    [
                        "IMDb test, calibration error",
                        *(f"{e.calibration_error:.3f}" for e in found),
                        "",
                    ]
                )
    return common.table(["Bundled models", *MODELS, "TF-IDF"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (standard, exports, bundled)}
    options = common.parser(__doc__)
    options.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    options.add_argument("--seeds", type=int, default=3)
    chosen = options.parse_args()
    for name in chosen.parts:
        print(parts[name](chosen.data, chosen.seeds), end="\n\n", flush=True)
