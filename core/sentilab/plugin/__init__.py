"""The plugin kit: all that a plugin imports from Sentilab.

What compiled fast paths need is in `sentilab.plugin.kernels`, so that only they wait for numba.
"""

from sentilab.data import Dataset, DatasetSpec
from sentilab.errors import SentilabError
from sentilab.hookspecs import hookimpl
from sentilab.nn.batch import Batch, offsets_of
from sentilab.nn.config import Config
from sentilab.nn.network import Network, WordVectors
from sentilab.specs import (
    Attribution,
    Epoch,
    Examples,
    ExplainerSpec,
    ModelSpec,
    Progress,
    Saved,
    Subject,
    Training,
)

__all__ = [
    "Attribution",
    "Batch",
    "Config",
    "Dataset",
    "DatasetSpec",
    "Epoch",
    "Examples",
    "ExplainerSpec",
    "ModelSpec",
    "Network",
    "Progress",
    "Saved",
    "SentilabError",
    "Subject",
    "Training",
    "WordVectors",
    "hookimpl",
    "offsets_of",
]
