"""Models against labelled texts: how good they are, where they fail, and whether they differ."""

from sentilab.evaluation.comparison import Case, Comparison, Difference, Slice, evaluate
from sentilab.evaluation.figures import Evaluation

__all__ = ["Case", "Comparison", "Difference", "Evaluation", "Slice", "evaluate"]
