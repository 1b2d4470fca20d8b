from typing import Annotated

from typer import Argument, Option

from sentilab.cli.common import Json, print_json, print_table, say
from sentilab.errors import SentilabError


def models(
    name: Annotated[
        str | None, Argument(help="An architecture, for its settings, or a model, for its card.")
    ] = None,
    delete: Annotated[bool, Option("--delete", help="Delete the named model.")] = False,
    json: Json = False,
) -> None:
    """List the models, the architectures and the plugins, or describe one."""
    from sentilab.checkpoint import Store
    from sentilab.plugin.registry import registry

    if delete:
        if name is None:
            raise SentilabError("Name the model to delete.")
        Store().delete(name)
        print_json({"deleted": name}) if json else say(f"Deleted {name}.")
    elif name is None:
        _list_all(json)
    elif name in registry().models:
        _show_settings(name, json)
    else:
        _show_card(name, json)


def _list_all(json: bool) -> None:
    from sentilab.checkpoint import Store
    from sentilab.plugin.registry import registry

    entries, found = Store().entries(), registry()
    architectures = {n: f"{s.description} {s.lacks}".strip() for n, s in found.models.items()}
    if json:
        listed = [
            {"name": e.name, "folder": str(e.folder), "bundled": e.bundled, "problem": e.problem}
            | (e.manifest.model_dump(include={"model", "labels"}) if e.manifest else {})
            for e in entries
        ]
        print_json({"models": listed, "architectures": architectures, "plugins": found.plugins})
        return
    rows = [
        (e.name, m.model, ", ".join(m.labels), m.training.data, m.training.accuracy_reading)
        for e in entries
        if (m := e.manifest)
    ]
    print_table(["Name", "Architecture", "Labels", "Data", "Validation"], rows, "Models")
    print_table(["Name", "What it does"], architectures.items(), "Architectures to train")
    say(*(entry.problem for entry in entries if entry.problem))
    say(*(f"The plugin {p.name} is not in use: {p.problem}" for p in found.plugins if p.problem))


def _show_settings(name: str, json: bool) -> None:
    from sentilab.plugin.config import as_typed
    from sentilab.plugin.registry import registry

    spec = registry().model(name)
    presets = {preset: spec.configure(preset).model_dump() for preset in spec.preset_names}
    if json:
        print_json({"name": name, "presets": presets, "schema": spec.config.model_json_schema()})
        return
    rows = [
        (key, *(as_typed(values[key]) for values in presets.values()), field.description or "")
        for key, field in spec.settings.items()
    ]
    print_table(["Setting", *presets, "Meaning"], rows, f"{name}: {spec.description}")


def _show_card(name: str, json: bool) -> None:
    from sentilab.model import load

    model = load(name)
    if json:
        parts = {"config": model.config, "training": model.training}
        facts = {key: part.model_dump(mode="json") for key, part in parts.items()}
        print_json(
            {"name": model.name, "model": model.architecture, "labels": model.labels} | facts
        )
    else:
        say(model.card)
