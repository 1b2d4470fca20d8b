"""What models make of a whole file."""

from sentilab.analysis.files import score_file

__all__ = ["score_file"]
