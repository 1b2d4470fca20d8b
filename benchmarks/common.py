"""What the benchmarks and scripts share: their data, their options and their tables.

Run each from the repository's root, as `python -m benchmarks.speed --data FOLDER`.
docs/benchmarks.md lists what the folder holds.
"""

import argparse
import platform
import re
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

import sentilab

GRADES = ("very negative", "negative", "neutral", "positive", "very positive")
_ON_HUB = {
    "imdb/train": "imdb:train",
    "imdb/test": "imdb:test",
    "sst2/train_phrases": "sst2:train",
    "sst2/validation": "sst2:validation",
    "sst5/train": "sst5:train",
    "sst5/validation": "sst5:validation",
    "sst5/test": "sst5:test",
}


def parser(description):
    options = argparse.ArgumentParser(description=description)
    options.add_argument(
        "--data", type=Path, help="a folder of data sets; without it, those on the Hub are used"
    )
    return options


def path(folder, name):
    """A file that only the folder can supply."""
    if folder is None or not (folder / name).exists():
        raise SystemExit(f"This needs {name} in the folder that --data names.")
    return folder / name


def load(folder, name):
    """A set such as `imdb/test`, with words for labels."""
    if folder is None and name in _ON_HUB:
        return sentilab.read(_ON_HUB[name])
    frame = pd.read_parquet(path(folder, f"{name}.parquet"))
    words = GRADES if name.startswith("sst5") else ("negative", "positive")
    labels = [words[label] if isinstance(label, int) else label for label in frame.label.tolist()]
    others = frame.drop(columns=["text", "label"])
    return sentilab.Dataset(frame.text, labels, name=name.replace("/", "-"), columns=dict(others))


def hotels(folder):
    """The Chinese hotel reviews: four fifths to train on, and a fifth held out."""
    read = sentilab.read(path(folder, "zh/ChnSentiCorp_htl_all.csv"))
    labels = [("negative", "positive")[int(label)] for label in read.labels]
    return sentilab.Dataset(read.texts, labels, name="ChnSentiCorp-hotels").split(0.2, seed=0)


def tfidf(texts=(), **options):
    """The usual peer: logistic regression on 1- and 2-grams of words or Chinese characters."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    from sentilab.text.rules import choose_unit

    analyzer = "char" if choose_unit(texts) == "characters" else "word"
    features = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True, analyzer=analyzer)
    return make_pipeline(features, LogisticRegression(C=10, max_iter=1000, **options))


def shuffled(data, rows=None, seed=0):
    return data.select(np.random.default_rng(seed).permutation(len(data))[:rows])


def timed(work, *arguments, **keywords):
    """The result, and the seconds that it took."""
    started = time.perf_counter()
    return work(*arguments, **keywords), time.perf_counter() - started


def machine():
    import torch

    name = platform.processor() or platform.machine()
    with suppress(OSError, TypeError):
        name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[1]
    capability = torch.backends.cpu.get_cpu_capability()
    return f"{name}, {capability}, {torch.get_num_threads()} threads, torch {torch.__version__}"


def table(header, rows):
    """Markdown, with every column but the first aligned right."""
    rule = ["---", *["--:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, rule, *rows))
