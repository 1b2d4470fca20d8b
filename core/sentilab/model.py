"""The model that users hold: a classifier that can also be explained, saved and shared."""

import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from sentilab import checkpoint, distribution, explain, hub
from sentilab.card import write_card
from sentilab.checkpoint import Checkpoint, Manifest, Record, Rows
from sentilab.classifier import Classifier
from sentilab.data import Dataset
from sentilab.errors import SentilabError, notify
from sentilab.explain import DEFAULT_METHOD, Driver, Explanation, Flip
from sentilab.nn import devices
from sentilab.nn.batch import Batch
from sentilab.nn.config import Config
from sentilab.nn.scoring import logits_of
from sentilab.registry import find_model, load_network, registry
from sentilab.specs import Saved
from sentilab.store import Store
from sentilab.text.vocabulary import Vocabulary


@dataclass(eq=False, repr=False)
class Model(Classifier):
    name: str
    architecture: str
    config: Config
    training: Record
    rows: Rows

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

    def trained_on(self, data: Dataset) -> np.ndarray:
        """The hashes of the texts that it or an ancestor was trained on.

        A published model has none, but its split of the data that it learnt from can be redone.
        """
        if len(self.rows.training) or data.fingerprint != self.training.fingerprint:
            return self.rows.training
        rows, _ = data.split(self.config.validation_share, self.training.seed)
        has_own_split = len(rows) == self.training.rows and not self.training.continued_from
        return (rows if has_own_split else data).text_hashes

    @property
    def card(self) -> str:
        """Its model card, in Markdown."""
        return write_card(self.name, self._checkpoint().manifest)

    def save(self, folder: str | Path | None = None, *, overwrite: bool = False) -> Path:
        """Write a checkpoint: into the folder, or by the model's name among the user's models."""
        target = Path(folder or Store().new_folder(self.name, overwrite)).expanduser().resolve()
        saved = self._checkpoint()
        files = checkpoint.encode(saved, write_card(target.name, saved.manifest))
        checkpoint.write(target, files, overwrite)
        return target

    def push(self, repo: str, *, private: bool = True, token: str | None = None) -> str:
        """Send it to owner/name on the Hub, in one commit, and return the URL.

        A public model's vocabulary reveals words of its training texts. Without a token, the
        saved login is used, except on a Space.
        """
        hub.check_push(repo, private=private, token=token)
        files = self.published_files(repo) | {distribution.WHEEL: distribution.wheel()}
        return hub.commit(
            repo, "model", files, message=f"Push a {self.architecture} model",
            replacing=[checkpoint.ROWS, "sentilab-*.whl"], private=private, token=token,
        )  # fmt: skip

    def published_files(self, repo: str = "") -> dict[str, bytes]:
        """Its checkpoint without the row hashes, which tell whether a text was trained on."""
        saved = self._checkpoint()
        card = write_card(repo.partition("/")[2] or self.name, saved.manifest, repo)
        return checkpoint.encode(Checkpoint(saved.manifest, saved.words, saved.weights), card)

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
        return Checkpoint(manifest, self.vocabulary.words, weights, self.rows)


def load(
    source: str | Path,
    revision: str | None = None,
    token: str | None = None,
    *,
    device: str = "auto",
) -> Model:
    """A bundled or trained model by its name, a folder, a zip file, or owner/name[@revision]."""
    devices.choose(device)
    if revision is None and (path := _find(source)):
        if path.is_file():
            return replace(load_archive(path), device=device)
        return _open(path.resolve().name, checkpoint.read_files(path), device)
    from huggingface_hub.constants import HF_HUB_CACHE

    cache = None if hub.login_is_withheld() else Path(HF_HUB_CACHE)
    wanted = f"{source}@{revision}" if revision else str(source)
    return replace(load_from_hub(wanted, token=token, cache=cache), device=device)


def load_from_hub(
    repo_at_revision: str,
    *,
    token: str | bool | None,
    most_bytes: int | None = None,
    cache: Path | None = None,
) -> Model:
    """A model from the Hub, never from a local path. False for a token is anonymous.

    A cache answers anyone while the Hub cannot be reached, so the usual one goes only with the
    saved login. Another caller gets the `cache` that is given, or none.
    """
    repo_at_revision = hub.id_of_link(repo_at_revision)
    repo, _ = hub.split_id(repo_at_revision)
    is_owner = token in (None, True) and not hub.login_is_withheld()
    with tempfile.TemporaryDirectory() as throwaway:
        try:
            folder = hub.snapshot(
                repo_at_revision,
                checkpoint.REQUIRED,
                token=token,
                most_bytes=checkpoint.MOST_BYTES if most_bytes is None else most_bytes,
                cache=cache or (None if is_owner else Path(throwaway)),
            )
        except hub.NoSuchFileError as error:
            raise SentilabError(f"{error} It is not a Sentilab model: check the id.") from None
        return _open(repo.partition("/")[2], checkpoint.read_files(folder, checkpoint.REQUIRED))


