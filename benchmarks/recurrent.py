"""Each recurrent baseline's accuracy on IMDb's test set, and its epoch beside its plain form's.

A plain form has the same sizes, made from torch's own layers and trained as plain.py trains. It
cuts reviews at 512 tokens, where ours read them whole.
"""

import sys

import numpy as np
import torch
from torch import nn
from torch.nn import functional

import sentilab
from benchmarks import common
from benchmarks.plain import BATCH, Plain, PlainSAKCNN, PlainTextCNN
from sentilab.plugin.registry import find_model


class PlainBiLSTM(nn.Module):
    def __init__(self, words, config, features=None, cell=nn.LSTM, layers=1):
        super().__init__()
        self.table = nn.Embedding(words, config.dimensions, 0)
        self.reader = cell(
            config.dimensions, config.units, layers, batch_first=True, bidirectional=True
        )
        self.output = nn.Sequential(
            nn.Dropout(config.dropout), nn.Linear(features or 2 * config.units, 2)
        )

    def forward(self, ids):
        return self.output(self.features(self.table(ids), ids[..., None] > 0))

    def features(self, x, real):
        _, (last, _) = self.reader(x)
        return torch.cat([last[0], last[1]], dim=1)


class PlainBiLSTMCNN(PlainBiLSTM):
    def __init__(self, words, config):
        super().__init__(words, config, config.filters + 2 * config.units)
        self.convolution = nn.Conv1d(config.dimensions, config.filters, config.width)

    def features(self, x, real):
        local = self.convolution(x.mT).relu().max(dim=2).values
        return torch.cat([local, super().features(x, real)], dim=1)


class PlainAttention(PlainBiLSTM):
    def __init__(self, words, config, cell=nn.LSTM):
        super().__init__(words, config, cell=cell)
        self.attention = nn.Sequential(
            nn.Linear(2 * config.units, config.attention_units),
            nn.Tanh(),
            nn.Linear(config.attention_units, 1, bias=False),
        )

    def features(self, x, real):
        states, _ = self.reader(x)
        weights = self.attention(states).masked_fill(~real, -1e9).softmax(dim=1)
        return (weights.mT @ states).flatten(1)


class PlainASC(PlainBiLSTM):
    def __init__(self, words, config):
        super().__init__(words, config, len(config.widths) * config.filters)
        self.views = nn.ModuleList(
            nn.Conv1d(2 * config.units, config.filters, width) for width in config.widths
        )

    def features(self, x, real):
        pooled = functional.max_pool1d(self.reader(x)[0].mT, 2, ceil_mode=True)
        return torch.cat([view(pooled).relu().max(dim=2).values for view in self.views], dim=1)


class PlainDBLSTM(PlainBiLSTM):
    def __init__(self, words, config):
        super().__init__(words, config, layers=config.layers)

    def features(self, x, real):
        return (self.reader(x)[0] * real).sum(dim=1) / real.sum(dim=1)


BASELINES = {
    "bilstm": PlainBiLSTM,
    "bilstm-cnn": PlainBiLSTMCNN,
    "bigru-attention": lambda words, config: PlainAttention(words, config, nn.GRU),
    "bilstm-attention": PlainAttention,
    "asc": PlainASC,
    "db-lstm": PlainDBLSTM,
}
# These two have their `paper` sizes built in.
PUBLISHED = {
    "textcnn": lambda words, config: PlainTextCNN(words),
    "sakcnn": lambda words, config: PlainSAKCNN(words),
}


def plain_epoch(model, preset, reviews):
    """The seconds of the second epoch, as the first has its kernels to prepare."""
    config = find_model(model).configure(preset)
    plain = Plain((BASELINES | PUBLISHED)[model], reviews.texts, config=config)
    batches = plain.batches(reviews.texts)
    targets = np.array([reviews.classes.index(label) for label in reviews.labels])
    return [common.timed(plain.epoch, batches, targets)[1] for _ in range(2)][-1]


def own_epoch(model, reviews):
    few = common.shuffled(reviews, BATCH)
    trained = sentilab.train(
        model, reviews, validation=few, epochs=2, batch_size=BATCH, device="cpu"
    )
    return trained.training.epochs[-1].seconds


def main():
    parser = common.parser(__doc__)
    parser.add_argument("--only", choices=["accuracy", "speed"])
    parser.add_argument("--rows", type=int, default=4000, help="reviews in a timed epoch")
    options = parser.parse_args()
    train = common.load(options.data, "imdb/train")
    print(common.machine(), end="\n\n")

    if options.only != "accuracy":
        reviews, rows = common.shuffled(train, options.rows), []
        for model in BASELINES:
            ours, plain = own_epoch(model, reviews), plain_epoch(model, "default", reviews)
            rows.append([model, f"{ours:.2f} s", f"{plain:.2f} s", f"{plain / ours:.1f}×"])
        header = ["Model", f"An epoch of {len(reviews):,} reviews", "Plain form", "Speed-up"]
        print(common.table(header, rows), end="\n\n", flush=True)

    if options.only != "speed":
        test, rows = common.load(options.data, "imdb/test"), []
        for model in BASELINES:
            trained = sentilab.train(model, train, device="cpu")
            validated, tested = trained.training.accuracy, sentilab.evaluate(trained, test).accuracy
            seconds = trained.training.seconds
            rows.append([model, f"{validated:.1%}", f"{tested:.1%}", f"{seconds:.0f} s"])
            print(*rows[-1], file=sys.stderr)
        print(common.table(["Model", "Validation", "IMDb test", "Training"], rows))


if __name__ == "__main__":
    main()
