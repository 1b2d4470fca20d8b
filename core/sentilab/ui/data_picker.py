"""Choosing labelled data, for the Train and Evaluate tabs."""

from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import gradio as gr

from sentilab.data import Dataset, Table, parse_pairs, preview, read_named, read_table
from sentilab.errors import SentilabError, collect_notices, notify
from sentilab.plugin.registry import registry
from sentilab.ui import caps
from sentilab.ui.events import Updates, message, view
from sentilab.ui.page import Page
from sentilab.ui.workspace import Workspace
from sentilab.views import render

HELD_OUT = "held out from "  # before a model's name, this names its validation rows
_STARS = [("keep them", 0), ("negative, positive", 2), ("negative, neutral, positive", 3)]


class Picked(NamedTuple):
    """The values of a picker's `inputs`: a source, then the choices of how to read it."""

    files: list[str] | None
    name: str | None
    sheet: str | None = None
    text: str | None = None
    label: str | None = None
    stars: int = 0
    renames: str = ""
    chosen_for: str = ""  # the source that those choices were made for

    def current(self) -> "Picked":
        """Without any choices that were made for another source."""
        source = repr(self.files or self.name)
        return self if self.chosen_for == source else Picked(*self[:2], chosen_for=source)

    def source(self, workspace: Workspace) -> Table | Dataset:
        """A file, whose columns can be chosen, or a named data set."""
        if self.files:
            return _read(self.files, self.sheet)
        if not (name := (self.name or "").strip()):
            raise SentilabError("Upload a file, or pick a data set.")
        if name.startswith(HELD_OUT):
            rows = workspace.runs.held_out(name.removeprefix(HELD_OUT))
            rows.name, rows.notes = name, []
            return rows
        if data := read_named(name):
            return data
        if workspace.is_visitor:
            raise caps.refuse("uploads and the listed data sets")
        return _read([name], self.sheet)

    def dataset(self, workspace: Workspace, source: Table | Dataset | None = None) -> Dataset:
        picked = self.current()
        data = picked.source(workspace) if source is None else source
        if isinstance(data, Table):
            data = data.dataset(picked.text or None, picked.label or None, picked.stars or None)
        workspace.check_texts(data.texts)
        pairs = parse_pairs((picked.renames or "").splitlines())
        return data.relabel(pairs) if pairs else data


def dropdown(label: str) -> gr.Dropdown:
    """For a file's sheets or columns. It takes any value, so that a change of file is no error."""
    return gr.Dropdown([], label=label, min_width=130, allow_custom_value=True, visible=False)


def offer_sheets(table: Table) -> dict[str, Any]:
    return gr.update(choices=table.sheets, visible=len(table.sheets) > 1)


class DataPicker:
    """An upload or else a name, its columns and labels, and a preview."""

    def __init__(self, page: Page, tab: str) -> None:
        self._shows_rows = tab == "train"
        self.files = gr.File(
            label="Labelled texts: CSV, Excel, JSON…",
            file_count="multiple", height=150, elem_id=f"{tab}-files",
        )  # fmt: skip
        self.name = gr.Dropdown(
            _named(), value="sample", label="Or a data set", allow_custom_value=True
        )
        page.owner_hints[self.name] = "Pick one, or type a Hub id or a path and press Enter."
        with gr.Row():
            self.sheet = dropdown("Sheet")
            self.text, self.label = dropdown("Text column"), dropdown("Label column")
            self.stars = gr.Dropdown(_STARS, value=0, label="Ratings", visible=False)
        self.preview = view(elem_id=f"{tab}-preview")
        with gr.Accordion("Rename or merge labels", open=False) as self.renaming:
            renames = gr.Textbox(
                label="One to a line: old = new", placeholder="postive = positive\nspam =", lines=3,
                info="With no new name, the label's rows are left out.",
            )  # fmt: skip
        chosen_for = gr.Textbox(repr("sample"), visible="hidden")
        self._controls = [self.sheet, self.text, self.label, self.stars]
        self.inputs: list[Any] = [self.files, self.name, *self._controls, renames, chosen_for]

    def connect(self, page: Page, asked_by: Any, resets: Updates) -> None:
        """`resets` are made when other data is chosen."""
        shown = [self.preview, *resets, *self.inputs[1:]]
        page.result(partial(self._show, resets), self.inputs, shown, asked_by=[asked_by])

    def set_to(self, picked: Picked) -> Updates:
        return dict(zip(self.inputs, picked, strict=True))

    def _show(self, resets: Updates, workspace: Workspace, *values: Any) -> Iterator[Updates]:
        """Filling in a choice changes an input, so this runs again until none is left to fill."""
        picked = Picked(*values)
        hidden = {part: gr.update(visible=False) for part in self._controls}
        if (fresh := picked.current()) != picked:
            cleared = dict(zip(self.inputs[2:], fresh[2:], strict=True))
            yield resets | cleared | {self.preview: message("working", "Reading…")}
            return
        yield {self.name: gr.update(visible=not picked.files)}
        try:
            source = picked.source(workspace)
        except SentilabError:
            # Another sheet may be readable.
            yield hidden | ({self.sheet: gr.skip()} if picked.sheet else {})
            raise
        if isinstance(source, Table):
            text, label = (c if c in source.names else None for c in (picked.text, picked.label))
            guess = source.propose(text, label)
            is_rated = source.is_rated(guess.label)
            filled = source.sheet, guess.text, guess.label, picked.stars if is_rated else 0
            yield {
                self.sheet: offer_sheets(source),
                self.text: gr.update(choices=source.names, visible=True),
                self.label: gr.update(choices=source.names, visible=True),
                self.stars: gr.update(visible=is_rated),
            }
            if filled != picked[2:6]:
                yield dict(zip(self._controls, filled, strict=True))
                return
        else:
            yield hidden
        summary = preview(picked.dataset(workspace, source))
        yield {self.preview: render("preview", preview=summary, unfolded=self._shows_rows)}


def _named() -> list[str]:
    return [
        name if split == "train" else f"{name}:{split}"
        for name, spec in registry().datasets.items()
        for split in spec.splits
    ]


def _read(sources: list[str], sheet: str | None) -> Table:
    """A file is read again when it has been saved again, and a folder every time."""
    try:
        paths = [Path(source).expanduser() for source in sources]
        version = tuple(object() if path.is_dir() else path.stat().st_mtime_ns for path in paths)
    except (OSError, RuntimeError, ValueError):
        version = ()  # a Hub id, or a mistake that reading will name
    table, notices = _read_once(tuple(sources), sheet or None, version)
    for notice in notices:
        notify(notice)
    return table


@lru_cache(2)
def _read_once(
    sources: tuple[str, ...], sheet: str | None, _version: Any
) -> tuple[Table, list[str]]:
    with collect_notices() as notices:
        return read_table(list(sources), sheet=sheet), notices
