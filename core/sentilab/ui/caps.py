"""What a visitor to a public page may ask for. docs/page.md lists these."""

from collections.abc import Mapping, Sequence
from typing import Any

from sentilab import runs
from sentilab.errors import SentilabError
from sentilab.limits import MEGABYTE
from sentilab.plugin.registry import registry
from sentilab.training.vectors import OFFLINE

KEPT_SECONDS, SWEEP_SECONDS = 6 * 3600, 10
QUEUED_REQUESTS = 200
SESSIONS = 300  # each holds a copy of the page's state; the one idle for longest must reload
LOADED_MODELS = 12  # in memory, for everyone together

UPLOAD_BYTES = 25 * MEGABYTE
MODEL_BYTES = 100 * MEGABYTE  # of a download or an import
DISK_BYTES = 10_000 * MEGABYTE  # of all visitors' homes
FILE_BYTES = 2_000 * MEGABYTE  # of all uploads and downloads; past it, the oldest are deleted
EVALUATED_BYTES = 300 * MEGABYTE  # of the rows behind all Evaluate tabs, the owner's too
ROWS, CHARACTERS, TEXT_CHARACTERS = 50_000, 40_000_000, 20_000
MODELS_KEPT, MODELS_AT_ONCE = 10, 4
TRAINING_SECONDS, QUEUED_RUNS = 300, 8
_UNSET_SETTINGS = {
    "epochs": 60,
    "batch_size": 256,
    "max_tokens": TEXT_CHARACTERS,
    "min_count": 1000,
}

_ELSEWHERE = "Run Sentilab on your own machine for more."


def refuse(what: str) -> SentilabError:
    return SentilabError(f"This shared page allows {what}. {_ELSEWHERE}")


def check_texts(texts: Sequence[str]) -> None:
    if len(texts) > ROWS:
        raise refuse(f"{ROWS:,} rows")
    lengths = [len(text) for text in texts]
    if max(lengths, default=0) > TEXT_CHARACTERS or sum(lengths) > CHARACTERS:
        raise refuse(f"{TEXT_CHARACTERS:,} characters in a text, and {CHARACTERS:,} in all")


def check_models(count: int) -> None:
    if count > MODELS_AT_ONCE:
        raise refuse(f"{MODELS_AT_ONCE} models at a time")


def check_training(
    settings: Mapping[str, Mapping[str, Any]], preset: str, texts: Sequence[str]
) -> None:
    check_texts(texts)
    check_models(len(settings))
    for model, own in settings.items():
        _check_size(model, preset, own)
    if runs.active_count() + len(settings) > QUEUED_RUNS:
        raise SentilabError("The queue for training is full. Try again in a few minutes.")


def _check_size(model: str, preset: str, settings: Mapping[str, Any]) -> None:
    """No architecture is known here, so a size may be up to twice its largest preset's."""
    spec = registry().model(model)
    config = spec.configure(preset, **settings)
    if config.vectors not in OFFLINE:
        raise refuse(f"only the vectors {', '.join(OFFLINE)}")
    presets = [spec.configure(name).model_dump() for name in spec.preset_names]
    for key, value in config.model_dump().items():
        usual = [own[key] for own in presets]
        # Free text could name a path, or a model of any size.
        is_free = spec.config.model_fields[key].annotation is str and key != "vectors"
        if (is_free or isinstance(value, dict)) and value not in usual:
            raise refuse(f"no change to {key}")
        most = _UNSET_SETTINGS.get(key) or 2 * max(map(_size, usual))
        if _size(value) > most:
            raise refuse(f"{key} of up to {most}")


def _size(value: object) -> int:
    if isinstance(value, tuple | list):
        return sum(max(_size(item), 1) for item in value)
    return value if isinstance(value, int) and not isinstance(value, bool) else 0
