"""NB-SVM (Wang and Manning, 2012): a linear SVM on n-grams scaled by naive-Bayes ratios."""

from collections.abc import Callable

import torch
from torch import Tensor

from sentilab.plugin import ExplainerSpec, ModelSpec, Network, Saved, Training, hookimpl
from sentilab_nbsvm.network import IGNORES, NBSVM, PRESETS, NBSVMConfig
from sentilab_nbsvm.phrases import weighed_ngrams


@hookimpl
def register_models(register: Callable[[ModelSpec], None]) -> None:
    def build(config: NBSVMConfig, vectors: Tensor, classes: int) -> Network:
        return NBSVM(config, classes)

    description = "Weighs each run of 1 to 3 words. Trains in seconds, and is strong on long texts."
    register(ModelSpec("nbsvm", description, NBSVMConfig, build, PRESETS, IGNORES))


@hookimpl
def register_explainers(register: Callable[[ExplainerSpec], None]) -> None:
    description = "The n-grams that NB-SVM finds, and the weight of each."
    register(ExplainerSpec("phrases", description, weighed_ngrams, NBSVM))


@hookimpl
def train_model(training: Training) -> Network:
    from sentilab_nbsvm.training import fit  # imports numba

    return fit(training)


@hookimpl
def load_model(saved: Saved) -> Network:
    assert isinstance(saved.config, NBSVMConfig)
    ngrams = saved.weights["hashes"].numel() if "hashes" in saved.weights else 0
    network = NBSVM(saved.config, saved.classes, ngrams)
    network.load_state_dict(saved.weights)
    # The kernels check no bounds, and rely on the table being sorted.
    if (network.hashes.long().diff(prepend=torch.tensor([0])) < 0).any():
        raise RuntimeError("its n-grams are out of order")
    return network
