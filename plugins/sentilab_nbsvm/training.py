"""Fitting one SVM for each class against the rest, epoch by epoch."""

import math
import time
from functools import partial

import numpy as np
import torch
from torch import Tensor

from sentilab.plugin import Progress, Stopped, Training, logits_of
from sentilab.plugin.kernels import parallel_map
from sentilab_nbsvm.features import Features
from sentilab_nbsvm.network import NBSVM, NBSVMConfig
from sentilab_nbsvm.ngrams import sums
from sentilab_nbsvm.svm import SVM

_STEP = 10_000_000  # weights read between two looks at `stop`
_LOGITS = 4  # for an SVM margin of 1, which puts logits in the range that calibration covers


def fit(training: Training) -> NBSVM:
    """The network as it was after the epoch with the least validation loss."""
    config, network, texts = training.config, training.network.eval(), len(training.train.targets)
    assert isinstance(network, NBSVM) and config.epochs
    started = time.perf_counter()
    features = Features(training)
    training.report(Progress(f"NB-SVM weighs {len(features.hashes):,} n-grams."))
    # With two classes, one SVM is the other's mirror.
    labels = range(training.classes) if training.classes > 2 else [1]
    svms = parallel_map(partial(_start, training, features), labels)

    random = np.random.default_rng(training.seed)
    steps = min(len(features.train.ngrams) * len(svms) // _STEP + 1, texts)
    best, least_loss = None, math.inf
    for number in range(1, config.epochs + 1):
        losses = []
        for step, rows in enumerate(np.array_split(random.permutation(texts), steps)):
            if training.stop.is_set():
                break
            losses.append(float(np.mean(parallel_map(partial(SVM.learn, texts=rows), svms))))
            training.report(Progress("", number - 1 + step / steps, config.epochs, losses[-1]))
        if len(losses) < steps:
            break
        network.weights, network.bias = _weights_and_bias(svms)
        seconds = time.perf_counter() - started
        if features.validation is None:
            logits = logits_of(network, training.validation.batch)
        else:
            logits = sums(features.validation, network.weights.numpy()) + network.bias.numpy()
        epoch = training.measure(logits, number, float(np.mean(losses)), seconds)
        training.report(Progress(epochs_done=number, epochs=config.epochs, epoch=epoch))
        if epoch.validation_loss <= least_loss:
            best, least_loss = (network.weights, network.bias), epoch.validation_loss
        started = time.perf_counter()
    if best is None:
        raise Stopped
    network.weights, network.bias = best
    return network


def _start(training: Training, features: Features, label: int) -> SVM:
    """A class's SVM. It is pulled towards a little naive Bayes, and any weights it inherits."""
    config, network, targets = training.config, training.network, training.train.targets
    assert isinstance(config, NBSVMConfig) and isinstance(network, NBSVM)
    if training.stop.is_set():
        raise Stopped
    ratios = features.ratios(label, config.smoothing)
    costs = config.cost * training.row_weights
    svm = SVM(features.train, np.where(targets == label, 1.0, -1.0), costs, ratios)
    svm.weights[:-1] = config.naive_bayes * svm.scales + network.weights[label].numpy() / _LOGITS
    svm.weights[-1] = network.bias[label].item() / _LOGITS
    return svm


def _weights_and_bias(svms: list[SVM]) -> tuple[Tensor, Tensor]:
    # Rounded so that 16 bits hold the weights, which halves them in a checkpoint.
    weights = torch.stack([(torch.from_numpy(s.weights) * _LOGITS).half() for s in svms])
    weights = (weights if len(svms) > 1 else torch.cat([-weights, weights])).float()
    return weights[:, :-1].contiguous(), weights[:, -1].clone()
