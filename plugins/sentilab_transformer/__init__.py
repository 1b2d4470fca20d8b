"""Pretrained encoders, through the `transformers` library, which is imported only on use."""

from collections.abc import Callable
from pathlib import Path

from sentilab.plugin import Imported, ModelSpec, Network, Saved, Training, find_model, hookimpl
from sentilab_transformer import pretrained
from sentilab_transformer.config import IGNORES, PRESETS, TransformerConfig
from sentilab_transformer.network import Transformer
from sentilab_transformer.tokenizer import PieceTokenizer


@hookimpl
def register_models(register: Callable[[ModelSpec], None]) -> None:
    description = "Fine-tunes a pretrained encoder. Often the most accurate, and far slower."
    spec = ModelSpec(
        "transformer", description, TransformerConfig, pretrained.build, PRESETS, IGNORES,
        tokenizer=PieceTokenizer, requires=("transformers",),
        install='pip install "sentilab[transformers]"',
    )  # fmt: skip
    register(spec)


@hookimpl
def train_model(training: Training) -> None:
    """Choose the weights that learn, and leave the rest to the core's loop."""
    assert isinstance(training.network, Transformer)
    assert isinstance(training.config, TransformerConfig)
    training.network.unfreeze(training.config)


@hookimpl
def load_model(saved: Saved) -> Network:
    return pretrained.restore(saved)


@hookimpl
def import_model(folder: Path) -> Imported | None:
    return (
        pretrained.classifier(folder, find_model("transformer"))
        if pretrained.holds(folder)
        else None
    )
