"""The model that answers when none is named."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sentilab.model.answers import Answers
from sentilab.model.classifier import as_texts
from sentilab.model.model import Model

ENGLISH, MANY_LANGUAGES = "sakcnn-general", "sakcnn-multi"
_ENOUGH_ENGLISH = 0.75  # the English vocabulary leaves out other languages' common words
_ENOUGH_PIECES = 0.65  # gibberish falls into single letters, which count as unknown


@dataclass(eq=False, repr=False)
class DefaultModel(Model):
    """An English model that hands any other language to a model that can read it."""

    fallback: Callable[[], Model]  # loaded on first need

    def answer(self, texts: Iterable[str]) -> Answers:
        texts = as_texts(texts)
        own = super().answer(texts)
        is_foreign = (own.known < _ENOUGH_ENGLISH) & (own.tokens > 0)
        # One unknown word among known ones is more often a name than another language.
        is_foreign &= (own.known == 0) | ((1 - own.known) * own.tokens > 1.6)
        if not len(rows := np.flatnonzero(is_foreign)):
            return own
        other = self.fallback().answer([texts[row] for row in rows.tolist()])
        reads = other.known >= _ENOUGH_PIECES
        for name in "probabilities", "known", "unsure_below":
            getattr(own, name)[rows[reads]] = getattr(other, name)[reads]
        return replace(own, read_by=dict.fromkeys(rows[reads].tolist(), MANY_LANGUAGES))

    def for_text(self, text: str) -> Model:
        return self.fallback() if self.answer([text]).read_by else self

    def __reduce__(self) -> tuple[Any, ...]:
        return _with_fallback, (Model.__reduce__(self)[1], self.fallback())

    def for_texts(self, texts: list[str]) -> Model:
        """The other model if it reads most of these texts, judged on a sample, or else this one."""
        sample = texts[:: max(len(texts) // 200, 1)]
        return self.fallback() if len(self.answer(sample).read_by) > 0.8 * len(sample) else self


def _with_fallback(own: tuple[Any, ...], fallback: Model) -> DefaultModel:
    return DefaultModel(**vars(Model.from_checkpoint(*own)), fallback=lambda: fallback)
