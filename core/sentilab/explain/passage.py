"""One text under study: its tokens' offsets, and what a model says with some of them deleted."""

import numpy as np

from sentilab.classifier import Classifier, as_texts
from sentilab.errors import SentilabError
from sentilab.text.tokenizer import tokenize

MAX_EXPLAINED_TOKENS = 20_000


class Passage:
    def __init__(self, model: Classifier, text: str) -> None:
        self.model = model
        (self.text,) = as_texts([text])
        spans = tokenize(self.text, model.vocabulary.unit)
        self.spans = spans[: model.vocabulary.max_tokens]
        if not self.spans:
            raise SentilabError("The text is empty. Type a few words.")
        if len(self.spans) > MAX_EXPLAINED_TOKENS:
            raise SentilabError(
                f"The text has {len(self.spans):,} tokens, and at most {MAX_EXPLAINED_TOKENS:,} "
                "can be explained. Explain a part of it."
            )
        self.cut_at = self.spans[-1].end if len(self.spans) < len(spans) else None
        whole = model.vocabulary.encode([self.text])
        self.batch = model.vocabulary.cut(whole)
        self.answer = model.answer_tokens(whole)[0]

    def __len__(self) -> int:
        return len(self.spans)

    def typed(self, first: int, end: int) -> str:
        """Tokens [first, end) as typed."""
        return self.text[self.spans[first].start : self.spans[end - 1].end]

    def probabilities(self, kept: np.ndarray) -> np.ndarray:
        """[copies, tokens] bool -> [copies, labels]. A copy with nothing kept gets even odds."""
        copies = self.batch.select(np.zeros(len(kept), int)).keep(kept.ravel())
        return self.model.answer_tokens(copies).probabilities
