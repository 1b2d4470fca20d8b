"""The Train tab: data, models, and their curves as they learn."""

from collections.abc import Callable
from typing import Any

import gradio as gr
from gradio.events import Dependency

from sentilab import hub
from sentilab.model import Model
from sentilab.nn import devices
from sentilab.registry import registry
from sentilab.ui import caps, settings, signing
from sentilab.ui.data_picker import DataPicker, Picked
from sentilab.ui.page import Page, Updates, message, view
from sentilab.ui.predict import PredictTab
from sentilab.ui.workspace import Workspace
from sentilab.views import render

_AFRESH = "nothing: start afresh", ""
_NO_RUN = "Press Train. The curves appear here, and training goes on if you close the page."


class TrainTab:
    def __init__(self, page: Page) -> None:
        self.page = page
        specs = registry().models
        # The architectures of the bundled models come first, and are ticked.
        usual = [name for name in specs if any(b.startswith(f"{name}-") for b in page.bundled)]
        self.problem = view(elem_id="train-problem", render=False)
        with gr.Tab("Train", id="train") as self.tab, gr.Row():
            with gr.Column(scale=2, min_width=320):
                self.data = DataPicker(page, self.tab, stale=self.problem)
            with gr.Column(scale=3, min_width=320):
                self.models = gr.CheckboxGroup(
                    list(dict.fromkeys([*usual, *specs])), value=usual, label="Architectures",
                    info=_described(usual),
                )  # fmt: skip
                with gr.Accordion("Settings", open=False) as self.folded:
                    self._settings()
                with gr.Row():
                    self.start = gr.Button("Train", variant="primary", scale=3)
                    self.stop = gr.Button("Stop", variant="stop", visible=False)
                self.problem.render()
                self.progress = view(message("hint", _NO_RUN), elem_id="runs")

    def _settings(self) -> None:
        specs = registry().models.values()
        presets = list(dict.fromkeys(name for spec in specs for name in spec.preset_names))
        with gr.Row():
            self.name = gr.Textbox(label="Name", placeholder="from the data", max_lines=1)
            self.preset = gr.Dropdown(presets, value="default", label="Preset")
            self.seed = gr.Number(0, label="Seed", precision=0, minimum=0)
        reasons = {kind: devices.unavailable(kind) for kind in devices.NAMES}
        why = "; ".join(reason for reason in reasons.values() if reason)
        idle = devices.choose().type == "cpu"
        with gr.Row():
            self.device = gr.Radio(
                [kind for kind, reason in reasons.items() if not reason], value="auto",
                label="Device", info=f"No GPU is in use: {why}." if idle else None,
            )  # fmt: skip
            self.init = gr.Dropdown([_AFRESH], value="", label="Continue from")
        self.form = view(elem_id="settings")
        self.changed = gr.Textbox(visible=False)  # stands in for what `READ_FORM` sends
        with gr.Row():
            self.repo = gr.Textbox(
                label="Then push to a private repo", placeholder="user/name", max_lines=1
            )
            self.token = signing.token_field()

    def connect(self, opened: Dependency, predict: PredictTab) -> None:
        page = self.page
        shown = [self.progress, self.problem, self.start, self.stop, page.timer, page.catalogue]

        page.on([self.models.change], self._describe, [self.models], [self.problem, self.models])

        def with_form(*inputs: Any) -> dict[str, Any]:
            script = settings.READ_FORM.replace("INPUTS", str(len(inputs) + 2))
            return {"inputs": [self.changed, *inputs], "js": script, "problems": self.problem}

        redraw = [self.folded.expand, self.models.change, self.preset.change]
        page.on(
            redraw,
            self._draw_form,
            outputs=[self.form, self.init],
            **with_form(self.models, self.preset, self.init),
        )
        choices = self.models, self.name, self.preset, self.seed, self.device, self.init
        asked = with_form(*choices, self.repo, self.token, *self.data.inputs)
        page.on(
            [self.start.click],
            self._start,
            outputs=[*shown, self.folded],
            trigger_mode="once",
            concurrency_limit=1,
            **asked,
        )
        page.on([self.stop.click], self._stop, outputs=shown)
        page.on([opened.then], self._watch, outputs=shown)
        page.on(
            [page.timer.tick],
            self._watch,
            outputs=shown,
            concurrency_limit=None,
            trigger_mode="once",
        )

        def try_it(place: Workspace, ticked: list[str], event: gr.EventData) -> Updates:
            if event.action != "try":
                return {self.problem: gr.skip()}
            # Beside one other model, since each adds its columns to a scored file.
            chosen = list(dict.fromkeys([*ticked[:1], event.model]))
            offer = gr.update(choices=place.names(), value=chosen)
            return {page.tabs: gr.Tabs(selected="predict"), predict.models: offer}

        moved = [self.problem, page.tabs, predict.models]
        page.on([self.progress.click], try_it, [predict.models], moved)

    def _describe(self, _: Workspace, models: list[str]) -> Updates:
        return {self.models: gr.update(info=_described(models))}

    def _draw_form(
        self, place: Workspace, form: str, models: list[str], preset: str, init: str
    ) -> Updates:
        parents = [
            e.name for e in place.store.entries() if e.manifest and [e.manifest.model] == models
        ]
        return {
            self.problem: "",
            self.form: settings.draw(models, preset, settings.parse(form, models)),
            self.init: gr.update(
                choices=[_AFRESH, *zip(parents, parents, strict=True)],
                value=init if init in parents else "",
                info=None if len(models) == 1 else "Tick one architecture to see its models.",
            ),
        }

    def _start(
        self, place: Workspace, signed_in: gr.OAuthToken | None, form: str, models: list[str],
        name: str | None, preset: str, seed: int | None, device: str, init: str, repo: str | None,
        typed_token: str | None, *picked: Any,
    ) -> Updates:  # fmt: skip
        if any(run.is_active for run in place.runs.current()):
            return self._watch(place)  # a second click, or another window's run
        chosen = settings.parse(form, models)
        data = Picked(*picked).dataset(place)
        if place.is_visitor:
            place.check_room(len(models))
            caps.check_training(chosen, preset, data)
        push = None
        if repo := (repo or "").strip():
            push = _pusher(repo, signing.token_for(place, typed_token, signed_in), models)
        place.runs.start(
            chosen, data, name=(name or "").strip(), preset=preset, device=device, seed=seed or 0,
            init=place.model(init) if init else None, push=push,
            most_seconds=caps.TRAINING_SECONDS if place.is_visitor else None,
        )  # fmt: skip
        return {self.problem: "", self.folded: gr.update(open=False)} | self._watch(place)

    def _stop(self, place: Workspace) -> Updates:
        for run in place.runs.current():
            place.runs.stop(run.job)
        return self._watch(place)

    def _watch(self, place: Workspace) -> Updates:
        runs = place.runs.current()
        busy = any(run.is_active for run in runs)
        verdict = "" if busy else next((run.verdict for run in runs[::-1] if run.verdict), "")
        shown = render("runs", runs=runs, verdict=verdict)
        return {
            self.progress: shown if runs else message("hint", _NO_RUN),
            self.start: gr.update(interactive=not busy),
            self.stop: gr.update(visible=busy),
            self.page.timer: gr.Timer(active=busy),
            self.page.catalogue: place.names(),
        }


def _described(models: list[str]) -> str:
    """In Markdown."""
    lines = [f"**{name}**: {registry().model(name).description}" for name in models]
    return "\n".join(lines) or "Tick one, or several to compare them on the same rows."


def _pusher(repo: str, token: str | None, models: list[str]) -> Callable[[Model], str]:
    """Each of several models gets a repo of its own. All are checked before any is trained."""
    repos = {model: f"{repo}-{model}" if len(models) > 1 else repo for model in models}
    for own in repos.values():
        hub.check_push(own, token=token)
    return lambda model: model.push(repos[model.architecture], token=token)
