"""Train, compare and understand small sentiment models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sentilab.errors import SentilabError

if TYPE_CHECKING:
    from sentilab.analysis import score_file
    from sentilab.comparison import Contender, compare
    from sentilab.data import Dataset, read
    from sentilab.evaluation import evaluate
    from sentilab.model import Model, load
    from sentilab.training.trainer import train
    from sentilab.views.report import write_report

__version__ = "0.1.0"
__all__ = [
    "Contender",
    "Dataset",
    "Model",
    "SentilabError",
    "compare",
    "evaluate",
    "load",
    "read",
    "score_file",
    "train",
    "write_report",
]

# Imported on first use, so that `sentilab --help` need not wait for torch.
_HOMES = {
    "Contender": "comparison",
    "Dataset": "data",
    "Model": "model",
    "compare": "comparison",
    "evaluate": "evaluation",
    "load": "model",
    "read": "data",
    "score_file": "analysis",
    "train": "training",
    "write_report": "views.report",
}


def __getattr__(name: str) -> Any:
    if name in ("authoring", "checkpoint", "explain", "spaces"):  # which the manual names
        return import_module(f"sentilab.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'sentilab' has no attribute {name!r}")
    return getattr(import_module(f"sentilab.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
