"""The `sentilab` command. Each command imports what it needs when it runs, so help is instant."""

import io
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer

from sentilab.cli import (
    compare,
    evaluate,
    explain,
    inspect,
    models,
    plugin,
    predict,
    publish,
    serve,
    train,
)
from sentilab.cli.common import errors, note, plain
from sentilab.errors import SentilabError, SentilabWarning

app = typer.Typer(
    help="Train, compare and understand small sentiment models.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, a token among them
)
for command in (
    serve.serve,
    models.models,
    inspect.inspect,
    train.train,
    predict.predict,
    explain.explain,
    evaluate.evaluate,
    compare.compare,
    publish.push,
    publish.deploy,
):
    app.command()(command)
app.add_typer(plugin.app, name="plugin")


@contextmanager
def _warnings_as_notes() -> Iterator[None]:
    show_usual = warnings.showwarning

    def show(message: Warning | str, *details: Any) -> None:
        if isinstance(message, SentilabWarning):
            note(message)
        else:
            show_usual(message, *details)

    with warnings.catch_warnings(action="default", category=SentilabWarning):
        warnings.showwarning = show  # type: ignore[assignment]
        yield


def main(arguments: list[str] | None = None) -> None:
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # redirected on Windows, it would be cp1252
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        with _warnings_as_notes():
            app(arguments, prog_name="sentilab")
    except SentilabError as error:
        errors.print(plain(f"Error: {error}"))
        sys.exit(1)
    except BrokenPipeError:  # as after `| head`; Python would complain again as it flushes
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
