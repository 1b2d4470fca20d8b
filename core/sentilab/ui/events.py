"""The one place that wires the page's events to their handlers.

A handler takes the request's workspace and its inputs' values, and returns or yields `Updates`.
"""

import inspect
import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import reduce, wraps
from itertools import chain
from operator import or_
from typing import Any

import gradio as gr
from gradio.context import LocalContext
from gradio.events import Dependency

from sentilab.errors import OptionError, SentilabError, cancelled_by, collect_notices
from sentilab.ui import signing
from sentilab.ui.workspace import Workspaces
from sentilab.views import render

Updates = dict[Any, Any]  # new values or properties, by component
Handler = Callable[..., Updates | Iterator[Updates]]

# The page's own control for each option that an `OptionError` can name.
_REMEDIES = {
    "map": 'Use "Rename or merge labels" or, for stars, "Ratings".',
    "stars": 'Choose under "Ratings", or use "Rename or merge labels".',
    "text": "Choose the text column above.",
    "label": "Choose the label column above.",
    "sheet": 'Choose under "Sheet".',
    "login": f"{signing.HOW_TO_SIGN_IN}.",
}
_DEFAULTS: dict[str, Any] = {
    "api_visibility": "private",
    "show_progress": "hidden",
    "trigger_mode": "always_last",  # one call at a time, and the latest trigger is never dropped
}
# A button in a view says what it does in its data attributes, which reach the handler as an event.
_BUTTONS = """element.addEventListener("click", (event) => {
    const button = event.target.closest("[data-action]");
    if (button) trigger("click", {...button.dataset});
});"""
_SCROLL = """() => {
    const part = document.getElementById("ID"), top = part.getBoundingClientRect().top;
    if (top < 0 || top > innerHeight * 0.7) part.scrollIntoView();
}"""


def view(html: str = "", **options: Any) -> gr.HTML:
    """A place for one of `sentilab.views`' templates."""
    return gr.HTML(
        html, js_on_load=_BUTTONS, elem_classes="view", apply_default_css=False, **options
    )


def message(kind: str, *lines: str, **link: str) -> str:
    return render("message", kind=kind, lines=lines, **link)


def scroll_to(part: gr.HTML | gr.Row, trigger: Any) -> None:
    """Bring a part into sight. On a phone it is often a screen away from what was pressed."""
    trigger(None, js=_SCROLL.replace("ID", str(part.elem_id)), **_DEFAULTS)


@dataclass
class _Question:
    """What one browser window last asked of one result."""

    presses: int = 0
    fingerprint: int | None = None  # of the inputs
    pending: Callable[[], Iterator[Updates]] | None = None  # the work, until it is begun
    cancel: threading.Event | None = None


