"""An ensemble: trains other registered models on the same rows, and blends their logits."""

from collections.abc import Callable
from dataclasses import replace

from torch import Tensor

from sentilab.plugin import ModelSpec, Network, Saved, Training, hookimpl, load_network
from sentilab_ensemble.config import IGNORES, PRESETS, EnsembleConfig, settle
from sentilab_ensemble.network import Ensemble
from sentilab_ensemble.training import fit


@hookimpl
def register_models(register: Callable[[ModelSpec], None]) -> None:
    def build(config: EnsembleConfig, vectors: Tensor, classes: int) -> Network:
        return Ensemble(spec.build(own, vectors, classes) for spec, own in config.member_configs())

    description = "Trains several models and blends their answers. The most accurate, and slower."
    register(ModelSpec("ensemble", description, EnsembleConfig, build, PRESETS, IGNORES, settle))


@hookimpl
def train_model(training: Training) -> Network:
    return fit(training)


@hookimpl
def load_model(saved: Saved) -> Network:
    assert isinstance(saved.config, EnsembleConfig)
    members = []
    for index, (spec, own) in enumerate(saved.config.member_configs()):
        prefix = f"members.{index}."
        weights = {
            name.removeprefix(prefix): weight
            for name, weight in saved.weights.items()
            if name.startswith(prefix)
        }
        members.append(load_network(replace(saved, spec=spec, config=own, weights=weights)))
    ensemble = Ensemble(members)
    ensemble.load_state_dict(saved.weights, assign=True)  # the blend, and a check of the whole
    return ensemble
