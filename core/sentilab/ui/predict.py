"""The Predict tab: one text side by side, or a whole file."""

import json
import time

import gradio as gr
from gradio.events import Dependency

from sentilab.data import match_labels
from sentilab.errors import SentilabError
from sentilab.explain import highlight
from sentilab.model import ENOUGH_KNOWN, Model, able_to_read
from sentilab.nn.inference import token_cost
from sentilab.ui import caps
from sentilab.ui.bulk import BulkScoring
from sentilab.ui.events import Updates, message, scroll_to, view
from sentilab.ui.explain import ExplainTab
from sentilab.ui.page import EXAMPLES, Page, first_models
from sentilab.ui.workspace import Workspace, Workspaces
from sentilab.views import render

_HIGHLIGHTED_CHARACTERS = 6000  # a longer text's highlights would hold up its answer


def warm_up(workspaces: Workspaces) -> None:
    """Load what the first visit needs, while the browser is still on its way."""
    workspace = workspaces.of(None)
    for name in first_models(workspace.names()):
        highlight(workspace.model(name), EXAMPLES[0])


class PredictTab:
    def __init__(self, page: Page) -> None:
        self.page = page
        with gr.Tab("Predict", id="predict"):
            with gr.Row(equal_height=True):
                self.text = gr.Textbox(
                    EXAMPLES[0], label="Text", lines=2, max_lines=8, scale=3, min_width=300,
                    placeholder="Type or paste a review. The answer follows as you type.",
                )  # fmt: skip
                self.models = page.model_picker(scale=2, min_width=300)
            self.answers = view(elem_id="answers")
            self.examples = view(render("examples", examples=EXAMPLES))
            self.bulk = BulkScoring()

    def connect(self, opened: Dependency, explain: ExplainTab) -> None:
        on, asked = self.page.on, [self.text, self.models]
        self.page.result(
            self._answer, asked, [self.answers], asked_by=[opened.then], preprocess=False
        )
        self.bulk.connect(self.page, self.models)
        scroll_to(self.answers, self.examples.click)
        on([self.examples.click], self._try_example, [self.models], [self.answers, *asked])

        def act(_: Workspace, text: str, models: list[str], event: gr.EventData) -> Updates:
            if event.action == "use":
                return {self.models: json.loads(event.models)}
            return explain.opened_with(text, models)

        on([self.answers.click], act, asked, [self.answers, self.models, *explain.openers])

    def _answer(self, workspace: Workspace, text: str | None, names: list[str]) -> Updates:
        text = text or ""
        workspace.check_texts([text])
        models, predictions = workspace.readers(names, [text]), []
        for model in models:
            started = time.perf_counter()
            answer = model.answer([text])[0]
            seconds = time.perf_counter() - started
            if answer.note == "empty":
                return {self.answers: message("hint", "Type a few words to get an answer.")}
            most = max(_HIGHLIGHTED_CHARACTERS // token_cost(model.network), 300)
            why = highlight(model, text) if len(text) <= most else None
            predictions.append((model, answer, seconds, why))
        answers = [answer for _, answer, _, _ in predictions]
        sure = [(m, str(a.label)) for m, a in zip(models, answers, strict=True) if not a.unsure]
        is_known = any(answer.known >= ENOUGH_KNOWN for answer in answers)
        offered = [] if is_known else _models_for(workspace, text)
        return {
            self.answers: render(
                "predictions", predictions=predictions, offered=offered, disagree=_disagree(sure)
            )
        }

    def _try_example(self, workspace: Workspace, names: list[str], event: gr.EventData) -> Updates:
        if names and able_to_read(workspace.readers(names, [event.text]), [event.text]):
            return {self.text: event.text}
        return {self.text: event.text, self.models: _models_for(workspace, event.text)}


def _models_for(workspace: Workspace, text: str) -> list[str]:
    """The models that know enough of its words."""
    workspace.check_texts([text])
    return [model.name for model in able_to_read(workspace.usable_models(), [text])][
        : caps.MODELS_AT_ONCE
    ]


def _disagree(answers: list[tuple[Model, str]]) -> bool:
    """By meaning, since one model's "1" may be another's "positive"."""
    for first, label in answers:
        for second, other in answers:
            try:
                if match_labels(first.labels, second.labels).mapping[label] != other:
                    return True
            except SentilabError:
                continue  # they answer different questions
    return False
