"""The page's API. docs/commands.md shows it in use."""

import html
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import gradio as gr
from gradio.context import LocalContext

from sentilab.errors import SentilabError
from sentilab.explain import DEFAULT_METHOD
from sentilab.model import as_texts
from sentilab.ui.workspace import Workspace, Workspaces


def add(workspaces: Workspaces) -> None:
    @contextmanager
    def request() -> Iterator[Workspace]:
        try:
            yield workspaces.of(LocalContext.request.get(None))
        except SentilabError as error:
            raise gr.Error(html.escape(str(error), quote=False), print_exception=False) from None

    def predict(texts: list[str], model: str = "") -> list[dict[str, Any]]:
        """Each text's label, its probabilities, and whether the model is unsure."""
        with request() as workspace:
            if not isinstance(texts, list | str):
                raise SentilabError("Give the texts as a list.")
            workspace.check_texts(texts := as_texts(texts))
            return [asdict(answer) for answer in workspace.model(str(model or "")).answer(texts)]

    def explain(
        text: str, model: str = "", method: str = DEFAULT_METHOD, label: str = ""
    ) -> dict[str, Any]:
        """A score for each token, for the answer or for `label`, with their faithfulness."""
        with request() as workspace:
            workspace.check_texts(as_texts([text]))
            return asdict(
                workspace.model(str(model or "")).explain(
                    text, method or DEFAULT_METHOD, label=label or None
                )
            )

    gr.api(predict, api_name="predict", concurrency_limit=8)
    gr.api(explain, api_name="explain", concurrency_limit=2)
