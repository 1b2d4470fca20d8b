"""What comes before the loop: tokens, vectors, automatic settings and the untrained network."""

import copy
import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import torch

from sentilab.errors import SentilabError, notify
from sentilab.model import Classifier, load
from sentilab.model.default import MANY_LANGUAGES
from sentilab.paths import BUNDLED_CHECKPOINTS
from sentilab.plugin import Batch, Config, Examples, Network, Tokenizer
from sentilab.text.rules import choose_unit
from sentilab.text.vectors.tables import Table
from sentilab.text.words import WordTokenizer
from sentilab.training.plan import Plan
from sentilab.training.rows import Targets
from sentilab.training.vectors import PIECES, Vectors
from sentilab.training.vocabulary import choose_words


@dataclass(frozen=True)
class Prepared:
    config: Config  # with nothing left automatic
    tokenizer: Tokenizer
    network: Network
    train: Examples
    validation: Examples
    validation_texts: list[str]


def prepare(plan: Plan, train: Targets, validation: Targets) -> Prepared:
    """Draws on torch's seed."""
    config = plan.config.model_copy(update=_schedule(plan.config, len(train.texts)))
    start = _with_its_own_tokenizer if plan.spec.has_own_tokenizer else _with_our_words
    config, tokenizer, network, whole = start(plan, config, train)
    if not whole.tokens.any():
        raise SentilabError("The texts hold no words to learn from.")
    if config.max_tokens and (cut := np.count_nonzero(whole.lengths > config.max_tokens)):
        notify(f"{cut:,} training texts are cut short, at {config.max_tokens} tokens.")
    held_out = tokenizer.cut(tokenizer.encode(validation.texts))
    if not len(held_out.tokens):
        raise SentilabError("The validation texts hold no words.")
    examples = train.examples(tokenizer.cut(whole)), validation.examples(held_out)
    return Prepared(
        config, tokenizer, network, *examples, validation.select(held_out.lengths > 0).texts
    )


def _with_its_own_tokenizer(
    plan: Plan, config: Config, train: Targets
) -> tuple[Config, Tokenizer, Network, Batch]:
    if parent := plan.parent:
        tokenizer = plan.spec.tokenizer.load(config, parent.tokenizer.files())
        network = copy.deepcopy(parent.network).requires_grad_()
    else:
        tokenizer = plan.spec.tokenizer.start(config)
        network = plan.spec.build(config, torch.zeros(len(tokenizer), 0), len(plan.classes))
    return config, tokenizer, network, tokenizer.encode(train.texts)


def _with_our_words(
    plan: Plan, config: Config, train: Targets
) -> tuple[Config, Tokenizer, Network, Batch]:
    inherited = plan.parent.tokenizer if plan.parent else None
    assert inherited is None or isinstance(inherited, WordTokenizer)
    is_chinese = bool(inherited and inherited.is_chinese)
    unit = choose_unit(train.texts) if config.tokens == "auto" else config.tokens
    seen, whole = WordTokenizer.gather(
        train.texts, "words" if unit == "pieces" else unit, is_chinese
    )
    pieces = _multilingual_pieces if config.tokens in ("auto", "pieces") else None
    wanted = PIECES if (config.tokens, config.vectors) == ("pieces", "auto") else config.vectors
    source = Vectors(wanted, config.dimensions, seen, whole, bool(inherited), pieces)
    if unit == "pieces" or source.name == PIECES:  # they spell any word, so none is added
        unit, words = "pieces", inherited.words if inherited else source.table.words
        tokenizer = WordTokenizer.of(words, unit, True, config.max_tokens)
        whole = tokenizer.encode(train.texts)
    else:
        _, distinct = np.unique(train.hashes, return_index=True)
        words = choose_words(seen, whole, distinct, source.table.words, config, inherited)
        tokenizer = WordTokenizer.of(words, unit, seen.is_chinese, config.max_tokens)
        whole = tokenizer.translate(whole, seen)
    vectors = source.for_words(tokenizer, plan.seed)
    if "vectors" not in plan.spec.ignores:
        source.announce()
    if unit == "characters":
        notify("Texts are read character by character.")

    settled = {"tokens": unit, "vectors": source.name, "dimensions": vectors.shape[1]}
    config = config.model_copy(update=settled)
    network = plan.spec.build(config, vectors, len(plan.classes))
    if plan.parent:
        wider = plan.spec.build(config, vectors, len(plan.classes) + 1)
        _inherit(network, wider, plan.classes, plan.parent)
    return config, tokenizer, network, whole


@cache
def _multilingual_pieces() -> Table:
    model = load(BUNDLED_CHECKPOINTS / MANY_LANGUAGES)
    assert isinstance(model.tokenizer, WordTokenizer)
    return Table(model.tokenizer.words, model.network.embed(torch.arange(1, len(model.tokenizer))))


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
        per_word = weight.dim() > 0 and len(old.get(name, ())) == len(init.tokenizer)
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
