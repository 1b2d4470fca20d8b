"""The options and the printing that commands share."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from typer import Argument, Option

import sentilab

if TYPE_CHECKING:
    from sentilab.data import Dataset
    from sentilab.model import Model

# No markup: a user's "[red]" or ":smile:" is text. Notes and progress go to `errors`.
output = Console(markup=False, emoji=False, highlight=False)
errors = Console(markup=False, emoji=False, highlight=False, stderr=True, soft_wrap=True)

Data = Annotated[
    list[str],
    Argument(help="A file, a file for each class, a folder, a Hub id, or a name like imdb:test."),
]
TextColumnName = Annotated[str | None, Option("--text", help="The column of texts.")]
LabelColumnName = Annotated[str | None, Option("--label", help="The column of labels.")]
Stars = Annotated[int | None, Option(help="Group star ratings into 2 or 3 classes.")]
SheetName = Annotated[
    str | None,
    Option("--sheet", help="A workbook's sheet. Unset: all those that share their columns."),
]
LabelMap = Annotated[
    list[str] | None,
    Option("--map", metavar="OLD=NEW", help="Rename or merge a label. OLD= leaves its rows out."),
]
Models = Annotated[
    list[str] | None,
    Option(
        "--model",
        "-m",
        help="A model's name, folder or Hub id; repeat it for several. "
        "Unset: a general model for each text's language.",
    ),
]
Preset = Annotated[str, Option(help="default, paper or debug.")]
Device = Annotated[str, Option(help="auto, cpu, cuda or mps.")]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a setting. `sentilab models NAME` has them."),
]
Json = Annotated[bool, Option("--json", help="Print JSON, for programs.")]

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def read(
    data: list[str],
    text: str | None,
    label: str | None,
    stars: int | None,
    renames: list[str] | None,
    sheet: str | None,
) -> Dataset:
    from sentilab.data import parse_pairs

    source = data[0] if len(data) == 1 else data
    found = sentilab.read(source, text=text, label=label, stars=stars, sheet=sheet)
    return found.relabel(parse_pairs(renames)) if renames else found


def load_models(names: list[str] | None, texts: Sequence[str], device: str = "auto") -> list[Model]:
    from sentilab.model import load_default

    if names:
        return [sentilab.load(name, device=device) for name in names]
    return [load_default(device).for_texts(list(texts))]


def settings_from(given: list[str] | None) -> dict[str, Any]:
    """`--set` as keywords. A config turns their text into numbers, lists and None."""
    from sentilab.data import parse_pairs

    return {key.replace("-", "_"): value for key, value in parse_pairs(given or ()).items()}


def print_json(value: Any) -> None:
    print(json.dumps(value, default=asdict, indent=2))


def plain(text: object) -> str:
    """Without the control characters by which a text could drive the terminal."""
    return _CONTROLS.sub("\ufffd", str(text).replace("\r\n", "\n"))


def brief(text: str, most: int = 200) -> str:
    line = " ".join(text.split())
    return line if len(line) <= most else f"{line[:most]}…"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for name in header:
        table.add_column(plain(name), overflow="fold")
    for row in rows:
        table.add_row(*map(plain, row))
    if title:
        output.print(plain(title), style="bold")
    output.print(table)
    output.print()


def say(*lines: object) -> None:
    for line in lines:
        output.print(plain(line), soft_wrap=True)


def note(*lines: object) -> None:
    for line in lines:
        errors.print(plain(line), style="dim")


def progress_bar() -> Progress:
    """Shown only on a terminal, and gone once the work is done."""
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
        console=errors,
        transient=True,
        disable=not errors.is_terminal,
        redirect_stdout=False,
    )
