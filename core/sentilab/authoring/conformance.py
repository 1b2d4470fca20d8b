"""The checks that every model must pass, each with what to change if it does not."""

import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from sentilab.authoring.toy import toy_task
from sentilab.errors import SentilabError, Stopped
from sentilab.model import Model, load
from sentilab.nn.inference import logits_of, token_cost
from sentilab.nn.network import FAST_FROM, Network
from sentilab.plugin import ModelSpec
from sentilab.plugin.config import Config
from sentilab.plugin.registry import describe, registry
from sentilab.text.tokenizer import UNKNOWN, Tokenizer
from sentilab.text.words import WordTokenizer
from sentilab.training.trainer import train

_ROWS, _EPOCHS, _LEARNT = 480, 5, 0.9
_TOLERANCE = 1e-3  # of a logit
_TEXTS = ["the film was very good and we had a wonderful room", "it was a bad film and awful food"]


@dataclass(frozen=True)
class Finding:
    """The outcome of one check."""

    model: str
    check: str
    passed: bool
    problem: str = ""  # what was seen
    advice: str = ""  # what to change


def check(name: str) -> Iterator[Finding]:
    """Run the checks on a model, or on each model of the plugin with this name."""
    for spec in _specs_for(name):
        trial = _Trial(spec)
        for title, run, advice in _CHECKS:
            try:
                run(trial)
            except Exception as error:  # any fault of the plugin's is a finding
                yield Finding(spec.name, title, False, describe(error), advice)
                if trial.trained is None:
                    break  # the later checks would only fail for the same reason
            else:
                yield Finding(spec.name, title, True)


def _specs_for(name: str) -> list[ModelSpec]:
    found, modules = registry(), (name, f"sentilab_{name}".replace("-", "_"))
    if name in found.models:
        return [found.models[name]]
    for plugin in found.plugins:
        if plugin.name in modules:
            if plugin.problem:
                raise SentilabError(f"The plugin {plugin.name} is not in use: {plugin.problem}")
            if specs := [found.models[n] for n in plugin.provides if n in found.models]:
                return specs
            raise SentilabError(f"The plugin {plugin.name} loads, but has no model to check.")
    try:
        return [found.model(name)]
    except SentilabError as error:
        raise SentilabError(
            f"{error} If it is new, install it first: pip install -e ./sentilab-{name}"
        ) from None


class _Trial:
    """One architecture under test."""

    def __init__(self, spec: ModelSpec) -> None:
        self.spec = spec
        self.preset = "debug" if "debug" in spec.presets else "default"
        self.trained: Model | None = None

    @property
    def model(self) -> Model:
        assert self.trained
        return self.trained

    def train(self, classes: int, **options: Any) -> Model:
        options |= {"preset": self.preset, "device": "cpu", "keep_pretrained_words": False}
        return train(self.spec.name, toy_task(classes, _ROWS), epochs=_EPOCHS, **options)


Check = Callable[[_Trial], None]
_CHECKS: list[tuple[str, Check, str]] = []


def _check(title: str, advice: str) -> Callable[[Check], None]:
    return lambda run: _CHECKS.append((title, run, advice))


def _expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise SentilabError(otherwise)


def _expect_same(first: np.ndarray, second: np.ndarray, when: str) -> None:
    gap = np.abs(first - second).max()
    _expect(gap <= _TOLERANCE, f"A logit moves by {gap:.2g} {when}.")


def _logits(model: Model, texts: list[str]) -> np.ndarray:
    """Not probabilities, which hide any fault once they are near 0 and 1."""
    return logits_of(model.network, model.tokenizer.encode(texts))


def _expect_learnt(model: Model) -> None:
    unseen = toy_task(len(model.labels), 120, seed=1)
    right = np.mean(np.array(model.predict(unseen.texts)) == unseen.labels)
    _expect(right >= _LEARNT, f"It gets {right:.0%} of the toy task right, short of {_LEARNT:.0%}.")


@_check(
    "has usable settings",
    "Declare each setting as Field(default, description=...), and keep each preset in range.",
)
def _settings(trial: _Trial) -> None:
    for name, field in trial.spec.settings.items():
        _expect(not field.is_required(), f"The setting {name} has no default.")
        _expect(field.description or name in Config.model_fields, f"{name} has no description.")
    for preset in trial.spec.preset_names:
        trial.spec.configure(preset)


