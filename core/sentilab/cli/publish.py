from __future__ import annotations

import sys
from typing import Annotated

from typer import Argument, Option, confirm

import sentilab
from sentilab.cli import common
from sentilab.cli.common import Json

Public = Annotated[bool, Option("--public", help="Let everyone see it. Unset: it is private.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask before publishing in public.")]


def push(
    model: Annotated[str, Argument(help="A model's name, folder or Hub id.")],
    repo: Annotated[str, Argument(help="owner/name on the Hub.")],
    public: Public = False,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Send a model to the Hugging Face Hub, with the login of `hf auth login` or HF_TOKEN."""
    loaded = sentilab.load(model)
    if public:
        _warn_of_vocabulary(ask=not yes)
    url = loaded.push(repo, private=not public)
    if json:
        common.print_json({"url": url, "private": not public})
    else:
        common.say(f"Pushed to {url} ({_visibility(public)}).")


def deploy(
    space: Annotated[str, Argument(help="owner/name of the Space.")],
    models: Annotated[
        list[str] | None,
        Option("--model", "-m", help="A model to add to the bundled ones; repeat it for several."),
    ] = None,
    plugins: Annotated[
        list[str] | None,
        Option("--plugin", help="A plugin's name, file or folder, to add to the built-in ones."),
    ] = None,
    hardware: Annotated[
        str, Option(help="zero-gpu, cpu, or a machine that is billed by the hour, like t4-small.")
    ] = "zero-gpu",
    public: Public = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the Space's app.")] = False,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Run the page on a Hugging Face Space, with the login of `hf auth login` or HF_TOKEN."""
    from sentilab.publishing import spaces

    if public and models:
        _warn_of_vocabulary(ask=not yes)
    url = spaces.deploy(
        space, models=models or (), plugins=plugins or (), hardware=hardware, private=not public,
        overwrite=overwrite,
    )  # fmt: skip
    if json:
        common.print_json({"url": url, "private": not public, "hardware": hardware})
    else:
        common.say(f"Deployed to {url} ({_visibility(public)}, {hardware}). The Hub now builds it.")


def _visibility(public: bool) -> str:
    return "public" if public else "private"


def _warn_of_vocabulary(ask: bool) -> None:
    from sentilab.publishing.push import PUBLIC_WARNING

    common.errors.print(PUBLIC_WARNING)
    if ask and sys.stdin.isatty():
        confirm("Publish it?", abort=True, err=True)
