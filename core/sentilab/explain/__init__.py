"""Why a model answered as it did, and whether that account is true of the model."""

from sentilab.explain.drivers import Driver, driving_phrases
from sentilab.explain.edits import Edit
from sentilab.explain.explanation import (
    Explanation,
    Highlights,
    Phrase,
    Token,
    explain,
    highlight,
    methods_for,
    most_faithful,
)
from sentilab.explain.faithfulness import Faithfulness
from sentilab.explain.flip import Flip, find_flip
from sentilab.model import DEFAULT_METHOD

__all__ = [
    "DEFAULT_METHOD",
    "Driver",
    "Edit",
    "Explanation",
    "Faithfulness",
    "Flip",
    "Highlights",
    "Phrase",
    "Token",
    "driving_phrases",
    "explain",
    "find_flip",
    "highlight",
    "methods_for",
    "most_faithful",
]
