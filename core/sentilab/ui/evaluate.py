"""The Evaluate tab: from a score to the texts behind it."""

import shutil
from collections.abc import Iterator
from typing import Any

import gradio as gr

import sentilab
from sentilab.errors import OptionError, SentilabError
from sentilab.evaluation import Case, Comparison
from sentilab.ui.data_picker import DataPicker, Picked
from sentilab.ui.explain import ExplainTab
from sentilab.ui.page import Page, Updates, message, view
from sentilab.ui.predict import first_models
from sentilab.ui.workspace import Workspace
from sentilab.views import render

_CASES_SHOWN = 50
_NO_RESULT = (
    "Choose labelled texts and press Evaluate, to see how good each model is, and where it fails."
)


class EvaluateTab:
    def __init__(self, page: Page) -> None:
        self.page = page
        with gr.Tab("Evaluate", id="evaluate") as tab, gr.Row():
            with gr.Column(scale=1, min_width=320):
                self.models = page.model_picker(first_models(page.bundled))
                self.start = gr.Button("Evaluate", variant="primary")
                self.unseen = gr.Checkbox(True, label="Leave out rows that a model was trained on")
                self.data = DataPicker(page, tab)
            with gr.Column(scale=2, min_width=320):
                self.comparison = gr.State(None, time_to_live=3600)
                self.figures = view(message("hint", _NO_RESULT), elem_id="figures")
                with gr.Column(visible=False) as self.details:
                    self.cases = view(elem_id="cases")
                    with gr.Row():
                        self.report, self.mistakes, self.disagreements = (
                            gr.DownloadButton(f"↓ {what}", size="md", visible=False)
                            for what in ("HTML report", "All mistakes", "All disagreements")
                        )
                    self.downloads = [self.report, self.mistakes, self.disagreements]
                    self.by = gr.Dropdown(["length"], label="Slice by")
                    self.slices = view(elem_id="slices")
                    self.drivers = view(elem_id="drivers")

    def connect(self, explain: ExplainTab, runs: gr.HTML) -> None:
        on = self.page.on
        shown: list[Any] = [
            self.figures,
            self.details,
            self.cases,
            self.by,
            self.slices,
            self.drivers,
        ]
        shown += [*self.downloads, self.comparison, self.data.renaming]
        on(
            [self.start.click], self._evaluate, [self.models, self.unseen, *self.data.inputs],
            shown, trigger_mode="once", concurrency_limit=2, scroll_to_output=True,
        )  # fmt: skip
        opened = [self.figures, self.page.tabs, self.models, self.data.files]
        on([runs.click], self._open_held_out, [], opened)
        on([runs.click], self._evaluate_held_out, [], shown, concurrency_limit=2)
        on([self.by.input], self._slice, [self.comparison, self.by], [self.slices])

        def act(_: Workspace, kept: Comparison | None, event: gr.EventData) -> Updates:
            comparison = _still_there(kept)
            if event.action == "explain":
                text = comparison.data.texts[int(event.row)]
                return explain.opened_with(text, list(comparison.results))
            if event.action == "cell":
                title = f"{event.label}, where {event.model} said {event.said}"
                cases = comparison.cell(event.model, event.label, event.said, _CASES_SHOWN)
                return self._list(comparison, title, cases)
            if event.action == "disagreements":
                return self._list(
                    comparison, "Disagreements", comparison.disagreements(_CASES_SHOWN)
                )
            return self._list_mistakes(comparison)

        on(
            [self.figures.click, self.cases.click],
            act,
            [self.comparison],
            [self.cases, *explain.openers],
        )

    def _evaluate(
        self, place: Workspace, names: list[str], unseen: bool, *picked: Any
    ) -> Iterator[Updates]:
        yield from self._results(place, names, Picked(*picked), unseen)

    def _open_held_out(self, place: Workspace, event: gr.EventData) -> Updates:
        """For "See its mistakes" on the Train tab."""
        if event.action != "mistakes":
            return {self.figures: gr.skip()}
        return {
            self.page.tabs: gr.Tabs(selected="evaluate"),
            self.models: gr.update(choices=place.names(), value=[event.model]),
            self.data.files: [_held_out(place, event.model)],
        }

    def _evaluate_held_out(self, place: Workspace, event: gr.EventData) -> Iterator[Updates]:
        if event.action != "mistakes":
            yield {self.figures: gr.skip()}
            return
        picked = Picked([_held_out(place, event.model)], None, "text", "label")
        yield from self._results(place, [event.model], picked, unseen=True)

    def _results(
        self, place: Workspace, names: list[str], picked: Picked, unseen: bool
    ) -> Iterator[Updates]:
        """The figures first, then what takes longer."""
        hidden = {part: gr.update(visible=False) for part in (self.details, *self.downloads)}
        yield hidden | {self.figures: message("working", "Scoring…"), self.by: "length"}
        models = place.models(names)
        try:
            comparison = sentilab.evaluate(models, picked.dataset(place), unseen=unseen)
        except OptionError as error:
            remedy = 'Use "Rename or merge labels" or, for stars, "Ratings".'
            yield {
                self.data.renaming: gr.update(open=True),
                self.figures: message("problem", error.cause, remedy),
            }
            return
        yield (
            self._list_mistakes(comparison)
            | self._slice(place, comparison, "length")
            | {
                self.comparison: comparison,
                self.figures: render("figures", comparison=comparison, live=True),
                self.details: gr.update(visible=True),
                self.by: gr.update(choices=comparison.slice_names),
                self.drivers: message("working", "Finding the phrases that drive each class…"),
            }
        )
        yield self._offer_files(place, comparison)
        drivers = {model.name: model.drivers(comparison.data.texts) for model in models}
        yield {self.drivers: render("drivers", drivers=drivers)}

    def _offer_files(self, place: Workspace, comparison: Comparison) -> Updates:
        files = {self.report: place.download("report.html")}
        sentilab.write_report(comparison, files[self.report])
        files[self.mistakes] = place.download("mistakes.csv")
        comparison.save_cases(comparison.mistakes(), files[self.mistakes])
        if len(comparison.results) > 1:
            files[self.disagreements] = place.download("disagreements.csv")
            comparison.save_cases(comparison.disagreements(), files[self.disagreements])
        return {button: gr.update(value=str(file), visible=True) for button, file in files.items()}

    def _slice(self, _: Workspace, comparison: Comparison | None, by: str) -> Updates:
        return {self.slices: render("slices", comparison=_still_there(comparison), by=by)}

    def _list_mistakes(self, comparison: Comparison) -> Updates:
        return self._list(
            comparison, "The most confident mistakes", comparison.mistakes(_CASES_SHOWN)
        )

    def _list(self, comparison: Comparison, title: str, cases: list[Case]) -> Updates:
        return {
            self.cases: render("cases", comparison=comparison, title=title, cases=cases, live=True)
        }


def _still_there(comparison: Comparison | None) -> Comparison:
    if comparison is None:
        raise SentilabError("These results have expired. Press Evaluate again.")
    return comparison


def _held_out(place: Workspace, model: str) -> str:
    """A copy, that the page may serve, of the validation rows of a model from the latest job."""
    for run in place.runs.current():
        if run.saved_as == model and place.runs.held_out(run).exists():
            copy = place.download(f"held out from {model}.jsonl")
            return str(shutil.copy(place.runs.held_out(run), copy))
    raise SentilabError(f"The validation rows of {model} are gone. Upload its data here instead.")
