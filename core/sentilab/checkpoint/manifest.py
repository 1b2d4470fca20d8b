"""What `config.json` says of a model."""

from pathlib import PureWindowsPath
from typing import Annotated, Any

from pydantic import BaseModel, Field, field_validator

from sentilab import hub
from sentilab.limits import MAX_CLASSES
from sentilab.metrics import ENOUGH_ROWS, SIGNIFICANT, Calibration, with_interval
from sentilab.plugin import Epoch

FORMAT_VERSION = 2

Share = Annotated[float, Field(ge=0, le=1)]


class Parent(BaseModel):
    """How the model that training continued from does on the same validation rows."""

    accuracy: Share
    p_value: Share  # of McNemar's test against the new model


class Record(BaseModel):
    """How a model was trained. It holds no text and no path. Another library's has no figures."""

    data: str = ""
    fingerprint: str = ""
    rows: int = 0
    validation_rows: int = 0
    majority_baseline: Share = 0
    preset: str = "default"
    seed: int = 0
    continued_from: str | None = None
    parent: Parent | None = None
    teacher: str | None = None
    earlier_data: list[str] = []  # the fingerprints of what its parents and teachers learnt from
    has_labels: bool = True  # if not, the figures measure agreement with the teacher
    device: str = ""
    seconds: float = 0
    finished_at: str = ""
    stopped_early: bool = False
    epochs: list[Epoch] = []
    accuracy: Share = 0  # of the kept epoch, on the validation rows
    f1: Share = 0
    notes: list[str] = []
    about: str = ""  # Markdown that the model's maker adds to its card

    @field_validator("data")
    @classmethod
    def _without_folders(cls, name: str) -> str:
        path = PureWindowsPath(name)  # which knows both kinds of slash
        return path.name if path.anchor or name.startswith((".", "~")) else name

    @property
    def every_fingerprint(self) -> list[str]:
        return [*filter(None, [self.fingerprint]), *self.earlier_data]

    @property
    def accuracy_reading(self) -> str:
        rows = self.validation_rows
        return with_interval(self.accuracy, rows) if rows else "not measured"

    @property
    def summary(self) -> str:
        if not self.validation_rows:
            return "It was trained elsewhere. Evaluate it on your own rows to see how good it is."
        measure = "Accuracy" if self.has_labels else f"Agreement with {self.teacher}"
        summary = (
            f"{measure} {self.accuracy_reading} and macro-F1 {self.f1:.1%} on "
            f"{self.validation_rows:,} validation rows, where always answering the commonest "
            f"class gets {self.majority_baseline:.1%}."
        )
        if self.validation_rows < ENOUGH_ROWS:
            summary += " So few rows cannot tell how good it is."
        return f"{summary} {self.against_parent}".rstrip()

    @property
    def against_parent(self) -> str:
        if self.parent is None:
            return ""
        if self.parent.p_value >= SIGNIFICANT:
            verdict = "these rows cannot tell whether continuing helped"
        else:
            verdict = f"continuing {'helped' if self.accuracy > self.parent.accuracy else 'hurt'}"
        accuracy = with_interval(self.parent.accuracy, self.validation_rows)
        return f"Its parent, {self.continued_from}, gets {accuracy} on the same rows: {verdict}."


class Manifest(BaseModel):
    format_version: int = Field(default=FORMAT_VERSION, ge=1, le=FORMAT_VERSION)
    model: str
    config: dict[str, Any]
    labels: list[Annotated[str, Field(min_length=1)]] = Field(min_length=2, max_length=MAX_CLASSES)
    calibration: Calibration
    training: Record
    files: list[str] = []  # the tokenizer's and the network's own

    @field_validator("files")
    @classmethod
    def _only_data(cls, names: list[str]) -> list[str]:
        if wrong := [name for name in names if not hub.is_data_file(name)]:
            raise ValueError(f"{wrong[0]!r} is not a .json, .safetensors, .txt or .model file")
        return names

    @field_validator("labels")
    @classmethod
    def _distinct(cls, labels: list[str]) -> list[str]:
        if len(set(labels)) < len(labels):
            raise ValueError("a label occurs twice")
        return labels

    @field_validator("calibration")
    @classmethod
    def _sensible(cls, calibration: Calibration) -> Calibration:
        if not (0.01 <= calibration.temperature <= 100 and 0 <= calibration.unsure_below <= 1):
            raise ValueError("temperature must be from 0.01 to 100, and unsure_below from 0 to 1")
        return calibration
