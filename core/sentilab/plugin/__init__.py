"""The plugin kit: all that a plugin imports from Sentilab.

What compiled fast paths need is in `sentilab.plugin.kernels`, so that only they wait for numba.
"""

from sentilab.data import Dataset, DatasetSpec
from sentilab.errors import SentilabError, Stopped
from sentilab.hookspecs import hookimpl
from sentilab.nn.batch import Batch, offsets_of
from sentilab.nn.config import Config
from sentilab.nn.network import Network, WordVectors
from sentilab.nn.scoring import logits_of
from sentilab.registry import find_model, load_network, train_network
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
from sentilab.text.vocabulary import UNKNOWN

__all__ = [
    "UNKNOWN",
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
    "Stopped",
    "Subject",
    "Training",
    "WordVectors",
    "find_model",
    "hookimpl",
    "load_network",
    "logits_of",
    "offsets_of",
    "train_network",
]
