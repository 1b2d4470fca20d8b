from sentilab.cli import common
from sentilab.cli.common import (
    Data,
    Json,
    LabelColumnName,
    LabelMap,
    SheetName,
    Stars,
    TextColumnName,
    brief,
)


def inspect(
    data: Data,
    text: TextColumnName = None,
    label: LabelColumnName = None,
    stars: Stars = None,
    renames: LabelMap = None,
    sheet: SheetName = None,
    json: Json = False,
) -> None:
    """Show what is read from a file, before training on it."""
    from sentilab.data import preview

    seen = preview(common.read(data, text, label, stars, renames, sheet))
    if json:
        common.print_json(seen)
        return
    first = [(row.label, brief(row.text)) for row in seen.first_rows]
    common.print_table(["Label", "Text"], first, f"{seen.name}: {seen.rows:,} rows")
    counts = [(c, f"{n:,}", f"{n / seen.rows:.1%}") for c, n in seen.class_counts.items()]
    common.print_table(["Class", "Rows", "Share"], counts)
    if seen.conflicts:
        conflicts = [(", ".join(c.labels), brief(c.text)) for c in seen.conflict_examples]
        common.print_table(["Conflicting labels", "Text"], conflicts)
    common.say(*seen.remarks)