class Events:
    def __init__(self, workspaces: Workspaces) -> None:
        self._workspaces = workspaces
        # Fixed names, or a restart would make every browser forget its key.
        self.key = gr.BrowserState(storage_key="sentilab-visitor", secret="sentilab")

    def on(
        self,
        triggers: Sequence[Any],
        handler: Handler,
        inputs: Sequence[Any] = (),
        outputs: Sequence[Any] = (),
        *,
        status: gr.HTML | None = None,
        **options: Any,
    ) -> Dependency:
        """Wire an action. Errors and notices go to `status`, by default the first output."""
        status = status or outputs[0]

        @wraps(handler)  # Gradio reads the signature, to hand the handler events and sign-ins
        def call(key: object, *values: Any) -> Updates:
            steps = self._run(handler, key, values, status, threading.Event())
            return reduce(or_, steps) or {status: gr.skip()}

        outputs = list(dict.fromkeys([*outputs, status]))
        options = _DEFAULTS | {"concurrency_limit": 4} | options
        return _listen(triggers, call, [self.key, *inputs], outputs, **options)

    def result(
        self,
        handler: Handler,
        inputs: Sequence[Any],
        outputs: Sequence[Any],
        *,
        asked_by: Sequence[Any] = (),
        blank: Updates | None = None,
        concurrency_limit: int = 4,
        **options: Any,
    ) -> None:
        """Wire a result, which belongs to its inputs. The first output shows errors and notices.

        When an input changes, the work in progress is cancelled and the result is dimmed. It is
        then worked out again or, if it has a `blank`, set to that until `asked_by` triggers.
        A handler that may be slow must yield: one that returns ends sooner than a cancel arrives.
        """
        # A press counts as one more input, so that presses and changes reach the server in order.
        presses = gr.Number(0, visible="hidden")
        for trigger in asked_by:
            trigger(None, presses, presses, js="(count) => count + 1", **_DEFAULTS)
        changes = [part.change for part in (presses, *inputs)]
        dimmed: dict[str, Any] = _DEFAULTS | {"concurrency_limit": concurrency_limit}
        dimmed |= {"show_progress": "minimal", "show_progress_on": outputs[0]}
        if not blank and not inspect.isgeneratorfunction(handler):
            self.on(changes, handler, inputs, outputs, **dimmed, **options)
            return
        state = gr.State(_Question())
        unchanged = {outputs[0]: gr.skip()}  # Gradio needs at least one update from an event

        def ask(question: _Question, key: object, pressed: int, *values: Any) -> Updates:
            before = question.presses, question.fingerprint
            question.presses, question.fingerprint = now = pressed, hash(repr(values))
            if now == before:  # Gradio also reports changes that leave a value as it was
                return _copied(unchanged)
            if question.cancel:
                question.cancel.set()
            question.cancel = cancel = threading.Event()

            def work() -> Iterator[Updates]:
                if blank:
                    yield blank  # again, as the cancelled work's last update may have come since
                if not blank or pressed != before[0]:
                    yield from self._run(handler, key, values, outputs[0], cancel)

            question.pending = work
            return _copied(blank or unchanged)

        def answer(question: _Question) -> Iterator[Updates]:
            work = vars(question).pop("pending", None)  # in one step, as `ask` may run meanwhile
            yield from _with_earlier_properties(chain(work() if work else (), [unchanged]))

        # `ask` returns at once, so that it can cancel `answer`, which does the work.
        asked = gr.on(
            changes, ask, [state, self.key, presses, *inputs], [*(blank or unchanged)],
            queue=False, **_DEFAULTS, **options,
        )  # fmt: skip
        asked.then(answer, state, list(outputs), **dimmed)

    def _run(
        self, handler: Handler, key: object, values: Sequence[Any], status: gr.HTML,
        cancel: threading.Event,
    ) -> Iterator[Updates]:  # fmt: skip
        """The handler's updates, with its error and notices in `status`, until it is cancelled."""

        def steps() -> Iterator[Updates]:
            try:
                done = handler(self._workspaces.of(LocalContext.request.get(None), key), *values)
                yield from done if inspect.isgenerator(done) else [done]  # type: ignore[misc]
            except OptionError as error:
                yield {status: message("problem", error.cause, _REMEDIES[error.option])}
            except SentilabError as error:
                yield {status: message("problem", str(error))}
            except Exception:  # a fault in a plugin, say, must not leave the old result standing
                logging.getLogger("sentilab").exception("A request failed")
                yield {status: message("problem", "That failed. The server's log says why.")}

        remaining, notices = steps(), dict[str, None]()
        while not cancel.is_set():
            # Around each step, since Gradio runs each in a context of its own.
            with cancelled_by(cancel), collect_notices() as new:
                updates = next(remaining, None)
            if updates is None or cancel.is_set():
                return
            notices |= dict.fromkeys(new)
            if notices and status in updates:
                updates = updates | {status: message("notice", *notices) + updates[status]}
            yield updates


def _listen(triggers: Sequence[Any], *arguments: Any, **options: Any) -> Dependency:
    if len(triggers) == 1:  # `gr.on` does not take an event's `then`
        return triggers[0](*arguments, **options)
    return gr.on(triggers, *arguments, **options)


def _with_earlier_properties(steps: Iterator[Updates]) -> Iterator[Updates]:
    """A busy browser keeps every step's values, but the properties of only the last step."""
    properties: Updates = {}
    for step in steps:
        for part, new in step.items():
            if isinstance(new, dict):
                properties[part] = properties.get(part, {}) | new
        plain = {part: new for part, new in step.items() if not isinstance(new, dict)}
        yield _copied(properties | plain)


def _copied(updates: Updates) -> Updates:
    """Gradio takes apart the updates that it is given."""
    return {part: copy(new) for part, new in updates.items()}
