"""One text under study: where its words lie, and what a model says with some of them deleted."""

import numpy as np

from sentilab.errors import SentilabError
from sentilab.model import Classifier, as_texts

MAX_EXPLAINED_TOKENS = 20_000


class Passage:
    """Tokens that share characters, such as the pieces of a word, make one of its words."""

    def __init__(self, model: Classifier, text: str) -> None:
        (self.text,) = as_texts([text])
        self.model = model = model.for_text(self.text)
        whole = model.tokenizer.encode([self.text])
        self.batch = model.tokenizer.cut(whole)
        if not (tokens := len(self.batch.tokens)):
            raise SentilabError("The text is empty. Type a few words.")
        if tokens > MAX_EXPLAINED_TOKENS:
            raise SentilabError(
                f"The text has {tokens:,} tokens, and at most {MAX_EXPLAINED_TOKENS:,} "
                "can be explained. Explain a part of it."
            )
        starts, ends = np.array(model.tokenizer.spans(self.text)[:tokens]).T
        ends = np.maximum.accumulate(ends)
        opens_word = np.append(True, starts[1:] >= ends[:-1])
        self.words = np.cumsum(opens_word) - 1  # [tokens]: the word that each belongs to
        self.starts: list[int] = starts[opens_word].tolist()
        self.ends: list[int] = ends[np.append(opens_word[1:], True)].tolist()
        self.cut_at = self.ends[-1] if tokens < len(whole.tokens) else None
        self.answer = model.answer_tokens(whole)[0]

    def __len__(self) -> int:
        return len(self.starts)

    def by_word(self, by_token: np.ndarray) -> np.ndarray:
        """The sum over each word's tokens: [tokens] -> [words]."""
        return np.bincount(self.words, by_token)

    def probabilities(self, kept: np.ndarray) -> np.ndarray:
        """[copies, words] bool -> [copies, labels]. A copy with nothing kept gets even odds."""
        copies = self.batch.select(np.zeros(len(kept), int)).keep(kept[:, self.words].ravel())
        return self.model.answer_tokens(copies).probabilities
