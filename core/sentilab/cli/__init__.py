"""The `sentilab` command. Each command imports what it needs when it runs, so help is instant."""

import os
import sys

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
from sentilab.cli.common import errors, plain
from sentilab.errors import SentilabError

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


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="sentilab")
    except SentilabError as error:
        errors.print(plain(f"Error: {error}"))
        sys.exit(1)
    except BrokenPipeError:  # as after `| head`; Python would complain again as it flushes
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
