"""The words that a new model knows, and the vectors that they start from."""

from sentilab.vectors.start import OFFLINE, Start, choose_start

__all__ = ["OFFLINE", "Start", "choose_start"]
