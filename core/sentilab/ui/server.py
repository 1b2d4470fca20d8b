"""Starting the page, safely by default."""

import os
import threading
from pathlib import Path

import gradio as gr
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from sentilab import hub, limits, runs
from sentilab.errors import SentilabError
from sentilab.ui import caps, endpoints
from sentilab.ui.evaluate import EvaluateTab
from sentilab.ui.explain import ExplainTab
from sentilab.ui.models import ModelsTab
from sentilab.ui.page import Page
from sentilab.ui.predict import PredictTab, warm_up
from sentilab.ui.train import TrainTab
from sentilab.ui.workspace import Workspaces, is_loopback
from sentilab.views import STYLE

# Fonts that are already on the reader's machine, so that the page asks no other host for any.
_THEME = gr.themes.Base(
    primary_hue="indigo",
    neutral_hue="slate",
    radius_size="md",
    font=[gr.themes.Font(name) for name in ("system-ui", "Segoe UI", "Roboto", "sans-serif")],
    font_mono=[gr.themes.Font(name) for name in ("ui-monospace", "Consolas", "monospace")],
).set(
    button_primary_background_fill="*primary_600",
    button_primary_background_fill_hover="*primary_500",
    block_radius="10px",
    block_info_text_color="*neutral_500",
    checkbox_border_color_dark="*neutral_400",
    block_info_text_color_dark="*neutral_400",
    checkbox_label_padding="4px 8px",
    checkbox_label_gap="6px",
    checkbox_label_text_size="13px",
    checkbox_label_background_fill="*neutral_100",
)


def build(workspaces: Workspaces) -> gr.Blocks:
    with gr.Blocks(title="Sentilab", analytics_enabled=False) as blocks:
        page = Page(workspaces)
        with page.tabs:
            predict, explain = PredictTab(page), ExplainTab(page)
            train, evaluate, models = TrainTab(page), EvaluateTab(page), ModelsTab(page)
        opened = page.open(blocks)
        predict.connect(opened, explain)
        explain.connect()
        train.connect(opened, predict)
        evaluate.connect(explain, train.progress)
        models.connect()
        endpoints.add(workspaces)
    return blocks.queue(max_size=caps.QUEUED_REQUESTS)


def _cap_visitors(app: ASGIApp, workspaces: Workspaces) -> ASGIApp:
    """Gradio has one upload limit for everyone, but a proxy brings visitors to an owner's page."""
    capped = RequestBodyLimitMiddleware(app, caps.UPLOAD_BYTES + 10_000)  # with a form's headers

    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        is_visitor = scope["type"] == "http" and workspaces.admit(Headers(scope=scope))
        await (capped if is_visitor else app)(scope, receive, send)

    return route


def serve(*, host: str | None = None, port: int | None = None, open_browser: bool = False) -> None:
    """Run the page until Ctrl-C. Beyond loopback, its visitors are kept apart."""
    host = host or os.environ.get("GRADIO_SERVER_NAME") or "127.0.0.1"
    shared = os.environ.get("GRADIO_SHARE", "").lower() == "true"
    public = shared or "SPACE_ID" in os.environ or not is_loopback(host)
    if public:
        hub.withhold_login()
    with Workspaces(public) as workspaces:
        os.environ["GRADIO_TEMP_DIR"] = str(workspaces.cache)  # Gradio has no argument for it
        blocks = build(workspaces)
        try:
            blocks.launch(
                server_name=host,
                server_port=port,
                share=shared,
                inbrowser=open_browser,
                prevent_thread_lock=True,
                theme=_THEME,
                css_paths=[STYLE, Path(__file__).with_name("page.css")],
                favicon_path=Path(__file__).with_name("icon.svg"),
                footer_links=["api"],
                max_file_size=caps.UPLOAD_BYTES if public else limits.MAX_UPLOAD_BYTES,
                app_kwargs={"middleware": [Middleware(_cap_visitors, workspaces)]},
                state_session_capacity=caps.SESSIONS,
                enable_monitoring=False,
                run_history=False,
                ssr_mode=False,
            )
        except OSError:
            raise SentilabError(
                f"The page cannot listen on {host}: its port is in use, or the address is not this "
                "machine's. Choose another with --port or --host."
            ) from None
        threading.Thread(target=warm_up, args=[workspaces], daemon=True).start()
        blocks.block_thread()
        runs.stop_all(seconds=5)
