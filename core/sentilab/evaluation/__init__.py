"""Models against labelled texts: how good they are, where they fail, and whether they differ."""

from sentilab.evaluation.one_model import Evaluation
from sentilab.evaluation.side_by_side import Case, Comparison, Difference, Slice, evaluate

__all__ = ["Case", "Comparison", "Difference", "Evaluation", "Slice", "evaluate"]
