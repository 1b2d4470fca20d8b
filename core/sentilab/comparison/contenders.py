"""Who is compared, and with which settings."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sentilab.errors import SentilabError
from sentilab.plugin.registry import find_model


@dataclass(frozen=True)
class Contender:
    """An architecture with settings of its own, which override those that all contenders share."""

    model: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    name: str = ""  # for tables and plots; unset, it is made from the model and the settings


def line_up(
    models: Sequence[str | Contender], preset: str, shared: Mapping[str, Any]
) -> list[Contender]:
    """Each contender with its name and all its settings. A mistake in any is refused here.

    A shared setting goes to the models that have it. Presets may name different word vectors, so
    all take those of the first model that uses any.
    """
    given = [Contender(model) if isinstance(model, str) else model for model in models]
    if not given:
        raise SentilabError("Choose at least one model to compare.")
    specs = [find_model(contender.model) for contender in given]
    if unknown := [key for key in shared if not any(key in spec.settings for spec in specs)]:
        raise SentilabError(f"None of these models has a setting {unknown[0]!r}.")

    lined_up: list[Contender] = []
    vectors: dict[str, Any] = {}
    for contender, spec in zip(given, specs, strict=True):
        if "validation_share" in contender.settings:
            raise SentilabError("All models share one split, so set validation_share for all.")
        settings = {key: value for key, value in shared.items() if key in spec.settings}
        if "vectors" in spec.settings:
            config = spec.configure(preset, **settings)
            vectors = vectors or config.model_dump(include={"vectors", "dimensions"})
            settings |= vectors
        settings |= contender.settings
        spec.configure(preset, **settings)
        own = (f"{key}={value}" for key, value in contender.settings.items())
        name = contender.name or " ".join([contender.model, *own])
        lined_up.append(replace(contender, settings=settings, name=name))

    name, count = Counter(contender.name for contender in lined_up).most_common(1)[0]
    if count > 1:
        raise SentilabError(f"{name} is there twice. Drop one, or give it settings of its own.")
    return lined_up
