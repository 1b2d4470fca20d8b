"""The two things that torchtext supplies. It is imported here only, and only when they are used."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import regex
from torch import Tensor

from sentilab.text.tokenizer import Span

_BREAK = regex.compile("<br />", regex.IGNORECASE)


def basic_english_spans(text: str) -> Iterator[Span]:
    """Where the tokens of the `basic_english` tokenizer lie in the text."""
    from torchtext.data.utils import get_tokenizer

    # Lower-casing lengthens one letter, İ, which would shift every offset after it.
    lowered = _BREAK.sub(lambda tag: " " * len(tag[0]), text).replace("İ", "i").lower()
    end = 0
    for token in get_tokenizer("basic_english")(lowered):
        start = lowered.index(token[0], end)
        end = start
        for character in token:  # it drops double quotes, even from inside a word
            end = lowered.index(character, end) + 1
        yield start, end


def read_vectors(path: Path) -> tuple[list[str], Tensor]:
    """The words and vectors of a GloVe or word2vec text file, which may be gzipped."""
    from torchtext import vocab

    vocab.tqdm = lambda lines, **_: lines  # its progress bar has no switch
    # torchtext's cache is keyed by base name alone, and would serve a changed file's old vectors.
    with tempfile.TemporaryDirectory() as cache:
        table = vocab.Vectors(str(path.absolute()), cache=cache)
    return table.itos, table.vectors
