"""What a call to `train` asks for, checked before any long work begins."""

from pathlib import Path
from typing import Any

import numpy as np

from sentilab.data import Dataset, match_labels, read
from sentilab.data.labels import ordered
from sentilab.errors import SentilabError, notify
from sentilab.model import Model, load
from sentilab.plugin import Config, find_model
from sentilab.training import distilling
from sentilab.training.rows import Targets, split

Source = Model | str | Path  # a model, or what `load` takes


class Plan:
    def __init__(
        self,
        model: str,
        data: Dataset | str | Path | None,
        preset: str,
        seed: int,
        validation: Dataset | str | Path | None,
        init: Source | None,
        teacher: Source | None,
        unlabelled: distilling.Texts | None,
        soft_targets: Any,
        row_weights: Any,
        settings: dict[str, Any],
    ) -> None:
        if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**32:
            raise SentilabError(
                f"The seed must be a whole number from 0 to {2**32 - 1}, not {seed!r}."
            )
        self.spec, self.seed = find_model(model), seed
        self.parent, self.teacher = (
            load(source) if isinstance(source, str | Path) else source for source in (init, teacher)
        )
        self.config = self._configure(preset, settings)
        self.data = read(data) if isinstance(data, str | Path | list | tuple) else data
        self.unlabelled = [] if unlabelled is None else distilling.texts_in(unlabelled)
        if self.unlabelled and not self.teacher:
            raise SentilabError("Unlabelled texts need a teacher, which labels them.")
        if self.data is None and not self.unlabelled:
            raise SentilabError("Give labelled data, or else a teacher and unlabelled texts.")

        validation = read(validation) if isinstance(validation, str | Path) else validation
        self.ancestors = [model for model in (self.parent, self.teacher) if model]
        self.classes = self._classes()
        if self.teacher:
            distilling.teachers_columns(self.teacher, self.classes)
        if validation:
            match_labels(validation.classes, self.classes)
        self.seen = self._seen([rows for rows in (self.data, validation) if rows])
        self.labelled: Targets | None = None
        self.held_out = validation and validation.select(
            ~np.isin(validation.text_hashes, self.seen)
        )
        if (data := self.data) is not None:
            share, spare = self.config.validation_share, self._spare(data)
            trains, self.held_out = split(data, validation, share, seed, self.seen, spare)
            every = Targets.of(data, self.classes, soft_targets, row_weights)
            self.labelled = every.select(trains & (every.weights > 0))

    def targets(self) -> tuple[Targets, Targets]:
        """The training rows and the validation rows. A teacher may take long over them."""
        rows = self.labelled
        held_out = self.held_out and Targets.of(self.held_out, self.classes)
        if self.teacher and rows:
            rows = distilling.softened(rows, self.teacher, self.classes)
        if self.teacher and self.unlabelled:
            taught = distilling.taught(self.unlabelled, self.teacher, self.classes)
            share = self.config.validation_share
            held_out = held_out or taught.select(
                distilling.hold_out(taught, share, self.seed, self.seen)
            )
            taught = taught.select(~np.isin(taught.hashes, held_out.hashes))
            rows = rows + taught if rows else taught
        if not (rows and rows.texts and held_out):
            raise SentilabError("No row is left to train on.")
        return rows, held_out

    def _configure(self, preset: str, settings: dict[str, Any]) -> Config:
        spec = self.spec
        # Several models are often given the same settings, so one that has no use is not an error.
        if ignored := [name for name in settings if name in spec.ignores]:
            notify(f"{spec.name} has no use for {', '.join(ignored)}.")
        used = {name: value for name, value in settings.items() if name not in ignored}
        return spec.settle(spec.configure(preset, **self._with_inherited(used)))

    def _with_inherited(self, given: dict[str, Any]) -> dict[str, Any]:
        """A continued model has its parent's tokens and vectors and, unless given, its sizes."""
        if (parent := self.parent) is None:
            return given
        if parent.architecture != self.spec.name:
            raise SentilabError(
                f"{parent.name} is a {parent.architecture}, "
                f"so a {self.spec.name} cannot continue from it."
            )
        own = self.spec.config.model_fields.keys() - Config.model_fields.keys()
        inherited = parent.config.model_dump(include={*own, "tokens", "vectors", "dimensions"})
        sources = {"tokens", "vectors"}
        if self.spec.has_own_tokenizer:  # its network goes on whole, whatever a setting names
            sources |= {n for n in own if self.spec.config.model_fields[n].annotation is str}
        for name in given.keys() & sources:
            if given[name] == "auto":
                del given[name]
            elif Path(given[name]).name != Path(inherited[name]).name:
                raise SentilabError(
                    f"The weights of {parent.name} belong to the {name} {inherited[name]!r}, so "
                    f"training cannot continue with {given[name]!r}. Leave {name} unset."
                )
        return inherited | given

    def _classes(self) -> list[str]:
        classes = self.data.classes if self.data else ordered(self.ancestors[-1].labels)
        if not self.parent or not self.spec.has_own_tokenizer:
            return classes
        # Such a network goes on whole, with its own classes in their own order.
        spelt = {own: x for x, own in match_labels(classes, self.parent.labels).mapping.items()}
        return [spelt.get(own, own) for own in self.parent.labels]

    def _seen(self, labelled: list[Dataset]) -> np.ndarray:
        """The hashes of the texts that the parent or the teacher was trained on."""
        seen = np.zeros(0, np.uint64)
        for model in self.ancestors:
            hashes = np.concatenate([model.rows.training, *map(model.trained_on, labelled)])
            if labelled and not len(hashes):
                notify(
                    f"{model.name} does not say which texts it was trained on. If these are among "
                    "them, the validation figures are too high."
                )
            seen = np.append(seen, hashes)
        return seen

    def _spare(self, data: Dataset) -> np.ndarray:
        """The hashes of the texts that the parent or the teacher had, and was not trained on."""
        had = [
            data.text_hashes if data.fingerprint == m.training.fingerprint else m.rows.validation
            for m in self.ancestors
        ]
        return np.concatenate([np.zeros(0, np.uint64), *had])
