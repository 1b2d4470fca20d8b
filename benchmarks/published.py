"""Rerun a published experiment with the `paper` presets, and write its tables and its plot.

Seconds are processor time on one thread, so other work on the machine barely moves them.
Finished trainings stay in the output folder, and a second run takes them from there.
"""

import os
import time
from pathlib import Path
from unittest.mock import patch

import torch

from benchmarks import common, recurrent
from sentilab import Dataset
from sentilab.comparison import Contender, compare

BASELINES = ["bilstm-cnn", "bigru-attention", "bilstm-attention", "asc", "db-lstm"]
ABLATIONS = [
    Contender("sakcnn", {"positions": False}, "no position embeddings"),
    Contender("sakcnn", {"dilation": 1}, "no dilation"),
    Contender("sakcnn", {"self_attention": False}, "no self-attention"),
]
IMDB_ROWS, PLAIN_ROWS = 10_000, 1_000


def textcnn(folder):
    """TextCNN and a BiLSTM on IMDb's official split. A tenth of its training half validates."""
    train, test = (common.load(folder, f"imdb/{split}") for split in ("train", "test"))
    yield "imdb", ["textcnn", "bilstm"], train, {"test": test, "validation_share": 0.1}


def sakcnn(folder):
    """SA-KCNN and its five baselines, 80:20: on SST-2's sentences, and on some of IMDb."""
    models = ["sakcnn", *BASELINES]
    yield "sst2", models, sst2_sentences(folder), {"seeds": 3}
    yield "imdb", models, common.shuffled(common.load(folder, "imdb/train"), IMDB_ROWS), {}


def ablations(folder):
    """SA-KCNN on the same sentences, with one of its parts switched off at a time."""
    yield "sst2", ["sakcnn", *ABLATIONS], sst2_sentences(folder), {"seeds": 3}


def sst2_sentences(folder):
    """All 9,613. The Hub's SST-2 has phrases instead, so these are SST-5's that take a side."""
    splits = [common.load(folder, f"sst5/{split}") for split in ("train", "validation", "test")]
    rows = [
        (text, label.removeprefix("very "))
        for split in splits
        for text, label in zip(split.texts, split.labels, strict=True)
        if label != "neutral"
    ]
    return Dataset(*zip(*rows, strict=True), name="sst2")


def plain_epochs(folder, models):
    """Here each model has a tuned path of its own. This is how they rank with none."""
    reviews = common.shuffled(common.load(folder, "imdb/train"), PLAIN_ROWS)
    rows = [[model, f"{recurrent.plain_epoch(model, 'paper', reviews):.1f} s"] for model in models]
    title = f"From torch's own layers, on {PLAIN_ROWS:,} reviews"
    return {title: (["Model", "An epoch"], rows)}


def show(step):
    if epoch := step.event.epoch:
        print(
            f"{step.name}, seed {step.seed}, epoch {epoch.number}: "
            f"{epoch.accuracy:.1%}, {epoch.seconds:.1f} s",
            flush=True,
        )


def main():
    experiments = {experiment.__name__: experiment for experiment in (textcnn, sakcnn, ablations)}
    parser = common.parser(__doc__)
    parser.add_argument("experiment", choices=experiments)
    parser.add_argument("--output", type=Path, required=True, help="a folder for the results")
    options = parser.parse_args()
    glove = options.data and common.path(options.data, "glove/glove.6B.100d.subset.txt.gz")

    for name, models, data, terms in experiments[options.experiment](options.data):
        with patch("time.perf_counter", time.process_time):
            results = compare(
                models, data, preset="paper", vectors=str(glove or "glove"), device="cpu",
                keep_in=options.output / "trials", progress=show, **terms,
            )  # fmt: skip
            tables = results.tables()
            if name == "imdb":
                tables |= plain_epochs(options.data, models)
        written = (f"{title}:\n\n{common.table(*table)}" for title, table in tables.items())
        worse = f"Measurably worse than the best: {', '.join(results.verdict.worse) or 'none'}."
        report = "\n\n".join([*written, results.verdict.reading, worse, common.machine()])
        stem = options.output / f"{options.experiment}-{name}"
        stem.with_suffix(".md").write_text(report + "\n", encoding="utf-8")
        results.plot(stem.with_suffix(".png"))
        print(report, flush=True)


if __name__ == "__main__":
    os.environ["CPU_CORES"] = "1"
    torch.set_num_threads(1)
    main()
