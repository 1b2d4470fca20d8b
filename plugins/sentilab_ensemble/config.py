"""Which models an ensemble holds, and with what settings."""

from typing import Any, Self

from pydantic import Field, model_validator

from sentilab.plugin import Config, ModelSpec, SentilabError, find_model

# Of the common settings, all members share these, since they read the same rows and words.
_READING = {
    "validation_share", "vectors", "dimensions", "tokens", "min_count", "keep_pretrained_words",
    "max_tokens",
}  # fmt: skip
# They share these too, unless `member_settings` says otherwise. The rest are each one's own.
_SHARED = _READING | {"epochs", "batch_size", "class_balance"}
IGNORES = tuple(name for name in Config.model_fields if name not in _SHARED)

PRESETS: dict[str, dict[str, Any]] = {
    "debug": {
        "members": ("nbsvm", "textcnn"), "member_preset": "debug", "dimensions": 16, "epochs": 3,
    },
}  # fmt: skip


class EnsembleConfig(Config):
    members: tuple[str, ...] = Field(
        ("nbsvm", "sakcnn", "sakcnn"),
        min_length=2,
        max_length=16,
        description="The models to train, in order. A repeated one gets another seed.",
    )
    member_preset: str = Field("default", description="The preset that each member starts from.")
    member_settings: dict[str, dict[str, Any]] = Field(
        {}, description='Changes to the members\' settings, such as {"sakcnn": {"units": 48}}.'
    )

    @model_validator(mode="after")
    def _members_can_be_configured(self) -> Self:
        if unknown := self.member_settings.keys() - self.members:
            raise SentilabError(f"member_settings names {min(unknown)!r}, which is no member.")
        self.member_configs()
        return self

    def member_configs(self) -> list[tuple[ModelSpec, Config]]:
        return [(spec, self._configure(spec)) for spec in map(find_model, self.members)]

    def _configure(self, spec: ModelSpec) -> Config:
        given = self.member_settings.get(spec.name, {})
        if issubclass(spec.config, EnsembleConfig):
            raise SentilabError("An ensemble cannot be a member. List its members instead.")
        if spec.has_own_tokenizer:
            raise SentilabError(f"{spec.name} has its own tokenizer, so it cannot be a member.")
        if common := given.keys() & _READING:
            raise SentilabError(f"All members share {min(common)}, so set it on the ensemble.")
        return spec.configure(self.member_preset, **self.model_dump(include=_SHARED) | given)


def settle(config: EnsembleConfig) -> EnsembleConfig:
    """Spell out every member's settings, so that a checkpoint leans on no default or preset."""
    spelt = {}
    for spec, own in config.member_configs():
        names = (spec.settings.keys() - _SHARED) | config.member_settings.get(spec.name, {}).keys()
        spelt[spec.name] = own.model_dump(mode="json", include=names)
    return config.model_copy(update={"member_settings": spelt, "member_preset": "default"})
