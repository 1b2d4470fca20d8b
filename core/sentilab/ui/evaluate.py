"""The Evaluate tab: from a score to the texts behind it."""

from collections.abc import Iterator

import gradio as gr

import sentilab
from sentilab.errors import SentilabError, UnknownLabelsError
from sentilab.evaluation import Case, Comparison
from sentilab.ui.data_picker import DataPicker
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
                with gr.Accordion("Match labels by hand", open=False) as self.matching:
                    self.mapping = gr.Textbox(
                        label="One to a line: the data's label = the model's",
                        placeholder="5 = positive", lines=3,
                    )  # fmt: skip
                self.data = DataPicker(page, tab, "sample", unfolded=False)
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

    def connect(self, explain: ExplainTab) -> None:
        on = self.page.on
        shown = [self.figures, self.details, self.cases, self.by, self.slices, self.drivers]
        on(
            [self.start.click], self._evaluate, [self.models, self.mapping, *self.data.inputs],
            [*shown, *self.downloads, self.comparison, self.matching],
            trigger_mode="once", concurrency_limit=2,
        )  # fmt: skip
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
        self, place: Workspace, names: list[str], mapping: str | None, files: list[str] | None,
        source: str | None, text: str | None, label: str | None, stars: int,
    ) -> Iterator[Updates]:  # fmt: skip
        """The figures first, then what takes longer."""
        hidden = {part: gr.update(visible=False) for part in (self.details, *self.downloads)}
        yield hidden | {self.figures: message("working", "Scoring…"), self.by: "length"}
        models = place.models(names)
        data = DataPicker.dataset(place, files, source, text, label, stars)
        try:
            comparison = sentilab.evaluate(models, data, mapping=_pairs(mapping or ""))
        except UnknownLabelsError:
            yield {self.matching: gr.update(open=True)}
            raise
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
        drivers = {model.name: model.drivers(data.texts) for model in models}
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


def _pairs(typed: str) -> dict[str, str]:
    lines = [line for line in typed.splitlines() if line.strip()]
    if wrong := [line for line in lines if "=" not in line]:
        raise SentilabError(f"Match labels as in 5 = positive. The line {wrong[0]!r} has no =.")
    return {found.strip(): known.strip() for found, _, known in (x.rpartition("=") for x in lines)}
