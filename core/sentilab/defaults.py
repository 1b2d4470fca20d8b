"""What the core itself provides, through the same hooks as any plugin."""

from collections.abc import Callable

import torch

from sentilab.data import NAMED, DatasetSpec
from sentilab.explain.methods import SPECS
from sentilab.hookspecs import hookimpl
from sentilab.nn.network import Network
from sentilab.plugin import ExplainerSpec, Saved, Training
from sentilab.training.loop import fit


@hookimpl
def register_datasets(register: Callable[[DatasetSpec], None]) -> None:
    for spec in NAMED:
        register(spec)


@hookimpl
def register_explainers(register: Callable[[ExplainerSpec], None]) -> None:
    for spec in SPECS:
        register(spec)


@hookimpl(trylast=True)
def train_model(training: Training) -> Network:
    return fit(training)


@hookimpl(trylast=True)
def load_model(saved: Saved) -> Network:
    # Built without memory or random numbers: a config that lies about its size costs nothing,
    # and a run that is training in another thread keeps its seed's sequence.
    with torch.device("meta"):
        vectors = torch.empty(saved.words, saved.config.dimensions)
        network = saved.spec.build(saved.config, vectors, saved.classes)
    network.load_state_dict(saved.weights, assign=True)
    return network
