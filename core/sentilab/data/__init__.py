"""Labelled texts: reading them, checking them and writing them back with scores."""

from sentilab.data.dataset import Dataset
from sentilab.data.labels import LabelMatch, match_labels, polarity

__all__ = ["Dataset", "LabelMatch", "match_labels", "polarity"]
