from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from sentilab.cli import common
from sentilab.cli.common import (
    Data,
    Device,
    Json,
    LabelColumnName,
    LabelMap,
    Preset,
    Settings,
    SheetName,
    Stars,
    TextColumnName,
)

if TYPE_CHECKING:
    from sentilab.comparison import Contender, Step

Architectures = Annotated[
    list[str],
    Option(
        "--model",
        "-m",
        help="An architecture; repeat it for each. "
        "It may carry settings of its own, as in NAME:dropout=0:epochs=2.",
    ),
]
Output = Annotated[
    Path | None, Option("--output", "-o", help="A folder for two CSV files and a plot.")
]


def compare(
    data: Data,
    models: Architectures,
    text: TextColumnName = None,
    label: LabelColumnName = None,
    stars: Stars = None,
    renames: LabelMap = None,
    sheet: SheetName = None,
    preset: Preset = "default",
    settings: Settings = None,
    seeds: Annotated[int, Option(help="How many times to train each model.")] = 1,
    test: Annotated[str | None, Option(help="Take the final figures on this set.")] = None,
    test_sheet: Annotated[str | None, Option(help="The sheet of the --test workbook.")] = None,
    device: Device = "auto",
    output: Output = None,
    json: Json = False,
) -> None:
    """Train several models on equal terms, and name the best. If interrupted, run it again."""
    from sentilab import comparison
    from sentilab.comparison.contenders import line_up
    from sentilab.comparison.results import reserve
    from sentilab.data import parse_pairs

    # Whatever can be refused is refused before the long part.
    contenders, shared = list(map(_contender, models)), common.settings_from(settings)
    line_up(contenders, preset, shared)
    if output:
        reserve(output, overwrite=False)
    dataset = common.read(data, text, label, stars, None, sheet)
    scored = common.read([test], text, label, stars, None, test_sheet) if test else None
    mapping = parse_pairs(renames or ())
    if scored:  # a label need only be in one of the two
        in_test = {old: new for old, new in mapping.items() if scored.has_label(old)}
        mapping = {a: b for a, b in mapping.items() if a not in in_test or dataset.has_label(a)}
        scored = scored.relabel(in_test)
    dataset = dataset.relabel(mapping)
    for read in filter(None, (dataset, scored)):
        common.note(*read.notes, *read.skipped_notes)

    try:
        with _reporter() as report:
            results = comparison.compare(
                contenders, dataset, preset=preset, seeds=seeds, test=scored, device=device,
                progress=report, **shared,
            )  # fmt: skip
    except KeyboardInterrupt:
        common.note("Interrupted. The same command goes on from the last finished training.")
        raise Exit(130) from None

    if json:
        common.print_json(results.to_dict())
    else:
        for title, (header, rows) in results.tables().items():
            common.print_table(header, rows, title)
        if seeds > 1:
            common.say(f"± is the standard deviation over {seeds} seeds.")
        common.say(results.verdict.reading)
    if output:
        results.save(output)


def _contender(typed: str) -> Contender:
    from sentilab.comparison import Contender

    model, *own = re.split(r":(?=[\w-]+=)", typed)  # any other colon belongs to a value
    return Contender(model, common.settings_from(own))


@contextmanager
def _reporter() -> Iterator[Callable[[Step], None]]:
    with common.progress_bar() as bar:
        task, said = bar.add_task("Preparing", total=None), set()

        def report(step: Step) -> None:
            event, who = step.event, f"{step.name}, seed {step.seed}"
            if epoch := event.epoch:
                common.note(
                    f"{who}, epoch {epoch.number}: precision {epoch.precision:.1%}, "
                    f"recall {epoch.recall:.1%}, {epoch.seconds:.1f} s"
                )
            elif event.note and (step.name, event.note) not in said:
                said.add((step.name, event.note))
                common.note(f"{who}: {event.note}")
            done = step.trials_done + event.epochs_done / (event.epochs or 1)
            bar.update(task, completed=done, total=step.trials, description=who)

        yield report
