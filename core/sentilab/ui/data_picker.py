"""Choosing labelled data, for the Train and Evaluate tabs."""

from functools import lru_cache
from pathlib import Path
from typing import Any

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


class DataPicker:
    """An upload, or else a name. `inputs` are the arguments of `dataset`."""

    def __init__(self, page: Page, tab: gr.Tab, name: str | None, *, unfolded: bool) -> None:
        self._unfolded = unfolded
        self.files = gr.File(
            label="Labelled texts: CSV, Excel, JSON…",
            file_count="multiple", height=150, elem_id=f"{tab.id}-files",
        )  # fmt: skip
        self.name = gr.Dropdown(
            _named(), value=name, label="Or a data set", allow_custom_value=True,
            info="Pick one, or type a Hub id or a path and press Enter.",
        )  # fmt: skip
        with gr.Row(visible=False) as self._columns:
            self.text = gr.Dropdown([], label="Text column", min_width=130)
            self.label = gr.Dropdown([], label="Label column", min_width=130)
            self.stars = gr.Dropdown(_STARS, value=0, label="Ratings", visible=False)
        self.preview = view(elem_id=f"{tab.id}-preview")
        self.inputs = [self.files, self.name, self.text, self.label, self.stars]

        shown = [self.preview, self._columns, self.name, self.text, self.label, self.stars]
        chosen = page.on([self.files.change, self.name.input], self._clear, [self.files], shown)
        page.on([chosen.then], self._propose, self.inputs[:2], shown)
        changed = [tab.select, self.text.input, self.label.input, self.stars.input]
        page.on(changed, self._show, self.inputs, shown)

    @staticmethod
    def dataset(
        place: Workspace, files: list[str] | None, name: str | None, text: str | None,
        label: str | None, stars: int,
    ) -> Dataset:  # fmt: skip
        return _labelled(place, _source(place, files, name), text, label, stars)

    def _clear(self, _: Workspace, files: list[str] | None) -> Updates:
        return {
            self.preview: message("working", "Reading…"),
            self.name: gr.update(visible=not files),
            self._columns: gr.update(visible=False),
            self.text: None,
            self.label: None,
            self.stars: 0,
        }

    def _propose(self, place: Workspace, files: list[str] | None, name: str | None) -> Updates:
        if not files and not name:
            return {self.preview: ""}
        if not isinstance(table := _source(place, files, name), Table):
            return self._previewed(place, table, None, None, 0)
        guess = table.propose()
        return {
            self._columns: gr.update(visible=True),
            self.text: gr.update(choices=table.names, value=guess.text),
            self.label: gr.update(choices=table.names, value=guess.label),
        } | self._previewed(place, table, guess.text, guess.label, 0)

    def _show(
        self,
        place: Workspace,
        files: list[str] | None,
        name: str | None,
        text: str | None,
        label: str | None,
        stars: int,
    ) -> Updates:
        if not files and not name:
            return {self.preview: ""}
        return self._previewed(place, _source(place, files, name), text, label, stars)

    def _previewed(
        self, place: Workspace, source: Source, text: str | None, label: str | None, stars: int
    ) -> Updates:
        cells = source.columns.get(label or "", ()) if isinstance(source, Table) else ()
        rated = len(distinct := set(cells)) > 2 and are_ratings(distinct)
        updates: Updates = {self.stars: gr.update(visible=rated, value=stars if rated else 0)}
        try:
            data = _labelled(place, source, text, label, stars if rated else 0)
        except SentilabError as error:  # the columns must still show, as they are the remedy
            return updates | {self.preview: message("problem", str(error))}
        return updates | {
            self.preview: render("preview", preview=preview(data), unfolded=self._unfolded)
        }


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


def _labelled(
    place: Workspace, source: Source, text: str | None, label: str | None, stars: int
) -> Dataset:
    if isinstance(source, Table):
        for role, column in ("text", text), ("label", label):
            if column is None and len(source.names) > 1:
                likely = getattr(source.propose(text, label), f"{role}_candidates")
                hint = f" It could be {' or '.join(map(repr, likely[:4]))}." if likely else ""
                raise SentilabError(f"Choose the {role} column above.{hint}")
        source = source.dataset(text, label, stars or None)
    place.check_texts(source.texts)
    return source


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
