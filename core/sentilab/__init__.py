"""Train, compare and understand small sentiment models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sentilab.errors import SentilabError

if TYPE_CHECKING:
    from sentilab.data import Dataset
    from sentilab.evaluation import evaluate
    from sentilab.model import Model, load
    from sentilab.reading import read
    from sentilab.scoring import score_file
    from sentilab.trainer import train

__all__ = ["Dataset", "Model", "SentilabError", "evaluate", "load", "read", "score_file", "train"]

# Imported on first use, so that `sentilab --help` need not wait for torch.
_HOMES = {
    "Dataset": "data",
    "Model": "model",
    "evaluate": "evaluation",
    "score_file": "scoring",
    "load": "model",
    "read": "reading",
    "train": "trainer",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sentilab' has no attribute {name!r}")
    return getattr(import_module(f"sentilab.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
