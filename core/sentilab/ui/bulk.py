"""Scoring a file on the page."""

from pathlib import Path

import gradio as gr

import sentilab
from sentilab.data import peek, read_table, scored_name
from sentilab.errors import SentilabError
from sentilab.ui import caps
from sentilab.ui.page import Page, Updates, message, view
from sentilab.ui.workspace import Workspace


class BulkScoring:
    def __init__(self, page: Page, models: gr.CheckboxGroup) -> None:
        with gr.Accordion("Score a whole file", open=False), gr.Row():
            self.file = gr.File(
                label="File to score", height=150, min_width=300, elem_id="bulk-file"
            )
            with gr.Column(min_width=300):
                self.column = gr.Dropdown([], label="Column to score", visible=False)
                score = gr.Button("Score with the chosen models", variant="primary")
                self.status = view(elem_id="bulk-status")
                self.download = gr.DownloadButton("Download the scored file", visible=False)
        shown = [self.status, self.column, self.download]
        page.on([self.file.change], self._open, [self.file], shown)
        cleared = page.on([score.click], self._clear, [], shown)
        page.on(
            [cleared.then],
            self._score,
            [self.file, self.column, models],
            shown,
            concurrency_limit=2,
        )

    def _open(self, _: Workspace, file: str | None) -> Updates:
        blank = {self.status: "", self.download: gr.update(visible=False)}
        if not file:
            return blank | {self.column: gr.update(choices=[], value=None, visible=False)}
        table = peek(file)
        return blank | {
            self.column: gr.update(choices=table.names, value=table.propose().text, visible=True)
        }

    def _clear(self, _: Workspace) -> Updates:
        return {
            self.status: message("working", "Scoring…"),
            self.download: gr.update(visible=False),
        }

    def _score(
        self, place: Workspace, file: str | None, column: str | None, names: list[str]
    ) -> Updates:
        if not file:
            raise SentilabError("Upload a file first.")
        if not column:
            raise SentilabError("Choose the column to score.")
        if place.is_visitor:
            caps.check_texts(read_table(file).columns.get(column, []))
        scored, notes = place.download(scored_name(Path(file).name)), list[str]()
        models = place.models(names)
        rows = sentilab.score_file(models, file, scored, text=column, note=notes.append)
        return {
            self.status: message("done", f"Scored {rows:,} rows with {', '.join(names)}.", *notes),
            self.download: gr.update(value=str(scored), visible=True),
        }
