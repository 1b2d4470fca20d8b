"""Ranks the methods of explanation: by faithfulness, by agreement with people, and by time."""

import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from captum.attr import LayerIntegratedGradients
from sklearn.metrics import average_precision_score

import sentilab
from benchmarks import common, plain
from sentilab.explain import DEFAULT_METHOD

PLAIN = {"textcnn": plain.PlainTextCNN, "sakcnn": plain.PlainSAKCNN}
TIMED_WORDS, TIMED_REVIEWS = 300, 7
load = cache(partial(sentilab.load, device="cpu"))


def faithfulness(options):
    """Mean falls in the answer's probability, for the top tenth of the words."""
    texts = common.shuffled(common.load(options.data, "imdb/test"), options.reviews).texts
    header = ["Comprehensiveness", "Random", "Times random", "Sufficiency", "Random"]
    for name in options.models:
        rows = []
        for method, (top, chance, alone, chance_alone) in by_method(falls, name, texts):
            times = f"{top / chance:.0f}" if chance > 0 else "no fall at random"
            rows.append([method, *decimals(top, chance), times, *decimals(alone, chance_alone)])
        show(f"{Path(name).name} on {len(texts)} IMDb test reviews", ["Method", *header], rows)


def falls(name, method, text):
    found = load(name).explain(text, method).faithfulness
    deleted = found.comprehensiveness, found.random_comprehensiveness
    return *deleted, found.sufficiency, found.random_sufficiency


def rationales(options):
    """How well the scores for a review's true class rank the tokens that people marked.

    These reviews are in neither split of IMDb, so they also serve to choose the default method.
    """
    frame = pd.read_parquet(common.path(options.data, "rationales/zaidan.parquet"))
    frame = frame[frame.spans.map(len) > 0].sample(options.rationales, random_state=0)
    reviews = frame[["text", "label", "spans"]].to_numpy().tolist()
    header = ["Method", "Average precision", "Top tenth marked", "Random", "Comprehensiveness"]
    for name in options.models:
        rows = [[method, *decimals(*row)] for method, row in by_method(agreement, name, reviews)]
        show(f"{Path(name).name} on {len(reviews)} reviews with human rationales", header, rows)


def agreement(name, method, review):
    text, label, spans = review
    model = load(name)
    why = model.explain(text, method, label=model.labels[label])
    marked = np.array([any(a < t.end and t.start < b for a, b in spans) for t in why.tokens])
    scores = np.array([token.score for token in why.tokens])
    top = marked[np.argsort(-scores)[: why.faithfulness.words]]
    ranking = average_precision_score(marked, scores)
    return ranking, top.mean(), marked.mean(), why.faithfulness.comprehensiveness


def by_method(measure, name, reviews):
    """Each method with the means of its figures, the best first. Every core takes some reviews."""
    with ProcessPoolExecutor(
        torch.get_num_threads(), get_context("spawn"), torch.set_num_threads, (1,)
    ) as pool:
        figures = {m: pool.map(partial(measure, name, m), reviews) for m in load(name).methods}
        means = {method: np.mean(list(rows), axis=0) for method, rows in figures.items()}
    return sorted(means.items(), key=lambda pair: -pair[1][0])


def speed(options):
    """Seconds for a 300-word review, faithfulness figures included."""
    reviews = common.load(options.data, "imdb/test").texts
    texts = [text for text in reviews if len(text.split()) == TIMED_WORDS][:TIMED_REVIEWS]
    for name in options.models:
        model = load(name)
        peer = plain.Plain(PLAIN[model.architecture], reviews[::10])
        jobs = {"two plain `LayerIntegratedGradients` calls": partial(two_plain_calls, peer)}
        for method in model.methods:
            title = f"{method} (default)" if method == DEFAULT_METHOD else method
            jobs[title] = partial(model.explain, method=method)
        jobs["flip"] = model.flip
        rows = []
        for title, job in jobs.items():
            job(texts[0])  # imports and compiled kernels load once
            seconds = [common.timed(job, text)[1] for text in texts]
            rows.append([title, *decimals(np.median(seconds), max(seconds))])
        title = f"{Path(name).name}: seconds for a {TIMED_WORDS}-word review"
        show(title, ["", "Median", "Slowest"], rows)


def two_plain_calls(peer, text):
    ((_, ids),) = peer.batches([text])
    with warnings.catch_warnings(action="ignore"):  # Captum warns of any list of layers
        method = LayerIntegratedGradients(peer.network.eval(), list(peer.network.tables))
    for _ in range(2):
        # From the unknown word: a text of padding alone would leave attention nothing to weigh.
        method.attribute(ids, torch.ones_like(ids), target=1)


def decimals(*numbers):
    return [f"{number:.3f}" for number in numbers]


def show(title, header, rows):
    print(f"\n**{title}**\n\n{common.table(header, rows)}", flush=True)


def main():
    parts = {part.__name__: part for part in (faithfulness, rationales, speed)}
    parser = common.parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--models", nargs="+", default=["textcnn-en", "sakcnn-en"])
    parser.add_argument("--reviews", type=int, default=200, help="how many from IMDb's test split")
    parser.add_argument("--rationales", type=int, default=40, help="how many with rationales")
    options = parser.parse_args()
    print(common.machine())
    for part in options.parts:
        parts[part](options)


if __name__ == "__main__":
    main()
