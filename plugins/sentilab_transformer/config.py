"""The settings of fine-tuning."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field, field_serializer

from sentilab.plugin import Config


class TransformerConfig(Config):
    encoder: str = Field(
        "sentence-transformers/all-MiniLM-L6-v2", description="A Hub id or a folder."
    )
    epochs: int | None = Field(3, ge=1, le=1000, description="Passes over the data.")
    learning_rate: float = Field(
        1e-4, gt=0, le=1, description="The highest step size. 3e-5 suits a larger encoder."
    )
    word_dropout: float = Field(0, ge=0, le=0.9, description="Share of pieces hidden in training.")
    dropout: float = Field(0, ge=0, le=0.9, description="In every layer. Any slows a CPU.")
    tune_embeddings: bool = Field(False, description="Also train the table of word pieces.")
    precision: Literal["auto", "float32", "bfloat16"] = Field(
        "auto",
        description="auto trains in bfloat16 where the processor has it, and scores in float32. "
        "bfloat16 scores faster, and moves a probability by up to about 0.02.",
    )

    @field_serializer("encoder", when_used="json")
    def _without_folders(self, encoder: str) -> str:
        """A checkpoint holds no path."""
        return Path(encoder).name if Path(encoder).expanduser().is_dir() else encoder


IGNORES = (
    "vector_learning_rate", "vectors", "dimensions", "tokens", "min_count", "keep_pretrained_words",
)  # fmt: skip

PRESETS: dict[str, dict[str, Any]] = {"debug": {"epochs": 1, "batch_size": 32, "max_tokens": 128}}
