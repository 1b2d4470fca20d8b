"""The Models tab: checkpoints with their cards, the way in and out, and the plugins."""

import gradio as gr
from markdown_it import MarkdownIt

from sentilab import hub
from sentilab.errors import SentilabError
from sentilab.model import Model, load_archive, load_from_hub
from sentilab.registry import registry
from sentilab.ui import caps, signing
from sentilab.ui.page import Page, Updates, message, view
from sentilab.ui.workspace import Workspace
from sentilab.views import render

# An imported card is a stranger's: its HTML shows as text, and it can fetch no image.
_MARKDOWN = MarkdownIt("js-default").disable("image")
_CONFIRM = "(key, name) => [key, confirm(`Delete ${name}? This cannot be undone.`) ? name : '']"


class ModelsTab:
    def __init__(self, page: Page) -> None:
        self.page = page
        with gr.Tab("Models", id="models") as self.tab, gr.Row():
            with gr.Column(min_width=320):
                self.chosen = gr.Textbox(visible=False)
                self.shelf = view(elem_id="shelf")
                with gr.Accordion("Add a model", open=False):
                    self.archive = gr.File(label="A downloaded .zip", height=150, elem_id="archive")
                    self.source = gr.Textbox(
                        label="Or a Hub id", placeholder="user/name or user/name@revision",
                        info="A private one needs your saved login, or the token under Push.",
                        max_lines=1, submit_btn="Load",
                    )  # fmt: skip
                    self.added = view(elem_id="added")
                with gr.Accordion(_plugins_title(), open=False):
                    self.plugins = view(elem_id="plugins")
            with gr.Column(min_width=320):
                with gr.Row():
                    self.download = gr.DownloadButton("Download", variant="primary")
                    self.delete = gr.Button("Delete", visible=False)
                with gr.Accordion("Push to the Hub", open=False):
                    self.repo = gr.Textbox(label="Repo", placeholder="user/name", max_lines=1)
                    self.public = gr.Checkbox(label="Make it public", info=hub.PUBLIC_WARNING)
                    self.token = signing.token_field()
                    self.push = gr.Button("Push")
                    self.pushed = view(elem_id="pushed")
                self.card = view(elem_id="card")

    def connect(self) -> None:
        page = self.page
        shown = [
            self.card,
            self.shelf,
            self.plugins,
            self.chosen,
            self.download,
            self.delete,
            self.pushed,
            self.added,
            page.catalogue,
        ]
        page.on([self.tab.select], self._show, [self.chosen], shown)
        page.on([self.shelf.click], self._choose, [], shown)
        page.on([self.delete.click], self._delete, [self.chosen], shown, js=_CONFIRM)
        page.on(
            [self.archive.upload],
            self._import,
            [self.archive],
            [*shown, self.archive],
            problems=self.added,
        )

        fetching = page.announce(self.source.submit, self.added, "Downloading…")
        asked: list[gr.Component] = [self.source, self.token]
        page.on([fetching], self._fetch, asked, shown, problems=self.added, concurrency_limit=2)

        pushing = page.announce(self.push.click, self.pushed, "Pushing…")
        asked = [self.chosen, self.repo, self.public, self.token]
        page.on([pushing], self._push, asked, shown, problems=self.pushed, concurrency_limit=2)

    def _show(self, place: Workspace, name: str | None) -> Updates:
        entries = place.store.entries()
        entry = next((e for e in entries if e.name == name), entries[0] if entries else None)
        updates: Updates = {
            self.page.catalogue: place.names(),
            self.shelf: render("shelf", entries=entries, chosen=entry and entry.name),
            self.plugins: render(
                "plugins", plugins=registry().plugins, detailed=not place.is_visitor
            ),
            self.pushed: "",
        }
        if entry is None:
            return updates | {self.card: message("hint", "Train a model, or add one.")}
        updates |= {self.chosen: entry.name, self.delete: gr.update(visible=not entry.bundled)}
        try:  # a broken model can still be deleted
            _, _, card = place.model(entry.name).card.partition("\n---\n")
            archive = place.archive(entry.name)
        except SentilabError as error:
            return updates | {
                self.card: message("problem", str(error)),
                self.download: gr.update(visible=False),
            }
        return updates | {
            self.card: f'<section class="card model-card">{_MARKDOWN.render(card)}</section>',
            self.download: gr.update(
                value=str(archive), label=f"Download {entry.name}", visible=True
            ),
        }

    def _choose(self, place: Workspace, event: gr.EventData) -> Updates:
        return self._show(place, event.model)

    def _delete(self, place: Workspace, name: str | None) -> Updates:
        if not name:  # it was not confirmed
            return {self.pushed: gr.skip()}
        place.store.delete(name)
        return self._show(place, None)

    def _import(self, place: Workspace, archive: str) -> Updates:
        place.check_room()
        model = load_archive(archive, most_bytes=_most_bytes(place))
        return self._keep(place, model) | {self.archive: None}

    def _fetch(
        self,
        place: Workspace,
        source: str | None,
        typed: str | None,
        signed_in: gr.OAuthToken | None,
    ) -> Updates:
        place.check_room()
        fallback = False if place.is_visitor else None  # no token at all, or the saved login
        token = signing.own_token(typed, signed_in) or fallback
        model = load_from_hub((source or "").strip(), token=token, most_bytes=_most_bytes(place))
        return self._keep(place, model)

    def _keep(self, place: Workspace, model: Model) -> Updates:
        place.store.keep(model)
        return self._show(place, model.name) | {self.added: message("done", f"Added {model.name}.")}

    def _push(
        self, place: Workspace, name: str, repo: str | None, public: bool, typed: str | None,
        signed_in: gr.OAuthToken | None,
    ) -> Updates:  # fmt: skip
        token = signing.token_for(place, typed, signed_in)
        if not (repo := (repo or "").strip()):
            raise SentilabError("Type the repo to push to, as user/name.")
        url = place.model(name).push(repo, private=not public, token=token)
        return {
            self.pushed: message(
                "done", f"Pushed {name} to a {'public' if public else 'private'} repo:", link=url
            )
        }


def _plugins_title() -> str:
    broken = sum(bool(plugin.problem) for plugin in registry().plugins)
    return f"Plugins: {broken} not in use" if broken else "Plugins"


def _most_bytes(place: Workspace) -> int | None:
    return caps.MODEL_BYTES if place.is_visitor else None
