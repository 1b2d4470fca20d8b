"""An encoder's own word pieces. Each id is one above the encoder's, so that 0 can hide a piece."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import tokenizers

from sentilab.plugin import Batch, Tokenizer, encodable, offsets_of, word_spans
from sentilab_transformer import sources

_FILE = "tokenizer.json"
_TEXTS_AT_ONCE = 2000  # an encoding takes far more memory than its ids


class PieceTokenizer(Tokenizer):
    def __init__(self, pipeline: tokenizers.Tokenizer, max_tokens: int | None = None) -> None:
        self.pipeline, self.max_tokens = pipeline, max_tokens
        pipeline.no_truncation()
        pipeline.no_padding()

    @classmethod
    def start(cls, config: Any) -> Self:
        with sources.folder_of(config.encoder) as folder:
            return cls(sources.read_tokenizer(folder).backend_tokenizer, config.max_tokens)

    @classmethod
    def load(cls, config: Any, files: Mapping[str, bytes]) -> Self:
        return cls(tokenizers.Tokenizer.from_buffer(files[_FILE]), config.max_tokens)

    def files(self) -> dict[str, bytes]:
        return {_FILE: self.pipeline.to_str().encode()}

    def __len__(self) -> int:
        return self.pipeline.get_vocab_size() + 1

    def encode(self, texts: Sequence[str]) -> Batch:
        rows: list[np.ndarray] = []
        for at in range(0, len(texts), _TEXTS_AT_ONCE):
            part = list(map(_readable, texts[at : at + _TEXTS_AT_ONCE]))
            encodings = self.pipeline.encode_batch_fast(part, add_special_tokens=False)
            rows += (np.array(encoding.ids, np.int32) + 1 for encoding in encodings)
        offsets = offsets_of(list(map(len, rows)))
        opens = np.zeros(offsets[-1] + 1, bool)
        opens[offsets] = True  # each text is one sentence
        return Batch(np.concatenate([np.zeros(0, np.int32), *rows]), opens[:-1], offsets)

    def spans(self, text: str) -> list[tuple[int, int]]:
        encoding = self.pipeline.encode(_readable(text), add_special_tokens=False)
        # Some pieces take in the space before their word.
        return [
            (b - len(text[a:b].lstrip() or text[a:b]), b) for a, b in word_spans(text, encoding)
        ]

    @cached_property
    def is_punctuation(self) -> np.ndarray:
        ids = [[id] for id in range(len(self) - 1)]
        pieces = self.pipeline.decode_batch(ids, skip_special_tokens=False)
        return np.array([False, *(p.isascii() and not any(map(str.isalnum, p)) for p in pieces)])

    @cached_property
    def word_weights(self) -> tuple[np.ndarray, np.ndarray]:
        words, unknown = super().word_weights
        model = json.loads(self.pipeline.to_str())["model"]
        own = model.get("unk_id", self.pipeline.token_to_id(model.get("unk_token") or ""))
        if own is not None:
            unknown[own + 1] = 1
        return words, unknown


def _readable(text: str) -> str:
    """Some encoders have pieces for white space, but a text of nothing else is empty."""
    return "" if text.isspace() else encodable(text)
