"""The three ways to a network: from an encoder, from another's classifier, from a checkpoint."""

import json
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from sentilab.plugin import Imported, ModelSpec, Saved, SentilabError
from sentilab_transformer import sources
from sentilab_transformer.config import TransformerConfig
from sentilab_transformer.network import FILE, Transformer, Window
from sentilab_transformer.tokenizer import PieceTokenizer


def build(config: TransformerConfig, _vectors: Tensor, classes: int) -> Transformer:
    with sources.folder_of(config.encoder) as folder:
        own = sources.read_config(folder, num_labels=classes)
        for name, value in own.to_dict().items():
            if "drop" in name and isinstance(value, float):
                setattr(own, name, config.dropout)
        model, _ = sources.read_classifier(folder, own)
        return Transformer(model, _window(model, sources.read_tokenizer(folder)), config)


def holds(folder: Path) -> bool:
    """Whether `transformers` saved a model in this folder."""
    try:
        return "model_type" in json.loads((folder / "config.json").read_bytes())
    except (OSError, RecursionError, TypeError, ValueError):
        return False


def classifier(folder: Path, spec: ModelSpec) -> Imported:
    own, tokenizer = sources.read_config(folder), sources.read_tokenizer(folder)
    if own.num_labels > 1 and own.problem_type not in (None, "single_label_classification"):
        raise SentilabError("The model gives several labels or numbers at once, and not one class.")
    if own.problem_type == "regression":
        raise SentilabError("The model gives a number, and not a class.")
    model, missing = sources.read_classifier(folder, own)
    if missing:
        raise SentilabError(
            f"The model is not trained to classify texts: it lacks {missing[0]}. "
            "Fine-tune it: train the architecture transformer, with this as its encoder."
        )
    labels = [own.id2label[column] for column in range(own.num_labels)]
    config = spec.configure(encoder=own.model_type)
    assert isinstance(config, TransformerConfig)
    return Imported(
        spec,
        config,
        labels if len(labels) > 1 else [f"not {labels[0]}", labels[0]],
        PieceTokenizer(tokenizer.backend_tokenizer),
        Transformer(model, _window(model, tokenizer), config),
    )


def restore(saved: Saved) -> Transformer:
    from transformers import AutoConfig, AutoModelForSequenceClassification

    assert isinstance(saved.config, TransformerConfig)
    stored = json.loads(saved.files[FILE])
    with torch.device("meta"):  # without memory, so a config that lies about its size costs nothing
        own = AutoConfig.for_model(**stored["model"])
        model = AutoModelForSequenceClassification.from_config(own, trust_remote_code=False)
        network = Transformer(model, Window(**stored["window"]), saved.config)
    network.load_state_dict(saved.weights, assign=True)
    return network


def _window(model: Any, tokenizer: Any) -> Window:
    pipeline = tokenizer.backend_tokenizer
    pipeline.no_padding()
    framed = pipeline.encode("a")
    inside = [at for at, is_special in enumerate(framed.special_tokens_mask) if not is_special]
    before, after = framed.ids[: inside[0]], framed.ids[inside[-1] + 1 :]
    if model.config.pad_token_id is None:  # a decoder, which finds a text's end by its padding
        model.config.pad_token_id = tokenizer.eos_token_id or 0
    # RoBERTa and its kin number their positions from after the padding's id.
    unused = getattr(getattr(model.base_model, "embeddings", None), "padding_idx", -1) + 1
    positions = getattr(model.config, "max_position_embeddings", 0) - unused
    longest = min(tokenizer.model_max_length, positions if positions > 0 else 512)
    return Window(before, after, longest - len(before) - len(after))
