from typing import Annotated

from typer import Option


def serve(
    host: Annotated[
        str | None, Option(help="Unset: loopback only. Any other keeps its visitors apart.")
    ] = None,
    port: Annotated[int | None, Option(min=1, max=65535, help="Unset: from 7860 up.")] = None,
    browser: Annotated[bool, Option(help="Open the page in a browser.")] = True,
) -> None:
    """Start the page."""
    from sentilab import ui

    ui.serve(host=host, port=port, open_browser=browser)
