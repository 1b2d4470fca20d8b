"""The Models tab: checkpoints with their cards, the way in and out, and the plugins."""

from typing import Any

import gradio as gr
from markdown_it import MarkdownIt

from sentilab.errors import SentilabError
from sentilab.model import Model, load_archive, load_from_hub
from sentilab.plugin.registry import registry
from sentilab.publishing.push import PUBLIC_WARNING
from sentilab.ui import caps, signing
from sentilab.ui.events import Updates, message, scroll_to, view
from sentilab.ui.page import Page
from sentilab.ui.workspace import Workspace
from sentilab.views import render

# An imported card is a stranger's: its HTML shows as text, and it can fetch no image.
_MARKDOWN = MarkdownIt("js-default").disable("image")
_REPLACE = "Replace the model that the repo holds"
_CONFIRM = "(key, name) => [key, confirm(`Delete ${name}? This cannot be undone.`) ? name : '']"


class ModelsTab:
    def __init__(self, page: Page) -> None:
        self.page = page
        with gr.Tab("Models", id="models") as self.tab, gr.Row():
            with gr.Column(min_width=320):
                self.chosen = gr.Textbox(visible=False)
                self.list = view(elem_id="model-list")
                with gr.Accordion("Add a model", open=False):
                    self.archive = gr.File(label="A downloaded .zip", height=150, elem_id="archive")
                    self.source = gr.Textbox(
                        label="Or a Hub id or link", placeholder="user/name or user/name@revision",
                        info="For a private one, sign in or type a token under Push.",
                        max_lines=1, submit_btn="Load",
                    )  # fmt: skip
                    self.added = view(elem_id="added")
                with gr.Accordion(_plugins_title(), open=False):
                    self.plugins = view(elem_id="plugins")
            with gr.Column(min_width=320):
                with gr.Row(elem_id="model-buttons") as self.buttons:
                    self.download = gr.DownloadButton("Download", variant="primary")
                    self.delete = gr.Button("Delete", visible=False)
                with gr.Accordion("Push to the Hub", open=False):
                    self.repo = gr.Textbox(label="Repo", placeholder="user/name", max_lines=1)
                    self.public = gr.Checkbox(label="Make it public", info=PUBLIC_WARNING)
                    self.replace = gr.Checkbox(label=_REPLACE)
                    self.token = signing.token_field()
                    self.push = gr.Button("Push")
                    self.pushed = view(elem_id="pushed")
                self.card = view(elem_id="card")
        page.owner_hints[self.token] = signing.OWNER_HINT

    def connect(self) -> None:
        page = self.page
        shown = [
            self.card,
            self.list,
            self.plugins,
            self.chosen,
            self.download,
            self.delete,
            self.pushed,
            self.added,
            self.repo,
            self.public,
            self.replace,
            page.model_names,
        ]
        page.on([self.tab.select], self._reopen, [self.chosen], shown)
        scroll_to(self.buttons, page.on([self.list.click], self._choose, [], shown).then)
        page.on([self.repo.input], self._forget_push, [], [self.pushed, self.replace])
        page.on([self.delete.click], self._delete, [self.chosen], shown, js=_CONFIRM)
        page.on(
            [self.archive.upload],
            self._import,
            [self.archive],
            [*shown, self.archive],
            status=self.added,
        )

        fetching = self._announce(self.source.submit, self.added, "Downloading…")
        asked: list[gr.Component] = [self.source, self.token]
        page.on([fetching], self._fetch, asked, shown, status=self.added, concurrency_limit=2)

        pushing = self._announce(self.push.click, self.pushed, "Pushing…")
        asked = [self.chosen, self.repo, self.public, self.replace, self.token]
        page.on([pushing], self._push, asked, shown, status=self.pushed, concurrency_limit=2)

    def _announce(self, trigger: Any, status: gr.HTML, words: str) -> Any:
        """Say that slow work has begun. Returns the trigger for the work itself."""
        working = {status: message("working", words)}
        return self.page.on([trigger], lambda _: working, [], [status]).then

    def _forget_push(self, _: Workspace) -> Updates:
        return {self.pushed: "", self.replace: False}

    def _reopen(self, workspace: Workspace, name: str | None) -> Updates:
        return self._show(workspace, name, is_same=name in workspace.store.folders())

    def _show(self, workspace: Workspace, name: str | None, is_same: bool = False) -> Updates:
        entries = workspace.store.entries()
        entry = next((e for e in entries if e.name == name), entries[0] if entries else None)
        updates: Updates = {
            self.page.model_names: workspace.names(),
            self.list: render("models", entries=entries, chosen=entry and entry.name),
            self.plugins: render(
                "plugins", plugins=registry().plugins, detailed=not workspace.is_visitor
            ),
        }
        if not is_same:  # what was typed for one model must not send another
            updates |= self._forget_push(workspace) | {self.repo: "", self.public: False}
        if entry is None:
            return updates | {self.card: message("hint", "Train a model, or add one.")}
        updates |= {self.chosen: entry.name, self.delete: gr.update(visible=not entry.bundled)}
        updates[self.download] = gr.update(visible=False)
        try:  # a model that does not load can still be deleted and, if it is whole, downloaded
            archive, label = str(workspace.archive(entry.name)), f"Download {entry.name}"
            updates[self.download] = gr.update(value=archive, label=label, visible=True)
            _, _, card = workspace.model(entry.name).card.partition("\n---\n")
        except SentilabError as error:
            return updates | {self.card: message("problem", str(error))}
        html = f'<section class="card model-card">{_MARKDOWN.render(card)}</section>'
        return updates | {self.card: html}

    def _choose(self, workspace: Workspace, event: gr.EventData) -> Updates:
        return self._show(workspace, event.model)

    def _delete(self, workspace: Workspace, name: str | None) -> Updates:
        if not name:  # it was not confirmed
            return {}
        workspace.store.delete(name)
        return self._show(workspace, None)

    def _import(self, workspace: Workspace, archive: str) -> Updates:
        workspace.check_room()
        model = load_archive(archive, most_bytes=_most_bytes(workspace))
        return self._keep(workspace, model) | {self.archive: None}

    def _fetch(
        self,
        workspace: Workspace,
        source: str | None,
        typed: str | None,
        signed_in: gr.OAuthToken | None,
    ) -> Updates:
        workspace.check_room()
        fallback = False if workspace.is_visitor else None  # no token at all, or the saved login
        token = signing.own_token(typed, signed_in) or fallback
        model = load_from_hub(
            (source or "").strip(), token=token, most_bytes=_most_bytes(workspace)
        )
        return self._keep(workspace, model)

    def _keep(self, workspace: Workspace, model: Model) -> Updates:
        model.keep_in(workspace.store)
        return self._show(workspace, model.name) | {
            self.added: message("done", f"Added {model.name}.")
        }

    def _push(
        self, workspace: Workspace, name: str, repo: str | None, public: bool, replace: bool,
        typed: str | None, signed_in: gr.OAuthToken | None,
    ) -> Updates:  # fmt: skip
        token = signing.token_for(workspace, typed, signed_in)
        if not (repo := (repo or "").strip()):
            raise SentilabError("Type the repo to push to, as user/name.")
        if not replace:
            signing.check_empty(repo, not public, token, f'Name another, or tick "{_REPLACE}".')
        url = workspace.model(name).push(repo, private=not public, token=token)
        done = f"Pushed {name} to a {'public' if public else 'private'} repo:"
        return {self.pushed: message("done", done, link=url), self.replace: False}


def _plugins_title() -> str:
    broken = sum(bool(plugin.problem) for plugin in registry().plugins)
    return f"Plugins: {broken} not in use" if broken else "Plugins"


def _most_bytes(workspace: Workspace) -> int | None:
    return caps.MODEL_BYTES if workspace.is_visitor else None
