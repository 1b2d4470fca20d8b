"""SA-KCNN (陸敬筠 and 龔玉): dilated convolutions, a BiGRU and structured self-attention."""

from collections.abc import Callable

from sentilab.plugin import ExplainerSpec, ModelSpec, hookimpl
from sentilab_sakcnn.attention import attention_rows
from sentilab_sakcnn.network import PRESETS, SAKCNN, SAKCNNConfig


@hookimpl
def register_models(register: Callable[[ModelSpec], None]) -> None:
    description = "Reads each sentence in order, then attends to what matters."
    register(ModelSpec("sakcnn", description, SAKCNNConfig, SAKCNN, PRESETS))


@hookimpl
def register_explainers(register: Callable[[ExplainerSpec], None]) -> None:
    description = "Where SA-KCNN's attention rows look, and what they find there."
    register(ExplainerSpec("attention", description, attention_rows, SAKCNN))
