"""What comes before the loop: tokens, vectors, automatic settings and the untrained network."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from sentilab.classifier import Classifier, as_texts
from sentilab.data import Dataset
from sentilab.errors import SentilabError
from sentilab.nn.batch import Batch
from sentilab.nn.config import Config
from sentilab.nn.network import Network
from sentilab.specs import Examples, ModelSpec
from sentilab.text.tokenizer import choose_unit
from sentilab.text.vocabulary import Vocabulary
from sentilab.vectors import choose_start


@dataclass(frozen=True)
class Prepared:
    config: Config  # with nothing left automatic
    vocabulary: Vocabulary
    network: Network
    train: Examples
    validation: Examples
    notes: list[str]


def prepare(
    spec: ModelSpec,
    config: Config,
    train: Dataset,
    validation: Dataset,
    seed: int,
    init: Classifier | None,
) -> Prepared:
    """Draws on torch's seed."""
    unit = choose_unit(train.texts) if config.tokens == "auto" else config.tokens
    seen, whole = Vocabulary.gather(as_texts(train.texts), unit)
    if not len(whole.tokens):
        raise SentilabError("The texts hold no words to learn from.")
    start = choose_start(seen, whole, config, seed, init.vocabulary if init else None)
    vocabulary, notes = start.vocabulary, [] if "vectors" in spec.ignores else [start.note]
    if unit == "characters":
        notes.append("Texts are read character by character.")
    if config.max_tokens and (cut := np.count_nonzero(whole.lengths > config.max_tokens)):
        notes.append(f"{cut:,} training texts are cut short, at {config.max_tokens} tokens.")

    def examples(batch: Batch, labels: list[str]) -> Examples:
        index = {label: number for number, label in enumerate(train.classes)}
        targets = np.array([index[label] for label in labels])
        worded = np.flatnonzero(batch.lengths)
        if not len(worded):
            raise SentilabError("The validation texts hold no words.")
        if len(worded) < len(batch):
            notes.append(f"{len(batch) - len(worded):,} texts hold no words and are left out.")
            batch, targets = batch.select(worded), targets[worded]
        return Examples(vocabulary.cut(batch), targets)

    settled = {"tokens": unit, "vectors": start.source, "dimensions": start.vectors.shape[1]}
    config = config.model_copy(update=settled | _schedule(config, len(train)))
    network = spec.build(config, start.vectors, len(train.classes))
    if init:
        wider = spec.build(config, start.vectors, len(train.classes) + 1)
        _inherit(network, wider, train.classes, init)
    return Prepared(
        config,
        vocabulary,
        network,
        examples(vocabulary.translate(whole, seen), train.labels),
        examples(vocabulary.encode(as_texts(validation.texts)), validation.labels),
        notes,
    )


def _schedule(config: Config, rows: int) -> dict[str, Any]:
    """Few rows need many small steps; many rows are learnt in a few passes of large ones."""
    epochs = min(max(round(4 * (25_000 / rows) ** 0.25), 2), 20)
    batch_size = min(max(2 ** round(math.log2(math.sqrt(rows) / 3)), 16), 256)
    return {"epochs": config.epochs or epochs, "batch_size": config.batch_size or batch_size}


@torch.no_grad()
def _inherit(network: Network, wider: Network, labels: list[str], init: Classifier) -> None:
    """Copy a checkpoint's weights, leaving the rows of new words and new labels as they start.

    `wider` has one class more, which shows the weights that have a row for each class.
    """
    kept = init.label_columns(labels)
    for name, filled in init.network.named_buffers():
        for fresh in (dict(own.named_buffers()).get(name) for own in (network, wider)):
            if fresh is not None and not fresh.numel():  # training sizes it, so take the old size
                sizes = zip(fresh.shape, filled.shape, strict=True)
                fresh.resize_([own or old for own, old in sizes]).zero_()
    old, probe = init.network.state_dict(), wider.state_dict()
    for name, weight in network.state_dict().items():
        per_class = weight.shape != probe[name].shape
        per_word = weight.dim() > 0 and len(old.get(name, ())) == len(init.vocabulary)
        same_rows = per_class or per_word
        if name not in old or old[name].shape[same_rows:] != weight.shape[same_rows:]:
            raise SentilabError(
                f"These settings change the size of {name}, so training cannot continue "
                f"from the checkpoint. Leave its architecture's settings as they are."
            )
        if per_class:
            for row, column in kept.items():
                weight[row] = old[name][column]
        else:
            (weight[: len(old[name])] if per_word else weight).copy_(old[name])
