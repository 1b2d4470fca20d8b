"""The model that users hold: a classifier that can also be explained, saved and shared."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sentilab import checkpoint
from sentilab.checkpoint import Checkpoint, Manifest, Record, Rows, Store
from sentilab.data import Dataset
from sentilab.errors import SentilabError
from sentilab.model.classifier import Classifier
from sentilab.plugin import Config, Saved, find_model, load_network

if TYPE_CHECKING:
    from sentilab.explain import Driver, Explanation, Flip

DEFAULT_METHOD = "integrated-gradients"


@dataclass(eq=False, repr=False)
class Model(Classifier):
    """Explaining and publishing are packages of their own, to which its methods are doors."""

    name: str
    architecture: str
    config: Config
    training: Record
    rows: Rows

    @property
    def methods(self) -> list[str]:
        """The methods of explanation that apply to this model."""
        from sentilab.explain import methods_for

        return methods_for(self)

    def explain(
        self, text: str, method: str = DEFAULT_METHOD, *, label: str | None = None
    ) -> Explanation:
        """Score each word for the model's answer, or for `label`, and test those scores."""
        from sentilab.explain import explain

        return explain(self, text, method, label)

    def flip(self, text: str) -> Flip | None:
        """A few deleted or replaced words that change the answer, or None if none are found."""
        from sentilab.explain import find_flip

        return find_flip(self, text)

    def drivers(self, texts: Sequence[str], count: int = 15) -> dict[str, list[Driver]]:
        """For each class, the phrases that most push these texts towards it."""
        from sentilab.explain import driving_phrases

        return driving_phrases(self, texts, count)

    def push(self, repo: str, *, private: bool = True, token: str | None = None) -> str:
        """Send it to owner/name on the Hub, in one commit, and return the URL.

        Without a token, the saved login is used, except on a Space.
        """
        from sentilab.publishing.push import push

        return push(self, repo, private=private, token=token)

    def for_text(self, text: str) -> Model:
        return self

    def trained_on(self, data: Dataset) -> np.ndarray:
        """The hashes of the texts that it or an ancestor was trained on.

        Publishing drops them, but the very data that such a model learnt from is recognised.
        """
        known, record = self.rows.training, self.training
        if data.fingerprint not in record.every_fingerprint:
            return known
        if np.isin(data.text_hashes, known).mean() >= 0.4:  # at most half of it was held out
            return known
        rows, _ = data.split(self.config.validation_share, record.seed)
        has_own_split = len(rows) == record.rows and not (record.continued_from or record.teacher)
        return np.append(known, (rows if has_own_split else data).text_hashes)

    @property
    def card(self) -> str:
        """Its model card, in Markdown."""
        return checkpoint.write_card(self.name, self._manifest())

    def save(self, folder: str | Path | None = None, *, overwrite: bool = False) -> Path:
        """Write a checkpoint: into the folder, or by the model's name among the user's models."""
        target = Path(folder or Store().new_folder(self.name, overwrite)).expanduser().resolve()
        saved = self.to_checkpoint()
        files = checkpoint.encode(saved, checkpoint.write_card(target.name, saved.manifest))
        checkpoint.write(target, files, overwrite)
        return target

    def keep_in(self, store: Store, name: str = "") -> Path:
        """Save it under this name or its own or, so as never to lose it, the next free one."""
        wanted = name or self.name
        while True:
            self.name = store.free_name(wanted)
            with suppress(checkpoint.NameTakenError):  # another process has just taken it
                return self.save(store.new_folder(self.name))

    def to_checkpoint(self) -> Checkpoint:
        files = self.tokenizer.files() | self.network.files()
        return Checkpoint(self._manifest(*files), dict(self.network.state_dict()), files, self.rows)

    @staticmethod
    def from_checkpoint(saved: Checkpoint, name: str, device: str) -> Model:
        manifest = saved.manifest
        spec = find_model(manifest.model)
        try:  # files from anywhere can trip a plugin in any way
            config = spec.configure(**manifest.config)
        except SentilabError as error:
            raise _misfit(name, spec.name, error) from None
        try:
            tokenizer = spec.tokenizer.load(config, saved.files)
        except Exception as error:
            raise checkpoint.damaged(name, f"{' or '.join(saved.files)}: {error}") from None
        try:
            sizes = len(tokenizer), len(manifest.labels)
            network = load_network(Saved(spec, config, *sizes, saved.weights, saved.files))
        except Exception as error:
            raise _misfit(name, spec.name, error) from None
        return Model(
            network.eval().requires_grad_(False), tokenizer, manifest.labels, manifest.calibration,
            device, name, spec.name, config, manifest.training, saved.rows,
        )  # fmt: skip

    def __repr__(self) -> str:
        return f"<Model {self.name}: {self.architecture}, {' / '.join(self.labels)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        # As a checkpoint, so that a worker finds the network's class through its own plugins.
        return Model.from_checkpoint, (self.to_checkpoint(), self.name, self.device)

    def _manifest(self, *files: str) -> Manifest:
        return Manifest(
            model=self.architecture,
            config=self.config.model_dump(mode="json"),
            labels=self.labels,
            calibration=self.calibration,
            training=self.training,
            files=list(files),
        )


def _misfit(name: str, architecture: str, error: Exception) -> SentilabError:
    return SentilabError(
        f"{name} has all its files, but they do not fit the architecture {architecture} as it is "
        "now. If its plugin has changed since, restore that version or train again. "
        f"{' '.join(str(error).split())[:300]}"
    )


def by_name(models: Model | Sequence[Model]) -> dict[str, Model]:
    """One or more models under names that tell them apart."""
    named: dict[str, Model] = {}
    for model in [models] if isinstance(models, Model) else models:
        named[f"{model.name} ({len(named) + 1})" if model.name in named else model.name] = model
    if not named:
        raise SentilabError("Choose at least one model.")
    return named
