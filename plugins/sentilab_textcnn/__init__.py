"""TextCNN (Kim, 2014), with one frozen and one trained table of word vectors."""

from collections.abc import Callable

from sentilab.plugin import ExplainerSpec, ModelSpec, hookimpl
from sentilab_textcnn.network import PRESETS, TextCNN, TextCNNConfig
from sentilab_textcnn.phrases import winning_phrases


@hookimpl
def register_models(register: Callable[[ModelSpec], None]) -> None:
    description = "Looks for telling phrases of 3 to 5 words. Quick to train."
    register(ModelSpec("textcnn", description, TextCNNConfig, TextCNN, PRESETS))


@hookimpl
def register_explainers(register: Callable[[ExplainerSpec], None]) -> None:
    description = "The phrase that won each of TextCNN's filters, and what it adds to the answer."
    register(ExplainerSpec("phrases", description, winning_phrases, TextCNN))
