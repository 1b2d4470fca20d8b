"""Training several models on equal terms, and saying which to use."""

from sentilab.comparison.contenders import Contender
from sentilab.comparison.results import Results
from sentilab.comparison.running import Step, compare

__all__ = ["Contender", "Results", "Step", "compare"]
