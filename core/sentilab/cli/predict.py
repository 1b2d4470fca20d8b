import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import sentilab
from sentilab.cli import common
from sentilab.cli.common import Device, Json, Models, SheetName, TextColumnName
from sentilab.errors import SentilabError


def predict(
    texts: Annotated[list[str] | None, Argument(help="Texts to score.")] = None,
    models: Models = None,
    file: Annotated[
        str | None, Option("--file", "-f", help="A file to score, or - for standard input.")
    ] = None,
    output: Annotated[
        str | None,
        Option("--output", "-o", help="The scored copy, or - to print it. Unset: NAME-scored."),
    ] = None,
    text: TextColumnName = None,
    sheet: SheetName = None,
    device: Device = "auto",
    json: Json = False,
) -> None:
    """Score texts, or every row of a file."""
    if texts and (file or output):
        raise SentilabError("Give texts, or --file and --output, but not both.")
    if texts:
        _score_texts(texts, models, device, json)
    elif not file and sys.stdin.isatty():
        raise SentilabError("Give a text to score, or a file with --file.")
    else:
        _score_file(file or "-", output, models, text, sheet, device, json)


def _score_texts(texts: list[str], names: list[str] | None, device: str, json: bool) -> None:
    from sentilab.model import by_name

    # Unlike pathlib, os.path does not raise for a text that is too long to be a file's name.
    if len(texts) == 1 and "." in texts[0] and os.path.isfile(texts[0]):  # noqa: PTH113
        common.note(f"Scoring the words {texts[0]!r}. For the file of that name, use --file.")
    if not any(text.strip() for text in texts):
        raise SentilabError("The text is empty. Type a few words.")
    models = by_name(common.load_models(names, texts, device))
    answers = {name: model.answer(texts) for name, model in models.items()}
    rows = [
        (text, own.read_by.get(row, name), own[row])
        for row, text in enumerate(texts)
        for name, own in answers.items()
    ]
    if json:
        common.print_json([{"text": text, "model": name} | asdict(a) for text, name, a in rows])
        return
    cells = [
        (common.brief(text), name, a.label or "", f"{a.probability:.0%}" if a.label else "", a.note)
        for text, name, a in rows
    ]
    common.print_table(["Text", "Model", "Answer", "Probability", "Note"], cells)


def _score_file(
    file: str,
    output: str | None,
    names: list[str] | None,
    text: str | None,
    sheet: str | None,
    device: str,
    json: bool,
) -> None:
    from sentilab.data import peek, scored_name

    if output is None and file != "-":
        output = str(Path(file).parent / scored_name(file))
        if Path(output).exists():
            raise SentilabError(f"{output} already exists. To replace it, name it with --output.")
    printed = output in (None, "-")
    if printed and json:
        raise SentilabError("For rows as JSON, give an --output that ends in .jsonl.")
    first_texts = []
    if not names and Path(file).is_file():  # a pipe can be read only once
        table = peek(file, sheet=sheet)
        first_texts = table.columns.get(table.propose(text).text or "", [])
    models = common.load_models(names, first_texts, device)
    with common.progress_bar() as bar:
        task = bar.add_task("Scoring", total=None)
        rows = sentilab.score_file(
            models,
            sys.stdin.buffer if file == "-" else file,
            sys.stdout.buffer if printed else str(output),
            text=text,
            sheet=sheet,
            progress=lambda done: bar.update(task, description=f"{done:,} rows"),
            note=common.note,
        )
    if json:
        counts = {"rows": int(rows), "empty": rows.empty, "no_label": rows.no_label}
        common.print_json(counts | {"output": output})
    if rows.problem:
        raise SentilabError(rows.problem + ("" if printed else f" The rows are in {output}."))
    if not json and not printed:
        counts = {name: rows.empty + count for name, count in rows.no_label.items()}
        unlabelled = "".join(
            f"; {n:,} with no label from {name}" for name, n in counts.items() if n
        )
        common.say(f"Scored {rows:,} rows into {output}{unlabelled}")
