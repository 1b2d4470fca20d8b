"""The Evaluate tab: from a score to the texts behind it."""

import secrets
import threading
from collections.abc import Iterator
from typing import Any

import gradio as gr

import sentilab
from sentilab.errors import OptionError, SentilabError
from sentilab.evaluation import Comparison
from sentilab.ui import caps
from sentilab.ui.data_picker import HELD_OUT, DataPicker, Picked
from sentilab.ui.events import Updates, message, scroll_to, view
from sentilab.ui.explain import ExplainTab
from sentilab.ui.page import Page
from sentilab.ui.workspace import Workspace
from sentilab.views import render

_CASES_SHOWN = 50
_NO_RESULT = (
    "Choose labelled texts and press Evaluate, to see how good each model is, and where it fails."
)


class Comparisons:
    """The latest results of all windows, each under a secret key. The oldest make room."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[Comparison, int]] = {}  # with roughly its bytes
        self._lock = threading.Lock()

    def add(self, comparison: Comparison) -> str:
        columns = comparison.data.texts, *comparison.data.columns.values()
        size = sum(len(cell) + 100 for column in columns for cell in column)
        size += sum(
            2 * result.answers.probabilities.nbytes for result in comparison.results.values()
        )
        with self._lock:
            while (
                self._kept and size + sum(s for _, s in self._kept.values()) > caps.EVALUATED_BYTES
            ):
                del self._kept[next(iter(self._kept))]
            self._kept[key := secrets.token_urlsafe()] = comparison, size
        return key

    def get(self, key: str) -> Comparison:
        if (kept := self._kept.get(key)) is None:
            raise SentilabError("These results have expired. Press Evaluate again.")
        return kept[0]


class EvaluateTab:
    def __init__(self, page: Page) -> None:
        self.page, self._comparisons = page, Comparisons()
        with gr.Tab("Evaluate", id="evaluate") as self.tab, gr.Row():
            with gr.Column(scale=1, min_width=320):
                self.models = page.model_picker()
                self.start = gr.Button("Evaluate", variant="primary")
                self.unseen = gr.Checkbox(True, label="Leave out rows that a model was trained on")
                self.data = DataPicker(page, "evaluate")
            with gr.Column(scale=2, min_width=320):
                self.figures = view(message("hint", _NO_RESULT), elem_id="figures")
                with gr.Column(visible=False) as self.details:
                    self.cases = view(elem_id="cases")
                    with gr.Row():
                        self.report, self.mistakes, self.disagreements = (
                            gr.DownloadButton(f"↓ {what}", size="md", visible=False)
                            for what in ("HTML report", "All mistakes", "All disagreements")
                        )
                    self.by = gr.Dropdown(["length"], label="Slice by")
                    self.slices = view(elem_id="slices")
                    self.drivers = view(elem_id="drivers")

    def connect(self, explain: ExplainTab, runs: gr.HTML) -> None:
        page = self.page
        self.kept = gr.Textbox(visible="hidden")  # the key of the comparison that is shown
        self.data.connect(page, asked_by=self.tab.select, resets={})
        asked = [self.models, self.unseen, *self.data.inputs]
        # "See its mistakes" on the Train tab fills in this tab, and then asks as a press would.
        sent = gr.State(0)

        def open_held_out(workspace: Workspace, times: int, event: gr.EventData) -> Updates:
            if event.action != "mistakes" or event.model not in (names := workspace.names()):
                return {}
            return self.data.set_to(Picked(None, HELD_OUT + event.model).current()) | {
                page.tabs: gr.Tabs(selected="evaluate"),
                self.models: gr.update(choices=names, value=[event.model]),
                sent: times + 1,
            }

        page.on([runs.click], open_held_out, [sent], [self.figures, *asked, page.tabs, sent])
        hidden = self.details, self.report, self.mistakes, self.disagreements
        blank: Updates = {
            self.figures: message("hint", _NO_RESULT),
            self.kept: "",
            self.by: "length",
        }
        blank |= {part: gr.update(visible=False) for part in hidden}
        page.result(
            self._evaluate, asked, [*blank, self.cases, self.drivers, self.data.renaming],
            asked_by=[self.start.click, sent.change], blank=blank, concurrency_limit=2,
        )  # fmt: skip
        page.result(self._slice, [self.kept, self.by], [self.slices], preprocess=False)

        def act(_: Workspace, key: str, event: gr.EventData) -> Updates:
            comparison = self._comparisons.get(key)
            if event.action == "explain":
                text = comparison.data.texts[int(event.row)]
                return explain.opened_with(text, list(comparison.results))
            fields = "action", "model", "label", "said", "start"
            return self._list(
                comparison, **{f: getattr(event, f) for f in fields if hasattr(event, f)}
            )

        clicks = [self.figures.click, self.cases.click]
        page.on(clicks, act, [self.kept], [self.cases, *explain.openers])
        scroll_to(self.cases, self.figures.click)
        for trigger in self.start.click, sent.change:
            scroll_to(self.figures, trigger)

    def _evaluate(
        self, workspace: Workspace, names: list[str], unseen: bool, *picked: Any
    ) -> Iterator[Updates]:
        """The figures first, then what takes longer."""
        yield {self.figures: message("working", "Scoring…")}
        try:
            data = Picked(*picked).dataset(workspace)
            models = workspace.readers(names, data.texts)
            comparison = sentilab.evaluate(models, data, unseen=unseen)
        except OptionError as error:
            if error.option == "map":
                yield {self.data.renaming: gr.update(open=True)}
            raise
        yield self._list(comparison, "mistakes") | {
            self.kept: self._comparisons.add(comparison),
            self.figures: render("figures", comparison=comparison, live=True),
            self.details: gr.update(visible=True),
            self.by: gr.update(choices=comparison.slice_names),
            self.drivers: message("working", "Finding the phrases that drive each class…"),
        }
        yield self._offer_files(workspace, comparison)
        drivers = {model.name: model.drivers(comparison.data.texts) for model in models}
        yield {self.drivers: render("drivers", drivers=drivers)}

    def _offer_files(self, workspace: Workspace, comparison: Comparison) -> Updates:
        files = {self.report: workspace.download("report.html")}
        sentilab.write_report(comparison, files[self.report])
        files[self.mistakes] = workspace.download("mistakes.csv")
        comparison.save_cases(comparison.mistakes(), files[self.mistakes])
        if len(comparison.results) > 1:
            files[self.disagreements] = workspace.download("disagreements.csv")
            comparison.save_cases(comparison.disagreements(), files[self.disagreements])
        return {button: gr.update(value=str(file), visible=True) for button, file in files.items()}

    def _slice(self, _: Workspace, key: str, by: str) -> Updates:
        shown = key and render("slices", comparison=self._comparisons.get(key), by=by)
        return {self.slices: shown}

    def _list(self, comparison: Comparison, action: str, start: str = "0", **cell: str) -> Updates:
        """One page of the mistakes, of the disagreements, or of a matrix cell's texts."""
        if action == "cell":
            model, label, said = cell["model"], cell["label"], cell.get("said")
            title = f"{label}, where {model} {f'said {said}' if said else 'gave no label'}"
            cases = comparison.cell(model, label, said)
        elif action == "disagreements":
            title, cases = "Disagreements", comparison.disagreements()
        else:
            title, cases = "The most confident mistakes", comparison.mistakes()
        query = {f"data-{name}": value for name, value in (cell | {"action": action}).items()}
        html = render(
            "cases", comparison=comparison, title=title, cases=cases[int(start) :][:_CASES_SHOWN],
            live=True, start=int(start), step=_CASES_SHOWN, total=len(cases), query=query,
        )  # fmt: skip
        return {self.cases: html}
