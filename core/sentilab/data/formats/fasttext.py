"""fastText's lines: a text with `__label__name` before or after it."""

import re
from collections.abc import Iterator

from sentilab.data.cells import quoted
from sentilab.data.header import without_blank_end
from sentilab.data.labels import FASTTEXT_PREFIX
from sentilab.data.sheet import Chunk, Row, Sheet, batched
from sentilab.data.source import Source
from sentilab.errors import SentilabError

_LABEL = re.compile(rf"(?<!\S){FASTTEXT_PREFIX}[^\s,;|]+(?!\S)")


def recognises(source: Source) -> bool:
    first = re.split(r"[\r\n]", source.opening.strip(), maxsplit=1)[0]
    return bool(_LABEL.search(first)) and first.count("\t") <= 1  # more would be a table


def read(source: Source) -> Sheet:
    rows = without_blank_end(_rows(source), width=2)
    return Sheet("delimited", ["label", "text"], map(Chunk, batched(rows)), separator="\t")


def _rows(source: Source) -> Iterator[Row]:
    for number, line in enumerate(source.lines(), 1):
        labels = _LABEL.findall(line)
        if len(labels) > 1:
            raise SentilabError(
                f"Line {number:,} has several labels ({quoted(labels)}). Keep one for each text."
            )
        yield ["".join(labels), _LABEL.sub("", line).strip()]
