"""Choosing labelled data, for the Train and Evaluate tabs."""

from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import gradio as gr

from sentilab.data import Dataset, Table, preview, read_table
from sentilab.data.stars import are_ratings
from sentilab.errors import SentilabError
from sentilab.reading import read_named
from sentilab.registry import registry
from sentilab.ui import caps
from sentilab.ui.page import Page, Updates, message, view
from sentilab.ui.workspace import Workspace
from sentilab.views import render

Source = Table | Dataset  # a file, whose columns can be chosen, or a named data set

_STARS = [("keep them", 0), ("negative, positive", 2), ("negative, neutral, positive", 3)]


class Picked(NamedTuple):
    """The values of a picker's `inputs`."""

    files: list[str] | None
    name: str | None
    text: str | None = None
    label: str | None = None
    stars: int = 0
    renames: str | None = None

    def dataset(self, place: Workspace, source: Source | None = None) -> Dataset:
        data = _source(place, self.files, self.name) if source is None else source
        if isinstance(data, Table):
            for role, column in ("text", self.text), ("label", self.label):
                if column is None and len(data.names) > 1:
                    likely = getattr(data.propose(self.text, self.label), f"{role}_candidates")
                    hint = f" It could be {' or '.join(map(repr, likely[:4]))}." if likely else ""
                    raise SentilabError(f"Choose the {role} column above.{hint}")
            data = data.dataset(self.text, self.label, self.stars or None)
        place.check_texts(data.texts)
        return data.relabel(pairs) if (pairs := _pairs(self.renames or "")) else data


class DataPicker:
    """An upload or else a name, its columns and labels, and a preview."""

    def __init__(self, page: Page, tab: gr.Tab, stale: gr.HTML | None = None) -> None:
        """`stale` is a view to empty when other data is chosen."""
        self._stale = {stale: ""} if stale else {}
        self._is_unfolded = tab.id == "train"
        self.files = gr.File(
            label="Labelled texts: CSV, Excel, JSON…",
            file_count="multiple", height=150, elem_id=f"{tab.id}-files",
        )  # fmt: skip
        self.name = gr.Dropdown(
            _named(), value="sample", label="Or a data set", allow_custom_value=True,
            info="Pick one, or type a Hub id or a path and press Enter.",
        )  # fmt: skip
        with gr.Row(visible=False) as self._columns:
            self.text = gr.Dropdown([], label="Text column", min_width=130)
            self.label = gr.Dropdown([], label="Label column", min_width=130)
            self.stars = gr.Dropdown(_STARS, value=0, label="Ratings", visible=False)
        self.preview = view(elem_id=f"{tab.id}-preview")
        with gr.Accordion("Rename or merge labels", open=False) as self.renaming:
            self.renames = gr.Textbox(
                label="One to a line: old = new", placeholder="postive = positive\nspam =", lines=3,
                info="With no new name, the label's rows are left out.",
            )  # fmt: skip
        self.inputs: list[Any] = [
            self.files,
            self.name,
            self.text,
            self.label,
            self.stars,
            self.renames,
        ]

        shown = [self.preview, self._columns, *self.inputs[1:5], *self._stale]
        chosen = page.on([self.files.change, self.name.input], self._clear, [self.files], shown)
        page.on([chosen.then], self._propose, [self.files, self.name, self.renames], shown)
        changed = [tab.select, self.renames.change, *(part.input for part in self.inputs[2:5])]
        page.on(changed, self._show, self.inputs, shown)

    def _clear(self, _: Workspace, files: list[str] | None) -> Updates:
        return self._stale | {
            self.preview: message("working", "Reading…"),
            self.name: gr.update(visible=not files),
            self._columns: gr.update(visible=False),
            self.text: None,
            self.label: None,
            self.stars: 0,
        }

    def _propose(
        self, place: Workspace, files: list[str] | None, name: str | None, renames: str | None
    ) -> Updates:
        if not files and not name:
            return {self.preview: ""}
        if not isinstance(source := _source(place, files, name), Table):
            return self._previewed(place, source, Picked(files, name, renames=renames))
        guess = source.propose()
        return {
            self._columns: gr.update(visible=True),
            self.text: gr.update(choices=source.names, value=guess.text),
            self.label: gr.update(choices=source.names, value=guess.label),
        } | self._previewed(place, source, Picked(files, name, guess.text, guess.label, 0, renames))

    def _show(self, place: Workspace, *values: Any) -> Updates:
        picked = Picked(*values)
        if not picked.files and not picked.name:
            return {self.preview: ""}
        return self._previewed(place, _source(place, picked.files, picked.name), picked)

    def _previewed(self, place: Workspace, source: Source, picked: Picked) -> Updates:
        cells = source.columns.get(picked.label or "", ()) if isinstance(source, Table) else ()
        rated = len(distinct := set(cells)) > 2 and are_ratings(distinct)
        picked = picked if rated else picked._replace(stars=0)
        try:
            data = picked.dataset(place, source)
            shown = render("preview", preview=preview(data), unfolded=self._is_unfolded)
        except SentilabError as error:  # the columns must still show, as they are the remedy
            shown = message("problem", str(error))
        return {self.stars: gr.update(visible=rated, value=picked.stars), self.preview: shown}


def _named() -> list[str]:
    return [
        name if split == "train" else f"{name}:{split}"
        for name, spec in registry().datasets.items()
        for split in spec.splits
    ]


def _source(place: Workspace, files: list[str] | None, name: str | None) -> Source:
    name = (name or "").strip()
    if files:
        return _read(tuple(files), _changed_at(*files))
    if not name:
        raise SentilabError("Upload a file, or pick a data set.")
    if data := read_named(name):
        return data
    if place.is_visitor:
        raise caps.refuse("uploads and the listed data sets")
    return _read((name,), _changed_at(name))


def _pairs(typed: str) -> dict[str, str]:
    lines = [line for line in typed.splitlines() if line.strip()]
    if wrong := [line for line in lines if "=" not in line]:
        raise SentilabError(f"Rename labels as in 5 = positive. The line {wrong[0]!r} has no =.")
    return {old.strip(): new.strip() for old, _, new in (line.rpartition("=") for line in lines)}


def _changed_at(*paths: str) -> Any:
    """What makes a file that was saved again be read again. A folder is always read again."""
    try:
        found = [Path(path).expanduser() for path in paths]
        return tuple(object() if path.is_dir() else path.stat().st_mtime_ns for path in found)
    except (OSError, ValueError):
        return None  # a Hub id, or a mistake that reading will name


@lru_cache(2)
def _read(sources: tuple[str, ...], _changed_at: Any) -> Table:
    return read_table(list(sources))