def load_archive(zip_path: str | Path, *, most_bytes: int | None = None) -> Model:
    """A zipped checkpoint, whose files may come to `most_bytes` once unpacked."""
    limit = checkpoint.MOST_BYTES if most_bytes is None else most_bytes
    name, files = checkpoint.unpack(Path(zip_path), limit)
    return _open(name, files)


def _find(source: str | Path) -> Path | None:
    """Where it is on this machine, or None if it is a Hub id."""
    folders = Store().folders()
    if isinstance(source, str) and source in folders:
        return _saved_last(folders[source], Path(source))
    with suppress(OSError, RuntimeError):  # a name that is too long, or an unknown ~user
        if source and (path := Path(source).expanduser()).exists():
            return path
    if isinstance(source, str) and hub.is_id(hub.id_of_link(source)):
        return None
    if source in registry().models:
        raise SentilabError(
            f"{source} is an architecture: train it first, or choose from {', '.join(folders)}."
        )
    raise SentilabError(
        f"{hub.without_tokens(str(source))[:200]!r} is not a model's name, a folder or a Hub id. "
        f"The models are {', '.join(folders)}."
    )


def _saved_last(stored: Path, here: Path) -> Path:
    """Of a stored model and a folder of the same name, the one that the user has just made."""
    if not checkpoint.is_checkpoint(here) or here.samefile(stored):
        return stored
    older, newer = sorted(
        [stored, here], key=lambda f: (f / checkpoint.MANIFEST).stat().st_mtime_ns
    )
    notify(f"Loaded {newer.resolve()}, which was saved after its namesake {older.resolve()}.")
    return newer


def _open(name: str, files: Mapping[str, bytes], device: str = "auto") -> Model:
    saved = checkpoint.decode(name, files)
    try:
        find_model(saved.manifest.model)
    except SentilabError as error:
        raise SentilabError(
            f"{name} needs a plugin: install the one that its card names, and restart any "
            f"running page. {error}"
        ) from None
    try:
        model = _restore(saved, name, device)
    except Exception as error:  # files from anywhere can trip a plugin in any way
        raise SentilabError(
            f"The files of {name} are whole, but do not fit the architecture "
            f"{saved.manifest.model} as it is now. If its plugin has changed since, restore that "
            f"version or train again. {' '.join(str(error).split())[:300]}"
        ) from None
    try:
        _try_out(model)
    except Exception as error:
        raise checkpoint.damaged(name, error) from None
    return model


def _try_out(model: Model) -> None:
    """Find now what would otherwise spoil an answer later."""
    parameters = dict(model.network.named_parameters())
    for name, weight in model.network.state_dict().items():
        if name in parameters and weight.dtype != torch.float32:
            raise ValueError(f"{name} holds {weight.dtype}, and not 16- or 32-bit floats.")
        if weight.isnan().any() or (name in parameters and weight.isinf().any()):
            raise ValueError(f"{name} holds values that are not finite numbers.")
    tokens = np.arange(8, dtype=np.int32) % len(model.vocabulary)
    text = Batch(tokens, np.arange(8) == 0, np.array([0, 8]))
    logits = logits_of(model.network, model.vocabulary.cut(text))
    if logits.shape != (1, len(model.labels)) or not np.isfinite(logits).all():
        raise ValueError("its network does not give a finite score for each label.")


def _restore(saved: Checkpoint, name: str, device: str) -> Model:
    manifest = saved.manifest
    spec = find_model(manifest.model)
    config = spec.configure(**manifest.config)
    if config.tokens == "auto":
        raise SentilabError("its config does not say what its tokens are.")
    vocabulary = Vocabulary(saved.words, config.tokens, config.max_tokens)
    network = load_network(
        Saved(spec, config, len(vocabulary), len(manifest.labels), saved.weights)
    )
    return Model(
        network=network.eval().requires_grad_(False),
        vocabulary=vocabulary,
        labels=manifest.labels,
        calibration=manifest.calibration,
        device=device,
        name=name,
        architecture=spec.name,
        config=config,
        training=manifest.training,
        rows=saved.rows,
    )


def by_name(models: Model | Sequence[Model]) -> dict[str, Model]:
    """One or more models under names that tell them apart."""
    named: dict[str, Model] = {}
    for model in [models] if isinstance(models, Model) else models:
        named[f"{model.name} ({len(named) + 1})" if model.name in named else model.name] = model
    if not named:
        raise SentilabError("Choose at least one model.")
    return named
