"""The model that users hold: a classifier that can also be explained, saved and loaded."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sentilab import checkpoint, explain
from sentilab.card import write_card
from sentilab.checkpoint import Checkpoint, Manifest, Record
from sentilab.classifier import Classifier
from sentilab.errors import SentilabError
from sentilab.explain import DEFAULT_METHOD, Driver, Explanation, Flip
from sentilab.nn import devices
from sentilab.nn.config import Config
from sentilab.registry import registry
from sentilab.specs import Saved
from sentilab.store import Store
from sentilab.text.vocabulary import Vocabulary


@dataclass(eq=False, repr=False)
class Model(Classifier):
    name: str
    architecture: str
    config: Config
    training: Record
    row_hashes: np.ndarray  # of the texts that it was trained and validated on

    @property
    def methods(self) -> list[str]:
        """The methods of explanation that apply to this model."""
        return explain.methods_for(self)

    def explain(
        self, text: str, method: str = DEFAULT_METHOD, *, label: str | None = None
    ) -> Explanation:
        """Score each word for the model's answer, or for `label`, and test those scores."""
        return explain.explain(self, text, method, label)

    def flip(self, text: str) -> Flip | None:
        """A few deleted or replaced words that change the answer, or None if none are found."""
        return explain.find_flip(self, text)

    def drivers(self, texts: Sequence[str], count: int = 15) -> dict[str, list[Driver]]:
        """For each class, the phrases that most push these texts towards it."""
        return explain.driving_phrases(self, texts, count)

    def save(self, folder: str | Path | None = None, *, overwrite: bool = False) -> Path:
        """Write a checkpoint: into the folder, or by the model's name among the user's models."""
        target = Path(folder).expanduser().resolve() if folder else Store().new_folder(self.name)
        saved = self._checkpoint()
        description = registry().model(self.architecture).description
        checkpoint.write(
            target, saved, write_card(target.name, description, saved.manifest), overwrite
        )
        return target

    def __repr__(self) -> str:
        return f"<Model {self.name}: {self.architecture}, {' / '.join(self.labels)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        # As a checkpoint, so that a worker finds the network's class through its own plugins.
        return _restore, (self._checkpoint(), self.name, self.device)

    def _checkpoint(self) -> Checkpoint:
        manifest = Manifest(
            model=self.architecture,
            config=self.config.model_dump(mode="json"),
            labels=self.labels,
            calibration=self.calibration,
            training=self.training,
        )
        weights = dict(self.network.state_dict())
        return Checkpoint(manifest, self.vocabulary.words, weights, self.row_hashes)


def load(source: str | Path, *, device: str = "auto") -> Model:
    """A bundled or trained model by its name, or a checkpoint by its folder."""
    devices.choose(device)
    folder = _find(source).resolve()
    try:
        return _restore(checkpoint.read(folder), folder.name, device)
    except RuntimeError as error:  # torch's word that the weights do not fit the config
        raise checkpoint.damaged(folder, error) from None


def _find(source: str | Path) -> Path:
    folders = Store().folders()
    if isinstance(source, str) and source in folders:
        return folders[source]
    if (folder := Path(source).expanduser()).is_dir():
        return folder
    raise SentilabError(
        f"{str(source)!r} is neither a folder nor a model's name. "
        f"The models are {', '.join(folders)}."
    )


def _restore(saved: Checkpoint, name: str, device: str) -> Model:
    manifest = saved.manifest
    spec = registry().model(manifest.model)
    config = spec.configure(**manifest.config)
    if config.tokens == "auto":
        raise SentilabError(f"The config of {name} does not say what its tokens are.")
    vocabulary = Vocabulary(saved.words, config.tokens, config.max_tokens)
    network = registry().hook.load_model(
        saved=Saved(spec, config, len(vocabulary), len(manifest.labels), saved.weights)
    )
    return Model(
        network.eval().requires_grad_(False), vocabulary, manifest.labels, manifest.calibration,
        device, name, spec.name, config, manifest.training, saved.row_hashes,
    )  # fmt: skip


def by_name(models: Model | Sequence[Model]) -> dict[str, Model]:
    """One or more models under names that tell them apart."""
    named: dict[str, Model] = {}
    for model in [models] if isinstance(models, Model) else models:
        named[f"{model.name} ({len(named) + 1})" if model.name in named else model.name] = model
    if not named:
        raise SentilabError("Choose at least one model.")
    return named
