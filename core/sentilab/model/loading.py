"""`sentilab.load`: a model from a name, a folder, a zip file or the Hub."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import torch

from sentilab import checkpoint, hub, paths
from sentilab.checkpoint import Record, Rows, Store
from sentilab.errors import SentilabError, notify
from sentilab.limits import MAX_MODEL_BYTES
from sentilab.metrics import Calibration
from sentilab.model.default import ENGLISH, MANY_LANGUAGES, DefaultModel
from sentilab.model.model import Model
from sentilab.nn import devices
from sentilab.plugin import Batch, logits_of
from sentilab.plugin.registry import import_foreign, registry


def load(
    source: str | Path | None = None,
    revision: str | None = None,
    token: str | None = None,
    *,
    device: str = "auto",
) -> Model:
    """A bundled or trained model by its name, a folder, a zip file, or owner/name[@revision].

    With none, it is the general model, which hands texts that are not English to another.
    """
    devices.choose(device)
    if source is None:
        return load_default(device)
    if revision is None and (path := _find(source)):
        model = load_archive(path) if path.is_file() else _open_folder(path.resolve().name, path)
    else:
        from huggingface_hub.constants import HF_HUB_CACHE

        folder = None if hub.login_is_withheld() else Path(HF_HUB_CACHE)
        wanted = f"{source}@{revision}" if revision else str(source)
        model = load_from_hub(wanted, token=token, cache=folder)
    return replace(model, device=device)


def load_default(device: str = "auto") -> DefaultModel:
    english, other = (paths.BUNDLED_CHECKPOINTS / name for name in (ENGLISH, MANY_LANGUAGES))
    fallback = cache(partial(load, other, device=device))
    return DefaultModel(**vars(load(english, device=device)), fallback=fallback)


def load_from_hub(
    source: str,
    *,
    token: str | bool | None,
    most_bytes: int | None = None,
    cache: Path | None = None,
) -> Model:
    """From an id or a link, and never from a local path. False for a token is anonymous."""
    source = hub.id_of_link(source)
    with hub.model_folder(source, token, most_bytes or MAX_MODEL_BYTES, cache) as folder:
        return _open_folder(hub.split_id(source)[0].partition("/")[2], folder)


def load_archive(zip_path: str | Path, *, most_bytes: int | None = None) -> Model:
    """A zipped checkpoint, whose files may come to `most_bytes` once unpacked."""
    return _open(*checkpoint.unpack(Path(zip_path), most_bytes or MAX_MODEL_BYTES))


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
    newer = max(stored, here, key=lambda folder: (folder / checkpoint.MANIFEST).stat().st_mtime_ns)
    kind = "stored model" if newer is stored else "folder"
    notify(f"Loaded the {kind} {here.name}, which was saved after its namesake.")
    return newer


def _open_folder(name: str, folder: Path) -> Model:
    if checkpoint.is_checkpoint(folder) or not (found := import_foreign(folder)):
        return _open(name, checkpoint.read_files(folder, name))
    # Its probabilities stay as its own library gives them.
    calibration = Calibration(1, unsure_below=1 / len(found.labels) + 0.1, fades=False)
    return Model(
        found.network.eval().requires_grad_(False), found.tokenizer, found.labels, calibration,
        "auto", name, found.spec.name, found.config, Record(), Rows(),
    )  # fmt: skip


def _open(name: str, files: Mapping[str, bytes]) -> Model:
    saved = checkpoint.decode(name, files)
    try:
        registry().model(saved.manifest.model)
    except SentilabError as error:
        raise SentilabError(
            f"{name} needs a plugin: install the one that its card names, and restart any "
            f"running page. {error}"
        ) from None
    model = Model.from_checkpoint(saved, name, "auto")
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
    tokens = np.arange(8, dtype=np.int32) % len(model.tokenizer)
    text = Batch(tokens, np.arange(8) == 0, np.array([0, 8]))
    logits = logits_of(model.network, model.tokenizer.cut(text))
    if logits.shape != (1, len(model.labels)) or not np.isfinite(logits).all():
        raise ValueError("its network does not give a finite score for each label.")
