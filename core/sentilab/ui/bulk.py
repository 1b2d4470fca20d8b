"""Scoring a file on the page."""

from collections.abc import Iterator
from pathlib import Path

import gradio as gr

import sentilab
from sentilab.data import peek, read_table, scored_name
from sentilab.data.cells import counted
from sentilab.errors import SentilabError
from sentilab.ui import caps
from sentilab.ui.data_picker import dropdown, offer_sheets
from sentilab.ui.events import Updates, message, scroll_to, view
from sentilab.ui.page import Page
from sentilab.ui.workspace import Workspace


class BulkScoring:
    def __init__(self) -> None:
        with gr.Accordion("Score a whole file", open=False), gr.Row():
            self.file = gr.File(
                label="File to score", height=150, min_width=300, elem_id="bulk-file"
            )
            with gr.Column(min_width=300):
                self.problem = view(elem_id="bulk-problem")
                with gr.Row():
                    self.sheet, self.column = dropdown("Sheet"), dropdown("Column to score")
                self.start = gr.Button("Score with the chosen models", variant="primary")
                self.status = view(elem_id="bulk-status")
                self.download = gr.DownloadButton("Download the scored file", visible=False)

    def connect(self, page: Page, models: gr.CheckboxGroup) -> None:
        source: list[gr.Component] = [self.file, self.sheet]
        opened = [self.problem, self.sheet, self.column]
        page.on([self.file.change, self.sheet.input], self._open, source, opened)
        blank = {self.status: "", self.download: gr.update(visible=False)}
        page.result(
            self._score, [*source, self.column, models], list(blank),
            asked_by=[self.start.click], blank=blank, concurrency_limit=2,
        )  # fmt: skip
        scroll_to(self.status, self.start.click)

    def _open(
        self, _: Workspace, file: str | None, sheet: str | None, event: gr.EventData
    ) -> Iterator[Updates]:
        hidden = {part: gr.update(value=None, visible=False) for part in (self.sheet, self.column)}
        yield hidden | {self.problem: ""}
        if file:
            table = peek(file, sheet=None if isinstance(event.target, gr.File) else sheet)
            yield {
                self.sheet: offer_sheets(table) | {"value": table.sheet},
                self.column: gr.update(
                    choices=table.names, value=table.propose().text, visible=True
                ),
            }

    def _score(
        self, workspace: Workspace, file: str | None, sheet: str | None, column: str | None,
        names: list[str],
    ) -> Iterator[Updates]:  # fmt: skip
        if not file:
            raise SentilabError("Upload a file first.")
        if not column:
            raise SentilabError("Choose the column to score.")
        yield {self.status: message("working", "Scoring…")}
        if workspace.is_visitor:
            caps.check_texts(read_table(file, sheet=sheet).columns.get(column, []))
        first_texts = peek(file, sheet=sheet).columns.get(column, [])
        models, notes = workspace.readers(names, first_texts), list[str]()
        copy = workspace.download(scored_name(Path(file).name))
        rows = sentilab.score_file(models, file, copy, text=column, sheet=sheet, note=notes.append)
        used = ", ".join(model.name for model in models)
        done = f"Scored {counted(rows, 'row')} of {Path(file).name} with {used}."
        yield {
            self.status: message(
                "problem" if rows.problem else "done", rows.problem or done, *notes
            ),
            self.download: gr.update(value=str(copy), visible=True),
        }
