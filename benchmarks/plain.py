"""The two models as one would write them from torch's own layers, to measure ours against.

fp32, length-sorted batches of 64, texts cut at 512 tokens, Adam. SA-KCNN reads a review as one
sequence.
"""

import re
from collections import Counter

import numpy as np
import torch
from torch import nn

LONGEST, BATCH = 512, 64
split = re.compile(r"\w+|[^\w\s]").findall


class PlainTextCNN(nn.Module):
    def __init__(self, words, dimensions=100, filters=100):
        super().__init__()
        self.tables = nn.ModuleList(nn.Embedding(words, dimensions, 0) for _ in range(2))
        self.tables[0].requires_grad_(False)
        self.convolutions = nn.ModuleList(
            nn.ModuleList(nn.Conv1d(dimensions, filters, width) for width in (3, 4, 5))
            for _ in self.tables
        )
        self.output = nn.Sequential(nn.Dropout(0.5), nn.Linear(6 * filters, 2))

    def forward(self, ids):
        maxima = []
        for table, convolutions in zip(self.tables, self.convolutions, strict=True):
            x = table(ids).transpose(1, 2)  # [texts, dimensions, tokens]
            maxima += [convolution(x).relu().max(dim=2).values for convolution in convolutions]
        return self.output(torch.cat(maxima, dim=1))


class PlainSAKCNN(nn.Module):
    def __init__(self, words, dimensions=100, units=64, attention_units=64, attention_rows=4):
        super().__init__()
        self.tables = nn.ModuleList([nn.Embedding(words, dimensions, 0)])
        self.positions = nn.Embedding(LONGEST, dimensions)
        self.convolutions = nn.Sequential(
            nn.Conv1d(dimensions, dimensions, 3, padding=1),
            nn.ReLU(),
            nn.Conv1d(dimensions, dimensions, 3, padding=2, dilation=2),
            nn.ReLU(),
        )
        self.gru = nn.GRU(dimensions, units, batch_first=True, bidirectional=True)
        self.attention = nn.Sequential(
            nn.Linear(2 * units, attention_units),
            nn.Tanh(),
            nn.Linear(attention_units, attention_rows),
        )
        self.output = nn.Linear(attention_rows * 2 * units, 2)

    def forward(self, ids):
        x = self.tables[0](ids) + self.positions.weight[: ids.shape[1]]
        states, _ = self.gru(self.convolutions(x.transpose(1, 2)).transpose(1, 2))
        weights = self.attention(states).masked_fill(ids[..., None] == 0, -1e9).softmax(dim=1)
        return self.output((weights.transpose(1, 2) @ states).flatten(1))


class Plain:
    """A plain network with its vocabulary of words seen at least three times."""

    def __init__(self, network, texts, device="cpu", **sizes):
        counts = Counter(word for text in texts for word in self.words(text))
        known = (word for word, count in counts.items() if count >= 3)
        self.ids = {word: number for number, word in enumerate(known, start=2)}
        self.device = device
        self.network = network(len(self.ids) + 2, **sizes).to(device)
        self.optimizer = torch.optim.Adam(self.network.parameters(), 1e-3)

    @staticmethod
    def words(text):
        return split(text.lower().replace("<br />", " "))[:LONGEST]

    def batches(self, texts):
        """Each batch's row numbers and padded ids."""
        rows = [[self.ids.get(word, 1) for word in self.words(text)] for text in texts]
        order = np.argsort([len(row) for row in rows])
        batches = []
        for chosen in np.split(order, range(BATCH, len(order), BATCH)):
            ids = np.zeros((len(chosen), max(len(rows[chosen[-1]]), 5)), np.int64)
            for padded, row in zip(ids, chosen, strict=True):
                padded[: len(rows[row])] = rows[row]
            batches.append((chosen, torch.from_numpy(ids)))
        return batches

    def epoch(self, batches, targets):
        self.network.train()
        for index in np.random.default_rng(0).permutation(len(batches)):
            rows, ids = batches[index]
            truth = torch.from_numpy(targets[rows]).to(self.device)
            loss = nn.functional.cross_entropy(self.network(ids.to(self.device)), truth)
            self.optimizer.zero_grad()
            loss.backward()
            self.optimizer.step()
        return loss.item()

    @torch.no_grad()
    def predict(self, texts):
        self.network.eval()
        predicted = np.zeros(len(texts), int)
        for rows, ids in self.batches(texts):
            predicted[rows] = self.network(ids.to(self.device)).argmax(dim=1).cpu()
        return predicted
