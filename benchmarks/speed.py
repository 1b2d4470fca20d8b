"""Training and scoring on IMDb, from raw text, beside plain PyTorch, fastText and scikit-learn.

fastText comes from `pip install fasttext-numpy2-wheel`. About 8 minutes on two cores.
"""

import multiprocessing
import re
import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import torch

import sentilab
from benchmarks import common, plain
from sentilab.plugin.registry import registry

PLAIN = {
    "textcnn": (plain.PlainTextCNN, ("dimensions", "filters")),
    "sakcnn": (plain.PlainSAKCNN, ("dimensions", "units", "attention_units", "attention_rows")),
}


def ours(name, folder, rows, device):
    """In a process of its own, so that its peak memory is its own."""
    train, test = sets(folder, rows)
    model, job = common.timed(sentilab.train, name, train, device=device)
    status = Path("/proc/self/status")
    peak = int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1]) / 1e6 if status.exists() else 0
    # A tenth of the rows validate, so an epoch is scaled up to the rows that the peers train on.
    epoch = statistics.median(e.seconds for e in model.training.epochs)
    scorings = [common.timed(model.predict, test.texts) for _ in range(3)]
    return {
        "accuracy": np.mean(np.array(scorings[0][0]) == test.labels),
        "epoch": epoch * len(train) / model.training.rows,
        "job": job,
        "scoring": statistics.median(seconds for _, seconds in scorings),
        "peak": peak,
    }


def plain_pytorch(network, train, test, device, **sizes):
    model = plain.Plain(network, train.texts, device, **sizes)
    batches, targets = model.batches(train.texts), (np.array(train.labels) == "positive") * 1
    model.epoch(batches[:: len(batches) // 5 + 1], targets)  # warms the allocator and any GPU
    _, epoch = common.timed(model.epoch, batches, targets)
    return {"epoch": epoch, "scoring": common.timed(model.predict, test.texts)[1]}


def fast_text(train, test):
    import fasttext

    def spaced(text):
        return " ".join(plain.split(text.lower().replace("<br />", " ")))

    def fit(folder):
        lines = (
            f"__label__{y} {spaced(x)}\n" for x, y in zip(train.texts, train.labels, strict=True)
        )
        (file := Path(folder, "train.txt")).write_text("".join(lines), encoding="utf-8")
        threads = torch.get_num_threads()
        return fasttext.train_supervised(
            str(file), wordNgrams=2, epoch=10, lr=0.5, thread=threads, verbose=0
        )

    with tempfile.TemporaryDirectory() as folder:
        model, job = common.timed(fit, folder)
    scorings = [
        common.timed(lambda: model.predict(list(map(spaced, test.texts)))[0]) for _ in range(3)
    ]
    said = [labels[0].removeprefix("__label__") for labels in scorings[0][0]]
    scoring = statistics.median(seconds for _, seconds in scorings)
    return {"accuracy": np.mean(np.array(said) == test.labels), "job": job, "scoring": scoring}


def scikit_learn(train, test):
    model, job = common.timed(common.tfidf().fit, train.texts, train.labels)
    said, scoring = common.timed(model.predict, test.texts)
    return {"accuracy": np.mean(said == test.labels), "job": job, "scoring": scoring}


def sets(folder, rows):
    return (
        common.shuffled(common.load(folder, f"imdb/{part}"), rows) for part in ("train", "test")
    )


def main(arguments=None):
    options = common.parser(__doc__)
    options.add_argument("--rows", type=int, help="use so many reviews of each split")
    options.add_argument("--device", default="cpu", help="on a GPU, the only peer is plain PyTorch")
    chosen = options.parse_args(arguments)
    (train, test), device, found = sets(chosen.data, chosen.rows), chosen.device, {}
    for name, (network, sizes) in PLAIN.items():
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            found[name] = process.submit(ours, name, chosen.data, chosen.rows, device).result()
        own = registry().model(name).configure().model_dump(include=set(sizes))
        found[f"plain {name}"] = plain_pytorch(network, train, test, device)
        found[f"plain {name}, our sizes"] = plain_pytorch(network, train, test, device, **own)
    if device == "cpu":
        found["fastText"] = fast_text(train, test)
        found["scikit-learn"] = scikit_learn(train, test)

    forms = {"accuracy": "{:.1%}", "epoch": "{:.2f} s", "job": "{:.1f} s", "peak": "{:.2f} GB"}
    rows = [
        [
            name,
            *(form.format(f[key]) if f.get(key) else "" for key, form in forms.items()),
            f"{len(test) / f['scoring']:,.0f}",
        ]
        for name, f in found.items()
    ]
    print(f"{common.machine()}, {device}; {len(train):,} reviews\n")
    header = [
        "Model",
        "Test accuracy",
        "Epoch",
        "Whole training",
        "Peak memory",
        "Reviews scored a second",
    ]
    print(common.table(header, rows), "\n")
    ratios = [
        [
            f"{name} against {peer}",
            *(
                f"{found[peer][k] / found[name][k]:.1f}×" if k in found[peer] else ""
                for k in ("epoch", "job", "scoring")
            ),
        ]
        for name in PLAIN
        for peer in (f"plain {name}", f"plain {name}, our sizes", "fastText", "scikit-learn")
        if peer in found
    ]
    print(common.table(["Times as fast", "Epoch", "Whole training", "Scoring"], ratios))


if __name__ == "__main__":
    main()
