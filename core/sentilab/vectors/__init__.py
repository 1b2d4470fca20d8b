"""The words that a new model knows, and the vectors that they start from."""

from sentilab.vectors.start import BY_NAME, Start, choose_start

__all__ = ["BY_NAME", "Start", "choose_start"]
