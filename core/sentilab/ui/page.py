"""What the tabs share: the visitor's key, the list of models, and one way to wire an event."""

import inspect
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from typing import Any

import gradio as gr
from gradio.context import LocalContext
from gradio.events import Dependency

from sentilab.errors import SentilabError
from sentilab.store import Store
from sentilab.ui import caps
from sentilab.ui.workspace import Workspace, Workspaces
from sentilab.views import render

Updates = dict[Any, Any]  # new values or properties, by component

# A button in a view says what it does in its data attributes, which reach the handler as an event.
_BUTTONS = """element.addEventListener("click", (event) => {
    const button = event.target.closest("[data-action]");
    if (button) trigger("click", {...button.dataset});
});"""


def view(html: str = "", **options: Any) -> gr.HTML:
    """A place for one of `sentilab.views`' templates."""
    return gr.HTML(
        html, js_on_load=_BUTTONS, elem_classes="view", apply_default_css=False, **options
    )


def message(kind: str, *lines: str, **link: str) -> str:
    return render("message", kind=kind, lines=lines, **link)


class Page:
    def __init__(self, workspaces: Workspaces) -> None:
        self.workspaces = workspaces
        self.bundled = [entry.name for entry in Store().entries() if entry.bundled]
        # Fixed names, or a restart would make every browser forget its key.
        self.key = gr.BrowserState(storage_key="sentilab-visitor", secret="sentilab")
        self.catalogue = gr.State(self.bundled)  # the models on offer; tabs follow its changes
        self.timer = gr.Timer(0.6, active=False)
        self.masthead = view(render("masthead", hours=None))
        self.tabs = gr.Tabs()
        self._pickers: list[gr.CheckboxGroup] = []

    def model_picker(self, chosen: list[str], **options: Any) -> gr.CheckboxGroup:
        self._pickers.append(
            gr.CheckboxGroup(self.bundled, value=chosen, label="Models", **options)
        )
        return self._pickers[-1]

    def open(self, blocks: gr.Blocks) -> Dependency:
        """Wire what happens as the page loads. Tabs go on from the event returned."""
        keyed = blocks.load(
            lambda key: key or secrets.token_urlsafe(32), self.key, self.key,
            api_visibility="private", show_progress="hidden", queue=False,
        )  # fmt: skip
        self.on([self.tabs.change], self._look, outputs=[self.catalogue])
        self.on([self.catalogue.change], self._offer, outputs=self._pickers)
        self.on(
            [self.catalogue.change], self._untick, self._pickers, self._pickers, preprocess=False
        )
        return self.on([keyed.then], self._greet, outputs=[self.masthead, self.catalogue])

    def on(
        self,
        triggers: Sequence[Any],
        handler: Callable[..., Any],
        inputs: Sequence[Any] = (),
        outputs: Sequence[Any] = (),
        *,
        problems: gr.HTML | None = None,
        **options: Any,
    ) -> Dependency:
        """Call `handler` with the request's workspace and the inputs. It returns `Updates`.

        A `SentilabError` is shown in `problems`, which is the first output unless it is named.
        """
        problems = problems or outputs[0]

        def run(key: object, values: Sequence[Any]) -> Any:
            return handler(self.workspaces.of(LocalContext.request.get(None), key), *values)

        def call(key: object, *values: Any) -> Updates:
            with _caught(problems) as shown:
                return run(key, values)
            return shown

        def steps(key: object, values: Sequence[Any]) -> Iterator[Updates]:
            with _caught(problems) as shown:
                yield from run(key, values)
            if shown:
                yield shown

        def stream(key: object, *values: Any) -> Iterator[Updates]:
            yield from _repeating_properties(steps(key, values))

        # Gradio reads the handler's signature through `wraps`, to hand it events and sign-ins.
        wrapped = wraps(handler)(stream if inspect.isgeneratorfunction(handler) else call)
        arguments = wrapped, [self.key, *inputs], list(dict.fromkeys([*outputs, problems]))
        usual = {"show_progress": "hidden", "trigger_mode": "always_last", "concurrency_limit": 4}
        options = usual | options | {"api_visibility": "private"}
        return (
            triggers[0](*arguments, **options)
            if len(triggers) == 1
            else gr.on(triggers, *arguments, **options)
        )

    def announce(self, trigger: Any, status: gr.HTML, words: str) -> Any:
        """Say that slow work has begun. Returns the trigger for the work itself."""
        return self.on([trigger], lambda _: {status: message("working", words)}, [], [status]).then

    def _greet(self, place: Workspace) -> Updates:
        hours = caps.KEPT_SECONDS // 3600 if place.is_visitor else None
        return {self.masthead: render("masthead", hours=hours)} | self._look(place)

    def _look(self, place: Workspace) -> Updates:
        return {self.catalogue: place.names()}

    def _offer(self, place: Workspace) -> Updates:
        names = place.names()
        return {picker: gr.update(choices=names) for picker in self._pickers}

    def _untick(self, place: Workspace, *ticked: list[str]) -> Updates:
        """A deleted model must not stay chosen."""
        names = place.names()
        kept = ([name for name in own or () if name in names] for own in ticked)
        return {
            picker: gr.skip() if new == old else new
            for picker, old, new in zip(self._pickers, ticked, kept, strict=True)
        }


def _repeating_properties(steps: Iterator[Updates]) -> Iterator[Updates]:
    """A busy browser keeps every step's values, but the properties of only the last step."""
    properties: Updates = {}
    for step in steps:
        # Copies, since Gradio may take apart the updates that it is given.
        properties |= {part: dict(new) for part, new in step.items() if isinstance(new, dict)}
        yield {part: dict(new) for part, new in properties.items()} | step


@contextmanager
def _caught(problems: gr.HTML) -> Iterator[Updates]:
    shown: Updates = {}
    try:
        yield shown
    except SentilabError as error:
        shown[problems] = message("problem", str(error))
