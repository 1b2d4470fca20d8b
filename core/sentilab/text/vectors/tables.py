"""Pretrained tables: the bundled ones, GloVe from the Hub, and the user's files."""

import tempfile
import zipfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor

from sentilab import hub
from sentilab.errors import SentilabError
from sentilab.text import torchtext
from sentilab.text.spelling import normalize, respell

DEVIATION = 0.4  # the standard deviation of a table's values, as in GloVe
BUNDLED = ("english", "chinese")
GLOVE = {"glove": "glove.6B.100d"} | {
    f"glove.6B.{d}d": f"glove.6B.{d}d" for d in (50, 100, 200, 300)
}


@dataclass(frozen=True)
class Table:
    words: list[str]  # normalised, the commonest first
    vectors: Tensor  # [words, dimensions]

    def resized(self, dimensions: int) -> "Table":
        """For columns that run from the most telling to the least. Draws on torch's seed."""
        vectors = self.vectors[:, :dimensions]
        spare = torch.randn(len(vectors), dimensions - vectors.shape[1]) * DEVIATION / 10
        return Table(self.words, torch.cat([vectors, spare], dim=1))

    def save(self, path: Path) -> None:
        """Store it in 8 bits a value, which costs no accuracy."""
        scales = self.vectors.abs().amax(dim=0) / 127
        values = (self.vectors / scales).round().to(torch.int8).contiguous()
        save_file(
            {"values": values, "scales": scales}, path, {"words": "\n".join(respell(self.words))}
        )


def bundled_path(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.safetensors")


@cache
def bundled_words(name: str) -> list[str]:
    with safe_open(bundled_path(name), "pt") as file:
        return respell(file.metadata()["words"].split("\n"))


def bundled(name: str) -> Table:
    with safe_open(bundled_path(name), "pt") as file:
        return Table(bundled_words(name), file.get_tensor("values") * file.get_tensor("scales"))


def glove(name: str) -> Table:
    archive = hub.download("stanfordnlp/glove", "glove.6B.zip", repo_type="model")
    with zipfile.ZipFile(archive) as files, tempfile.TemporaryDirectory() as folder:
        return from_file(Path(files.extract(f"{GLOVE[name]}.txt", folder)))


def from_file(path: Path) -> Table:
    try:
        typed, vectors = torchtext.read_vectors(path)
    except (OSError, EOFError, RuntimeError, ValueError, TypeError) as error:
        raise SentilabError(
            f"{path.name} is not a GloVe or word2vec text file, "
            f"with a word and 3 or more numbers on each line: {str(error)[:200]}"
        ) from None
    if not vectors.isfinite().all():
        raise SentilabError(f"{path.name} holds values that are not finite numbers.")
    rows: dict[str, int] = {}
    for row, word in enumerate(normalize(typed)):
        rows.setdefault(word, row)  # of "the" and "The", the commoner comes first
    return Table(list(rows), vectors[list(rows.values())])
