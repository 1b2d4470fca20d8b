"""The Train tab: data, models, and their curves as they learn."""

from collections.abc import Callable
from typing import Any

import gradio as gr
from gradio.events import Dependency

from sentilab.data import read_texts
from sentilab.model import Model
from sentilab.nn import devices
from sentilab.plugin.registry import registry
from sentilab.ui import caps, settings, signing
from sentilab.ui.data_picker import DataPicker, Picked
from sentilab.ui.events import Updates, message, scroll_to, view
from sentilab.ui.page import Page
from sentilab.ui.predict import PredictTab
from sentilab.ui.workspace import Workspace
from sentilab.views import render

_AFRESH = "nothing: start afresh", ""
_TEACHING, _NO_TEACHER = "Learn from a teacher", ("none", "")
_NO_RUN = "Press Train. The curves appear here, and training goes on if you close the page."
_BUSY = "Your training was not queued, as the run below was already under way."


class TrainTab:
    def __init__(self, page: Page) -> None:
        self.page = page
        specs = registry().models
        # The architectures of the bundled models come first, and are ticked.
        usual = [name for name in specs if any(b.startswith(f"{name}-") for b in page.bundled)]
        with gr.Tab("Train", id="train") as self.tab, gr.Row():
            with gr.Column(scale=2, min_width=320):
                self.data = DataPicker(page, "train")
            with gr.Column(scale=3, min_width=320):
                self.models = gr.CheckboxGroup(
                    list(dict.fromkeys([*usual, *specs])), value=usual, label="Architectures",
                    info=_described(usual),
                )  # fmt: skip
                self.init = gr.Dropdown([_AFRESH], value="", label="Continue from")
                with gr.Accordion(_TEACHING, open=False) as self.teaching:
                    self.teacher = gr.Dropdown([_NO_TEACHER], value="", label="Teacher")
                    self.unlabelled = gr.File(
                        label="More texts, with no labels", height=150, elem_id="unlabelled"
                    )
                    self.only_unlabelled = gr.Checkbox(label="Train on those texts alone")
                with gr.Accordion("Settings", open=False) as self.folded:
                    self._settings()
                with gr.Row(elem_id="train-buttons") as self.buttons:
                    self.start = gr.Button("Train", variant="primary", scale=3)
                    self.stop = gr.Button("Stop", variant="stop", visible=False)
                self.problem = view(elem_id="train-problem")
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
        self.device = gr.Radio(
            [kind for kind, reason in reasons.items() if not reason], value="auto",
            label="Device", info=f"No GPU is in use: {why}." if idle else None,
        )  # fmt: skip
        self.form = view(elem_id="settings")
        self.changed = gr.Textbox(visible=False)  # stands in for what `READ_FORM` sends
        with gr.Row():
            self.repo = gr.Textbox(
                label="Then push to a private repo", placeholder="user/name", max_lines=1
            )
            self.token = signing.token_field()
        self.page.owner_hints[self.token] = signing.OWNER_HINT

    def connect(self, opened: Dependency, predict: PredictTab) -> None:
        page, on = self.page, self.page.on
        self.timer = gr.Timer(0.6, active=False)
        self.data.connect(page, asked_by=self.tab.select, resets={self.problem: ""})
        described = [self.problem, self.models, self.init]
        offered = [self.tab.select, self.models.change, page.model_names.change]
        on(offered, self._describe, [self.models, self.init], described, preprocess=False)
        offered = [self.tab.select, self.teacher.change, page.model_names.change]
        taught = [self.problem, self.teacher, self.teaching]
        on(offered, self._offer_teachers, [self.teacher], taught, preprocess=False)

        def with_form(*inputs: Any) -> dict[str, Any]:
            script = settings.READ_FORM.replace("INPUTS", str(len(inputs) + 2))
            return {"inputs": [self.changed, *inputs], "js": script, "status": self.problem}

        redraw = [self.folded.expand, self.models.change, self.preset.change]
        on(redraw, self._draw_form, outputs=[self.form], **with_form(self.models, self.preset))

        shown = [self.progress, self.problem, self.start, self.stop, self.timer, page.model_names]
        choices = self.models, self.name, self.preset, self.seed, self.device, self.init
        teaching = self.teacher, self.unlabelled, self.only_unlabelled
        pushing = self.repo, self.token
        started = on(
            [self.start.click], self._start, outputs=[*shown, self.folded], trigger_mode="once",
            concurrency_limit=1, **with_form(*choices, *teaching, *pushing, *self.data.inputs),
        )  # fmt: skip
        scroll_to(self.buttons, started.then)
        on([self.stop.click], self._stop, outputs=shown)
        restored = [page.tabs, self.models, self.init, *self.data.inputs]
        on([opened.then], self._resume, outputs=[*shown, *restored])
        on([self.tab.select], self._watch, outputs=shown)
        on([self.timer.tick], self._watch, [], shown, concurrency_limit=None, trigger_mode="once")

        def try_it(workspace: Workspace, ticked: list[str], event: gr.EventData) -> Updates:
            if event.model not in (names := workspace.names()):  # another window has deleted it
                return self._watch(workspace)
            if event.action != "try":
                return {}
            # Beside one other model, since each adds its columns to a scored file.
            chosen = [name for name in dict.fromkeys([*ticked[:1], event.model]) if name in names]
            offer = gr.update(choices=names, value=chosen)
            return {page.tabs: gr.Tabs(selected="predict"), predict.models: offer}

        moved = [*shown, page.tabs, predict.models]
        on([self.progress.click], try_it, [predict.models], moved, preprocess=False)

    def _describe(self, workspace: Workspace, models: list[str], init: str) -> Updates:
        entries = workspace.store.entries()
        parents = [e.name for e in entries if e.manifest and [e.manifest.model] == models]
        offer = gr.update(
            choices=[_AFRESH, *zip(parents, parents, strict=True)],
            info="" if len(models) == 1 else "Tick one architecture to see its models.",
        )
        return {
            self.models: gr.update(info=_described(models)),
            self.init: offer if init in parents else offer | {"value": ""},
        }

    def _offer_teachers(self, workspace: Workspace, teacher: str) -> Updates:
        """The title names the chosen one, which may be folded out of sight."""
        names = workspace.names()
        offer = gr.update(choices=[_NO_TEACHER, *zip(names, names, strict=True)])
        if teacher not in names:
            return {self.teacher: offer | {"value": ""}, self.teaching: gr.update(label=_TEACHING)}
        return {self.teacher: offer, self.teaching: gr.update(label=f"{_TEACHING}: {teacher}")}

    def _draw_form(
        self, workspace: Workspace, form: str, models: list[str], preset: str
    ) -> Updates:
        drawn = settings.draw(models, preset, settings.parse(form, models), workspace.is_visitor)
        return {self.problem: "", self.form: drawn}

    def _start(
        self, workspace: Workspace, signed_in: gr.OAuthToken | None, form: str, models: list[str],
        name: str | None, preset: str, seed: int | None, device: str, init: str, teacher: str,
        unlabelled: str | None, only_unlabelled: bool, repo: str | None, typed_token: str | None,
        *picked: Any,
    ) -> Updates:  # fmt: skip
        if any(run.is_active for run in workspace.runs.current()):
            return self._watch(workspace) | {self.problem: message("notice", _BUSY)}
        chosen = settings.parse(form, models)
        texts = read_texts(unlabelled) if unlabelled else []
        data = None if only_unlabelled else Picked(*picked).dataset(workspace)
        if workspace.is_visitor:
            workspace.check_room(len(models))
            caps.check_training(chosen, preset, [*texts, *(data.texts if data else ())])
        push = None
        if repo := (repo or "").strip():
            push = _pusher(repo, signing.token_for(workspace, typed_token, signed_in), models)
        workspace.runs.start(
            chosen, data, name=(name or "").strip(), preset=preset, device=device, seed=seed or 0,
            init=workspace.model(init) if init else None, push=push, form=(models, init, picked),
            teacher=workspace.model(teacher) if teacher else None, unlabelled=texts,
            most_seconds=caps.TRAINING_SECONDS if workspace.is_visitor else None,
        )  # fmt: skip
        return {self.problem: "", self.folded: gr.update(open=False)} | self._watch(workspace)

    def _resume(self, workspace: Workspace) -> Updates:
        """A page that is opened during a run shows that run, with its data."""
        if (form := workspace.runs.active_form()) is None:
            return self._watch(workspace)
        models, init, picked = form
        return (
            self._watch(workspace)
            | self.data.set_to(Picked(*picked))
            | {self.page.tabs: gr.Tabs(selected="train"), self.models: models, self.init: init}
        )

    def _stop(self, workspace: Workspace) -> Updates:
        for run in workspace.runs.current():
            workspace.runs.stop(run.job)
        return self._watch(workspace)

    def _watch(self, workspace: Workspace) -> Updates:
        runs, names = workspace.runs.current(), workspace.names()
        busy = any(run.is_active for run in runs)
        verdict = "" if busy else next((run.verdict for run in runs[::-1] if run.verdict), "")
        shown = render("runs", runs=runs, verdict=verdict, models=names)
        return {
            self.progress: shown if runs else message("hint", _NO_RUN),
            self.start: gr.update(interactive=not busy),
            self.stop: gr.update(visible=busy),
            self.timer: gr.Timer(active=busy),
            self.page.model_names: names,
        }


def _described(models: list[str]) -> str:
    """In Markdown."""
    specs = map(registry().models.__getitem__, models)
    lines = [f"**{spec.name}**: {spec.description} {spec.lacks}" for spec in specs]
    return "\n".join(lines) or "Tick one, or several to compare them on the same rows."


def _pusher(repo: str, token: str | None, models: list[str]) -> Callable[[Model], str]:
    """Each of several models gets a repo of its own. All are checked before any is trained."""
    repos = {model: f"{repo}-{model}" if len(models) > 1 else repo for model in models}
    for own in repos.values():
        signing.check_empty(own, True, token, "Name another, or replace it from the Models tab.")

    def push(model: Model) -> str:
        signing.check_empty(repos[model.architecture], True, token, "")  # it may have filled since
        return model.push(repos[model.architecture], token=token)

    return push
