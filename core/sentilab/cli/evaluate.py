from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import sentilab
from sentilab.cli import common
from sentilab.cli.common import (
    Data,
    Device,
    Json,
    LabelColumnName,
    LabelMap,
    Models,
    SheetName,
    Stars,
    TextColumnName,
    print_table,
)

if TYPE_CHECKING:
    from sentilab.evaluation import Comparison


def evaluate(
    data: Data,
    models: Models = None,
    text: TextColumnName = None,
    label: LabelColumnName = None,
    stars: Stars = None,
    renames: LabelMap = None,
    sheet: SheetName = None,
    unseen: Annotated[
        bool, Option("--unseen", help="Leave out the rows that a model was trained on.")
    ] = False,
    by: Annotated[
        list[str] | None, Option(help="Slice by length, negation, 'unknown words' or a column.")
    ] = None,
    drivers: Annotated[
        bool, Option("--drivers", help="List the phrases that most drive each class.")
    ] = False,
    mistakes: Annotated[Path | None, Option(help="Write the mistakes to this table.")] = None,
    disagreements: Annotated[Path | None, Option(help="Likewise, the disagreements.")] = None,
    report: Annotated[Path | None, Option(help="Write one self-contained HTML file.")] = None,
    device: Device = "auto",
    json: Json = False,
) -> None:
    """Measure models on labelled texts, and find where they fail."""
    dataset = common.read(data, text, label, stars, renames, sheet)
    common.note(*dataset.notes, *dataset.skipped_notes)
    loaded = common.load_models(models, dataset.texts, device)
    comparison = sentilab.evaluate(loaded, dataset, unseen=unseen)
    slices = {name: comparison.slices(name) for name in by or ()}
    named = zip(comparison.results, loaded, strict=True)
    phrases = {name: model.drivers(dataset.texts) for name, model in named if drivers}
    if mistakes:
        comparison.save_cases(comparison.mistakes(), mistakes)
    if disagreements:
        comparison.save_cases(comparison.disagreements(), disagreements)
    if report:
        sentilab.write_report(comparison, report)
    if json:
        common.print_json(comparison.to_dict() | {"slices": slices, "drivers": phrases})
        return

    from sentilab.metrics import with_interval

    _show(comparison)
    for name, groups in slices.items():
        rows = [
            (s.group, s.model, f"{s.rows:,}", with_interval(s.accuracy, s.rows)) for s in groups
        ]
        print_table([name, "Model", "Rows", "Accuracy"], rows)
    for name, by_class in phrases.items():
        lists = [(c, ", ".join(d.phrase for d in found)) for c, found in by_class.items()]
        print_table(["Class", "Phrases"], lists, f"What drives {name}")
    common.say(*(f"Wrote {path}" for path in (mistakes, disagreements, report) if path))


def _show(comparison: Comparison) -> None:
    results = comparison.results
    rows = [
        (
            name,
            f"{r.accuracy:.1%}",
            "{:.1%} to {:.1%}".format(*r.interval),
            f"{r.f1:.1%}",
            f"{r.majority_baseline:.1%}",
            f"{r.calibration_error:.3f}",
        )
        for name, r in results.items()
    ]
    header = ["Model", "Accuracy", "95% interval", "Macro-F1", "Majority", "Calibration error"]
    print_table(header, rows, f"{comparison.data.name}: {len(comparison.data):,} rows")
    for name, result in results.items():
        columns = dict(zip((f"said {x}" for x in result.labels), result.confusion.T, strict=True))
        columns |= {"no label": result.no_label_by_class} if result.no_label else {}
        classes = zip(result.per_class.items(), zip(*columns.values(), strict=True), strict=True)
        print_table(
            ["True label", *columns, "Precision", "Recall", "F1"],
            [
                (c, *counts, *(f"{x:.1%}" for x in (f.precision, f.recall, f.f1)))
                for (c, f), counts in classes
            ],
            name,
        )
    if comparison.left_out:
        common.say(f"Left out: {comparison.left_out:,} rows that a model was trained on.")
    common.say(*(f"{name}: {note}" for name, result in results.items() for note in result.notes))
    common.say(*(difference.reading for difference in comparison.differences))
