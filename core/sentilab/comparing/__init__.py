"""Training several models on equal terms, and saying which to use."""

from sentilab.comparing.contenders import Contender
from sentilab.comparing.contest import Step, compare
from sentilab.comparing.results import Results

__all__ = ["Contender", "Results", "Step", "compare"]
