"""The Explain tab: models by methods for one text."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import gradio as gr

from sentilab.explain import DEFAULT_METHOD, Explanation, Flip, most_faithful
from sentilab.explain.methods import SPECS
from sentilab.model import Answer, Model
from sentilab.plugin.registry import registry
from sentilab.ui.events import Updates, message, view
from sentilab.ui.page import EXAMPLES, Page
from sentilab.ui.workspace import Workspace
from sentilab.views import render

_GENERAL = [spec.name for spec in SPECS]  # the quickest first; the rest are models' own views
_THE_ANSWER = "the answer", ""
_REDRAW_SECONDS = 0.15
_QUICK_CHARACTERS = 1000


@dataclass
class Column:
    """One model's cards, which fill in as they are worked out."""

    name: str
    answer: Answer
    methods: dict[str, str]  # each with its description
    found: dict[str, Explanation] = field(default_factory=dict)
    flip: Flip | None = None
    searched: bool = False

    @property
    def best(self) -> Explanation | None:
        is_whole = len(self.found) == len(self.methods) > 1
        best = most_faithful(list(self.found.values())) if is_whole else None
        return best if best and best.faithfulness.holds_up else None


class ExplainTab:
    def __init__(self, page: Page) -> None:
        self.page = page
        every = list(registry().explainers)
        ticked = [name for name in every if name == DEFAULT_METHOD or name not in _GENERAL]
        with gr.Tab("Explain", id="explain") as self.tab:
            with gr.Row(equal_height=True):
                self.text = gr.Textbox(
                    EXAMPLES[0], label="Text to explain", lines=2, max_lines=6, scale=3,
                    min_width=300, placeholder="Edit the text, and the explanations follow.",
                )  # fmt: skip
                self.models = page.model_picker(scale=2, min_width=300)
            with gr.Row(equal_height=True):
                self.methods = gr.CheckboxGroup(every, value=ticked, label="Methods", scale=5)
                self.label = gr.Dropdown(
                    [_THE_ANSWER], value="", label="Class to explain", min_width=200
                )
            self.matrix = view(elem_id="matrix")
        self.openers = [page.tabs, self.text, self.models]

    def opened_with(self, text: str, models: list[str]) -> Updates:
        """For another tab's handler, whose outputs must include `openers`."""
        return {self.page.tabs: gr.Tabs(selected="explain"), self.text: text, self.models: models}

    def connect(self) -> None:
        on = self.page.on
        asked: list[Any] = [self.text, self.models, self.methods, self.label]
        # Without preprocessing, which refuses a choice that has only just gone from its list.
        raw: dict[str, Any] = {"preprocess": False}
        offered = [self.matrix, self.methods, self.label]
        changed = [self.tab.select, self.models.change]
        on(changed, self._offer, [self.models, self.label], offered, **raw)
        self.page.result(self._explain, asked, [self.matrix], asked_by=[self.tab.select], **raw)
        on([self.matrix.click], self._try, [], [self.matrix, self.text])

    def _offer(self, workspace: Workspace, names: list[str], label: str) -> Updates:
        models = workspace.models(names)
        methods = [m for m in registry().explainers if any(m in model.methods for model in models)]
        labels = list(dict.fromkeys(own for model in models for own in model.labels))
        return {
            self.methods: gr.update(choices=methods),
            self.label: gr.update(
                choices=[_THE_ANSWER, *zip(labels, labels, strict=True)],
                value=label if label in labels else "",
            ),
        }

    def _explain(
        self,
        workspace: Workspace,
        text: str | None,
        names: list[str],
        ticked: list[str],
        label: str,
    ) -> Iterator[Updates]:
        workspace.check_texts([text := text or ""])
        models = workspace.readers(names, [text])
        columns = [_column(model, text, ticked) for model in models]
        if any(column.answer.note == "empty" for column in columns):
            yield {self.matrix: message("hint", "Type a few words to see what decides the answer.")}
            return

        def drawn() -> Updates:
            return {self.matrix: render("explanations", columns=columns)}

        def steps() -> Iterator[None]:
            """Pauses after each piece of work. The slow methods come last."""
            for method in sorted(registry().explainers, key=_slowness):
                for model, column in zip(models, columns, strict=True):
                    if method in column.methods:
                        own = label if label in model.labels else None
                        column.found[method] = model.explain(text, method, label=own)
                        yield
            for model, column in zip(models, columns, strict=True):
                if column.methods:
                    column.flip, column.searched = model.flip(text), True
                    yield

        drawn_at = time.monotonic()
        if (
            len(text) > _QUICK_CHARACTERS
        ):  # a short text's cards come too soon to be worth a flicker
            yield drawn()
        for _ in steps():
            if time.monotonic() - drawn_at > _REDRAW_SECONDS:
                yield drawn()
                drawn_at = time.monotonic()
        yield drawn()

    def _try(self, _: Workspace, event: gr.EventData) -> Updates:
        return {self.text: event.text}


def _column(model: Model, text: str, ticked: list[str]) -> Column:
    if (answer := model.answer([text])[0]).label is None:
        return Column(model.name, answer, {})  # there is nothing to explain
    methods = [method for method in model.methods if method in ticked] or [DEFAULT_METHOD]
    described = {name: registry().explainers[name].describe(model.network) for name in methods}
    return Column(model.name, answer, described)


def _slowness(method: str) -> int:
    return _GENERAL.index(method) if method in _GENERAL else 0