@_check(
    "has the right shapes",
    "Subclass Network. Make embed return [tokens, dimensions], and classify [texts, classes]: "
    "batch.padded(vectors) or batch.owners tells which text each token belongs to.",
)
def _shapes(trial: _Trial) -> None:
    config = trial.spec.configure(trial.preset)
    tokenizer: Tokenizer
    if not trial.spec.has_own_tokenizer:
        tokenizer, dimensions = WordTokenizer.gather(_TEXTS, "words")[0], config.dimensions
    else:
        tokenizer, dimensions = trial.spec.tokenizer.start(config), 0
    batch = tokenizer.encode(_TEXTS)
    network = trial.spec.build(config, torch.zeros(len(tokenizer), dimensions), 2)
    _expect(isinstance(network, Network), f"build returns a {type(network).__name__}.")
    vectors = network.embed(batch.ids)
    _expect(
        vectors.dim() == 2 and len(vectors) == len(batch.tokens),
        f"embed returns {list(vectors.shape)} for {len(batch.tokens)} tokens.",
    )
    shape = list(network.classify(vectors, batch).shape)
    _expect(shape == [2, 2], f"classify returns {shape} for 2 texts and 2 classes.")


@_check(
    "learns a toy task",
    "Return raw logits, detach nothing on the way to them, and keep every layer in an attribute "
    "or an nn.ModuleList. If it is only slow to learn, raise the debug preset's learning_rate.",
)
def _learns(trial: _Trial) -> None:
    _expect_learnt(model := trial.train(2))
    trial.trained = model


@_check("takes three classes", "Size the last layer by the `classes` argument, not by 2.")
def _three_classes(trial: _Trial) -> None:
    _expect_learnt(trial.train(3))


@_check(
    "takes one-token texts",
    "Pad a text that is shorter than a filter, never divide by its length less one, "
    "and give squeeze() the axis to drop.",
)
def _one_token(trial: _Trial) -> None:
    for texts in (["good"], ["qzxqzx"], ["good", "bad"]):  # the second word is unknown
        logits = _logits(trial.model, texts)
        is_sound = logits.shape == (len(texts), 2) and np.isfinite(logits).all()
        _expect(is_sound, f"The logits of {texts} are {logits.tolist()}.")


@_check(
    "is independent of the batch",
    "Leave padding out of every mean, maximum and softmax with the mask from batch.padded(), let "
    "no layer run from one text into the next, and use nn.Dropout, which is off when scoring.",
)
def _independent(trial: _Trial) -> None:
    texts, long = [*_TEXTS, "the film was a film of this room"], " ".join(_TEXTS * 15)
    alone = np.concatenate([_logits(trial.model, [text]) for text in texts])
    among = _logits(trial.model, [long, *texts, long])[1:-1]
    _expect_same(alone, among, "when a text is scored beside others")


@_check(
    "has a forward that equals its definition",
    "Make forward(batch) return what classify(embed(batch.ids), batch) does, or remove forward.",
)
def _forward(trial: _Trial) -> None:
    network = trial.model.network
    for rows in (
        2,
        FAST_FROM // 7 // token_cost(network),
    ):  # a toy text has 7 tokens or more, so these go fast
        batch = trial.model.tokenizer.encode(toy_task(2, rows).texts)
        plain = network.classify(network.embed(batch.ids), batch)
        _expect_same(network(batch).numpy(), plain.numpy(), "between forward and classify")


@_check(
    "saves and loads",
    "Keep every tensor in a parameter or a registered buffer, and draw no random numbers that are "
    "not saved. If training changes a size, return the network from a load_model hook.",
)
def _saves(trial: _Trial) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        loaded = load(trial.model.save(Path(scratch, "model")), device="cpu")
    _expect_same(_logits(trial.model, _TEXTS), _logits(loaded, _TEXTS), "after saving and loading")


@_check(
    "can be explained",
    "Compute classify from its `vectors`, in torch and with gradients, not from batch.ids. Make "
    "embed return zeros for the id UNKNOWN, as WordVectors does.",
)
def _explains(trial: _Trial) -> None:
    model = trial.model
    _expect(not model.network.embed(torch.tensor([UNKNOWN])).any(), "embed(UNKNOWN) is not zero.")
    for method in model.methods:
        why = model.explain(_TEXTS[0], method)
        _expect(any(token.score for token in why.tokens), f"{method} scores every word 0.")
        error = why.convergence_error or 0
        _expect(error < 0.1, f"The scores of {method} miss the change in output by {error:.0%}.")


@_check(
    "reports its epochs and stops",
    "In train_model, report each epoch with the figures from training.measure(). Look at "
    "training.stop between steps, and then return the best network so far or raise Stopped.",
)
def _stops(trial: _Trial) -> None:
    _expect(trial.model.training.epochs, "Training reported no epoch.")
    stop = threading.Event()
    with suppress(Stopped):
        model = trial.train(2, stop=stop, progress=lambda event: stop.set())
        _expect(model.training.stopped_early, "Training ran to its end after it was told to stop.")
