"""The one object that users hold, and how it is loaded."""

from sentilab.model.answers import ENOUGH_KNOWN, Answer, Answers
from sentilab.model.classifier import Classifier, able_to_read, as_texts
from sentilab.model.loading import load, load_archive, load_default, load_from_hub
from sentilab.model.model import DEFAULT_METHOD, Model, by_name

__all__ = [
    "DEFAULT_METHOD",
    "ENOUGH_KNOWN",
    "Answer",
    "Answers",
    "Classifier",
    "Model",
    "able_to_read",
    "as_texts",
    "by_name",
    "load",
    "load_archive",
    "load_default",
    "load_from_hub",
]
