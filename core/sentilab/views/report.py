"""An evaluation as one HTML file that needs nothing else."""

from pathlib import Path

from sentilab.errors import SentilabError
from sentilab.evaluation import Comparison
from sentilab.views import STYLE, render


def write_report(comparison: Comparison, path: str | Path) -> None:
    """Figures, confusion matrices, calibration, slices, and the worst mistakes with their texts."""
    page = render("report", comparison=comparison, style=STYLE.read_text(encoding="utf-8"))
    try:
        Path(path).expanduser().write_text(page, encoding="utf-8", errors="replace")
    except OSError as error:
        raise SentilabError(f"Cannot write {path}: {error.strerror}.") from None
