"""The encoders that are fine-tuned to teach the general models."""

import time

import pandas as pd
import torch

import sentilab
from scripts.general import corpus
from sentilab.training.loop import driver

_SAVE_EVERY = 240  # seconds
_SHARED = {"epochs": 1, "batch_size": 48, "max_tokens": 64, "precision": "bfloat16"}
# As many rows of each source and class as two cores can afford.
_ROWS_A_CLASS = {
    "tweets": 4000, "dynasent": 1300, "goemotions": 1200, "cebab": 700, "sst": 700, "aspects": 900,
}  # fmt: skip


def _english_rows(folder, share=1.0):
    rows = corpus.english(folder).query("not validates")
    return rows[
        rows.groupby(["source", "label"]).cumcount() < share * rows.source.map(_ROWS_A_CLASS)
    ]


def english(folder, work):
    validation = (
        corpus.english(folder).query("validates and not is_written").groupby("source").head(300)
    )
    settings = {"encoder": "FacebookAI/roberta-base", "learning_rate": 4e-5}
    return _trained(work / "teacher-english", _english_rows(folder), validation, settings)


def multilingual(folder, work):
    rows = corpus.multilingual(folder)
    own = rows.query("not validates and source != 'english'")
    encoder = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    training = pd.concat([own, _english_rows(folder, 0.15)])
    settings = {"encoder": encoder, "learning_rate": 1e-4, "batch_size": 32}
    return _trained(work / "teacher-multi", training, rows.query("validates")[:1200], settings)


def _trained(folder, rows, validation, settings):
    """Trained once, and resumed from its last saved step after an interruption."""
    state = folder.with_suffix(".state")

    def drive(loop, training):
        if state.exists():
            loop = torch.load(state, weights_only=False)
        while not loop.is_finished:
            deadline = time.monotonic() + _SAVE_EVERY
            for event in loop.run(lambda deadline=deadline: time.monotonic() > deadline):
                training.report(event)
            torch.save(loop, draft := state.with_suffix(".draft"))
            draft.replace(state)
            print(
                f"{folder.name}: step {loop.optimizer.done} of {loop.optimizer.steps}", flush=True
            )
        return loop

    if not folder.exists():
        before = driver.set(drive)
        try:
            model = sentilab.train(
                "transformer", corpus.dataset(rows), validation=corpus.dataset(validation),
                **_SHARED | settings,
            )  # fmt: skip
        finally:
            driver.reset(before)
        model.save(folder)
        state.unlink()
        print(folder.name, model.training.summary, flush=True)
    return sentilab.load(folder)
