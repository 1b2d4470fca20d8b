"""The plugin kit: all that a plugin imports from Sentilab.

What compiled fast paths need is in `sentilab.plugin.kernels`, so that only they wait for numba.
"""

from sentilab.data import Dataset, DatasetSpec
from sentilab.errors import SentilabError, Stopped, check_cancelled
from sentilab.hookspecs import hookimpl
from sentilab.hub import model_folder
from sentilab.nn.batch import Batch, offsets_of
from sentilab.nn.inference import logits_of
from sentilab.nn.network import Network, WordVectors
from sentilab.plugin.config import Config
from sentilab.plugin.explainers import Attribution, ExplainerSpec, Subject
from sentilab.plugin.registry import find_model, load_network, train_network
from sentilab.plugin.specs import Imported, ModelSpec, Saved
from sentilab.plugin.training import Epoch, Examples, Progress, Training
from sentilab.text.tokenizer import UNKNOWN, Tokenizer, encodable, word_spans
from sentilab.text.words import WordTokenizer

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
    "Imported",
    "ModelSpec",
    "Network",
    "Progress",
    "Saved",
    "SentilabError",
    "Stopped",
    "Subject",
    "Tokenizer",
    "Training",
    "WordTokenizer",
    "WordVectors",
    "check_cancelled",
    "encodable",
    "find_model",
    "hookimpl",
    "load_network",
    "logits_of",
    "model_folder",
    "offsets_of",
    "train_network",
    "word_spans",
]
