"""The form of a model's settings, generated from its config."""

import json
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from sentilab.errors import SentilabError
from sentilab.plugin.config import as_typed
from sentilab.plugin.registry import registry
from sentilab.training.vectors import OFFLINE
from sentilab.views import render

# Runs in the browser, and puts the changed fields, as JSON, in place of an event's first input.
# Hundreds of Gradio components, one for each setting of each model, would slow every load.
READ_FORM = """(...values) => {
    const changed = {};
    for (const field of document.querySelectorAll("#settings [data-preset]"))
        if (field.value !== field.dataset.preset)
            (changed[field.dataset.model] ??= {})[field.name] = field.value;
    return [values[0], JSON.stringify(changed), ...values.slice(2, INPUTS)];
}"""


@dataclass(frozen=True)
class Field:
    name: str
    description: str
    preset: str
    value: str
    choices: list[str]
    range: str


def draw(
    models: list[str], preset: str, changed: dict[str, dict[str, Any]], is_visitor: bool
) -> str:
    forms = []
    for spec in map(registry().model, models):
        config, own = spec.configure(preset), changed.get(spec.name, {})
        fields = [
            _field(name, info, as_typed(getattr(config, name)), own.get(name))
            for name, info in spec.settings.items()
        ]
        if is_visitor:  # who may name no file of vectors
            listed: dict[str, Any] = {"choices": OFFLINE, "description": "Starting word vectors."}
            fields = [replace(f, **listed) if f.name == "vectors" else f for f in fields]
        forms.append((spec, fields))
    return render("settings", forms=forms)


def parse(form: str | None, models: list[str]) -> dict[str, dict[str, Any]]:
    """Each model's changed settings, still as typed."""
    try:
        changed = json.loads(form or "{}")
        return {model: dict(changed.get(model, {})) for model in models}
    except (ValueError, TypeError, AttributeError):
        raise SentilabError("The settings could not be read. Reload the page.") from None


def _field(name: str, info: FieldInfo, preset: str, typed: str | None) -> Field:
    choices: tuple[Any, ...] = (True, False) if info.annotation is bool else ()
    if get_origin(info.annotation) is Literal:
        choices = get_args(info.annotation)
    limits = {k: getattr(m, k) for m in info.metadata for k in ("ge", "gt", "le") if hasattr(m, k)}
    low, high = limits.get("ge", limits.get("gt")), limits.get("le")
    span = "" if low is None or high is None else f"From {low:g} to {high:g}."
    value = preset if typed is None else typed
    return Field(name, info.description or "", preset, value, list(map(as_typed, choices)), span)
