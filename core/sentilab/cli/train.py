from __future__ import annotations

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import sentilab
from sentilab.cli import common
from sentilab.cli.common import (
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
from sentilab.errors import SentilabError

if TYPE_CHECKING:
    from sentilab.plugin import Progress


def train(
    architecture: Annotated[str, Argument(help="One of those that `sentilab models` lists.")],
    data: Annotated[
        list[str] | None, Argument(help="Labelled texts, as for `inspect`. A teacher needs none.")
    ] = None,
    text: TextColumnName = None,
    label: LabelColumnName = None,
    stars: Stars = None,
    renames: LabelMap = None,
    sheet: SheetName = None,
    preset: Preset = "default",
    settings: Settings = None,
    seed: Annotated[int, Option(help="The same seed gives the same model on a CPU.")] = 0,
    device: Device = "auto",
    init: Annotated[str | None, Option(help="Continue from this model.")] = None,
    teacher: Annotated[str | None, Option(help="Learn this model's probabilities too.")] = None,
    unlabelled: Annotated[
        str | None, Option(help="A file of more texts, which the teacher labels.")
    ] = None,
    name: Annotated[str | None, Option(help="Keep it among your models by this name.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="Or save it here.")] = None,
    push: Annotated[str | None, Option(help="Then push it to this private Hub repo.")] = None,
    json: Json = False,
) -> None:
    """Train a model and save it. Ctrl-C stops early and keeps the best epoch."""
    from sentilab.checkpoint import Store
    from sentilab.plugin.registry import registry
    from sentilab.publishing.push import check_push

    # Whatever can be refused is refused before the long part.
    keywords, store = common.settings_from(settings), Store()
    registry().model(architecture).configure(preset, **keywords)
    if name and output:
        raise SentilabError("Give --name or --output, not both.")
    if output and output.exists() and (output.is_file() or any(output.iterdir())):
        raise SentilabError(f"{output} already exists. Choose a new or empty folder.")
    if name:
        store.new_folder(name)
    if push:
        check_push(push)
    if dataset := common.read(data, text, label, stars, renames, sheet) if data else None:
        common.note(*dataset.notes, *dataset.skipped_notes)

    with _stop_on_interrupt() as stop, _reporter() as report:
        model = sentilab.train(
            architecture, dataset, preset=preset, seed=seed, device=device, init=init,
            teacher=teacher, unlabelled=unlabelled, progress=report, stop=stop, **keywords,
        )  # fmt: skip
    try:
        folder = model.save(output) if output else model.keep_in(store, name or "")
    except SentilabError as error:
        raise SentilabError(f"{error} It is kept as {model.keep_in(store).name} instead.") from None

    source = str(folder) if output else folder.name
    if not json:
        common.say(model.training.summary, f"Saved as {source}.")
    try:
        url = model.push(push) if push else None
    except SentilabError as error:
        raise SentilabError(f"{error} The model is saved: retry with `sentilab push`.") from None
    if json:
        record = model.training.model_dump(mode="json")
        common.print_json({"name": folder.name, "folder": str(folder), "url": url} | record)
    elif url:
        common.say(f"Pushed to {url}")


@contextmanager
def _stop_on_interrupt() -> Iterator[threading.Event]:
    """The first Ctrl-C asks training to stop, and a second ends the program."""
    stop = threading.Event()

    def interrupt(*_: object) -> None:
        stop.set()
        signal.signal(signal.SIGINT, usual)

    usual = signal.signal(signal.SIGINT, interrupt)
    try:
        yield stop
    finally:
        signal.signal(signal.SIGINT, usual)


@contextmanager
def _reporter() -> Iterator[Callable[[Progress], None]]:
    from sentilab.metrics import with_interval

    with common.progress_bar() as bar:
        task = bar.add_task("Preparing", total=None)

        def report(event: Progress) -> None:
            if event.note:
                common.note(event.note)
            elif epoch := event.epoch:
                common.note(
                    f"Epoch {epoch.number} of {event.epochs}: loss {epoch.loss:.3f}, accuracy "
                    f"{with_interval(epoch.accuracy, epoch.rows or 1)}, precision "
                    f"{epoch.precision:.1%}, recall {epoch.recall:.1%}, {epoch.seconds:.1f} s"
                )
            else:
                left = f", {event.seconds_left:.0f} s left" if event.seconds_left else ""
                bar.update(
                    task,
                    completed=event.epochs_done,
                    total=event.epochs,
                    description=f"Training{left}",
                )

        yield report
