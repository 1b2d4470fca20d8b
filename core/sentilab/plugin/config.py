"""The settings that every model has. A plugin's config adds those of its architecture."""

import json
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator


class Config(BaseModel):
    """The Train form, `--set`, validation and the docs all come from these fields."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    epochs: int | None = Field(
        None, ge=1, le=1000, description="Passes over the data. Unset: chosen from its size."
    )
    batch_size: int | None = Field(
        None, ge=1, le=4096, description="Texts in a step. Unset: chosen from the data's size."
    )
    learning_rate: float = Field(3e-3, gt=0, le=1, description="The highest step size.")
    vector_learning_rate: float = Field(
        0.1,
        ge=0,
        le=10,
        description="The word vectors' step size in one-cycle. It grows for long texts.",
    )
    weight_decay: float = Field(0.01, ge=0, le=1, description="The pull of weights towards zero.")
    recipe: Literal["one-cycle", "adam"] = Field(
        "one-cycle",
        description="AdamW at a rate that rises and falls, or plain Adam at a constant one.",
    )
    word_dropout: float = Field(
        0.15, ge=0, le=0.9, description="Share of words hidden in training."
    )
    class_balance: float = Field(
        0.5, ge=0, le=1, description="Weight of rare classes: 0 counts rows alike, 1 classes alike."
    )
    validation_share: float = Field(
        0.1, ge=0.01, le=0.5, description="Share of rows held out to pick the epoch and calibrate."
    )
    vectors: str = Field(
        "auto",
        description="auto, english, chinese, multi, learned, random, glove, or a file of vectors.",
    )
    dimensions: int = Field(
        64, ge=4, le=1024, description="Size of a word vector. A file of vectors sets its own."
    )
    tokens: Literal["auto", "words", "pieces", "characters", "basic_english"] = Field(
        "auto", description="What a text is split into."
    )
    min_count: int = Field(
        2, ge=1, le=1000, description="How often a word must occur to get a vector of its own."
    )
    keep_pretrained_words: bool = Field(
        True, description="Also know the pretrained words that the training texts lack."
    )
    max_tokens: int | None = Field(
        None, ge=1, description="Cut texts here, as published runs did. Unset: read them whole."
    )

    @field_validator("*", mode="before")
    @classmethod
    def _from_typed(cls, value: Any, info: ValidationInfo) -> Any:
        """Read what `as_typed` writes, which is what a form or a command line delivers."""
        if not isinstance(value, str):
            return value
        kind = cls.model_fields[str(info.field_name)].annotation
        if type(None) in get_args(kind) and value.strip().lower() in ("", "none", "auto"):
            return None
        if get_origin(kind) is dict:
            return json.loads(value or "{}")
        if get_origin(kind) in (tuple, list):
            return [item.strip(" '\"") for item in value.strip("[]() ,").replace(",", " ").split()]
        return value.strip()


def as_typed(value: object) -> str:
    """A setting as a person would type it."""
    if isinstance(value, dict):
        return json.dumps(value)
    if isinstance(value, tuple | list):
        return ", ".join(map(str, value))
    return "" if value is None else str(value)
