"""What the tabs share: the masthead, the list of models, and what happens as the page opens."""

import secrets
from typing import Any

import gradio as gr
from gradio.events import Dependency

from sentilab.checkpoint import Store
from sentilab.ui import caps
from sentilab.ui.events import Events, Updates, scroll_to, view
from sentilab.ui.workspace import GENERAL, Workspace, Workspaces
from sentilab.views import render

EXAMPLES = (
    "The cast is great, but the film is a bore.",
    "Not bad at all.",
    "It is not the worst film I have seen.",
    "The soup was cold and the waiter was rude.",
    "It arrived on Tuesday.",
    "我喜歡這家餐館飯菜",
    "Ce film est loin d'être excellent.",
)


def first_models(names: list[str]) -> list[str]:
    return [name for name in names if name.endswith(GENERAL)] or names[:2]


class Page(Events):
    def __init__(self, workspaces: Workspaces) -> None:
        super().__init__(workspaces)
        self.bundled = [entry.name for entry in Store().entries() if entry.bundled]
        self.model_names = gr.State(self.bundled)  # the pickers follow its changes
        self.masthead = view(render("masthead", hours=None), elem_id="masthead")
        self.tabs = gr.Tabs()
        self.owner_hints: dict[Any, str] = {}  # by component: advice that no visitor could follow
        self._pickers: list[gr.CheckboxGroup] = []

    def model_picker(self, **options: Any) -> gr.CheckboxGroup:
        ticked = first_models(self.bundled)
        self._pickers.append(
            gr.CheckboxGroup(self.bundled, value=ticked, label="Models", **options)
        )
        return self._pickers[-1]

    def open(self, blocks: gr.Blocks) -> Dependency:
        """Wire what happens as the page loads. Tabs go on from the event returned."""
        keyed = blocks.load(
            lambda key: key or secrets.token_urlsafe(32), self.key, self.key,
            api_visibility="private", show_progress="hidden", queue=False,
        )  # fmt: skip
        scroll_to(self.masthead, self.tabs.change)
        self.on([self.tabs.change], self._list_models, outputs=[self.model_names])
        pickers = self._pickers
        self.on([self.model_names.change], self._offer, pickers, pickers, preprocess=False)
        greeted = [self.masthead, self.model_names, *self.owner_hints]
        return self.on([keyed.then], self._greet, outputs=greeted)

    def _greet(self, workspace: Workspace) -> Updates:
        if workspace.is_visitor:
            greeting: Updates = {self.masthead: render("masthead", hours=caps.KEPT_SECONDS // 3600)}
        else:
            greeting = {part: gr.update(info=hint) for part, hint in self.owner_hints.items()}
        return greeting | self._list_models(workspace)

    def _list_models(self, workspace: Workspace) -> Updates:
        return {self.model_names: workspace.names()}

    def _offer(self, workspace: Workspace, *ticked: list[str]) -> Updates:
        """The models that there are now. A deleted one is unticked."""
        names, updates = workspace.names(), {}
        for picker, old in zip(self._pickers, ticked, strict=True):
            new = [name for name in old or () if name in names]
            updates[picker] = gr.update(choices=names) | ({} if new == old else {"value": new})
        return updates
