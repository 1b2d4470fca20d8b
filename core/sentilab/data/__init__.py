"""Labelled texts: reading them, checking them and writing them back with scores."""

from sentilab.data.bulk import annotate, peek, scored_name
from sentilab.data.cells import parse_pairs
from sentilab.data.columns import Proposal
from sentilab.data.dataset import Dataset
from sentilab.data.labels import LabelMatch, match_labels, polarity
from sentilab.data.named import NAMED, DatasetSpec
from sentilab.data.reading import read, read_file, read_named, read_table, read_texts
from sentilab.data.summary import Preview, preview
from sentilab.data.table import Table
from sentilab.data.writing import write_rows

__all__ = [
    "NAMED",
    "Dataset",
    "DatasetSpec",
    "LabelMatch",
    "Preview",
    "Proposal",
    "Table",
    "annotate",
    "match_labels",
    "parse_pairs",
    "peek",
    "polarity",
    "preview",
    "read",
    "read_file",
    "read_named",
    "read_table",
    "read_texts",
    "scored_name",
    "write_rows",
]
