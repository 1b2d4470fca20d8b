"""The rows that the general models learn from. None repeats a test or validation text."""

import re
from functools import cache
from pathlib import Path

import pandas as pd

from benchmarks import common
from sentilab import Dataset
from sentilab.text.spelling import normalize

LABELS = ["negative", "neutral", "positive"]
WRITTEN = Path(__file__).with_name("written")  # model-written and model-labelled
_SIGNS = dict(zip("-0+", LABELS, strict=True))
_HELD_OUT = [
    *(f"{name}/test" for name in ("tweets", "goemotions", "dynasent", "cebab", "multilingual")),
    *(f"{name}/validation" for name in ("tweets", "goemotions", "cebab", "multilingual")),
    *("sst5/test", "sst5/validation", "uci/sentences"),
]


def read(folder, name):
    return pd.read_parquet(common.path(folder, f"{name}.parquet"))


def written(is_english):
    """Training and validation rows, by file. One English row in twelve validates."""
    training, validation = {}, {}
    for file in sorted(WRITTEN.glob("*.tsv")):
        if file.stem.startswith("en-") == is_english:
            lines = (line.split("\t") for line in file.read_text(encoding="utf-8").splitlines())
            rows = pd.DataFrame([(t, _SIGNS[sign]) for sign, t in lines], columns=["text", "label"])
            held = (rows.index % 12 == 0) & is_english
            name = f"written {file.stem}"
            training[name], validation[name] = rows[~held], rows[held]
    return training, validation


def written_words():
    """Plainly negative and positive words, with their language as the source."""
    lines = map(str.split, (WRITTEN / "words.txt").read_text(encoding="utf-8").splitlines())
    rows = [(w, _SIGNS[sign], kind) for sign, kind, *words in lines for w in normalize(words)]
    return pd.DataFrame(rows, columns=["text", "label", "source"])


def dataset(rows, name=""):
    return Dataset(rows.text, rows.label, name=name)


def letters(texts):
    """What two copies of a text share, however their handles, links and spaces were written."""
    return texts.str.lower().str.replace(r"@\w+|http\S*|[\W_]+", "", regex=True, flags=re.UNICODE)


@cache
def _held_out(folder):
    return set(letters(pd.concat([read(folder, name).text for name in _HELD_OUT])))


def usable(folder, rows):
    keys = letters(rows.text)
    return rows[~keys.isin(_held_out(folder)) & ~keys.duplicated()]


def untokenized(texts):
    """SST and the aspect sentences come with spaces round every mark."""
    texts = texts.str.replace("-lrb- ", "(").str.replace(" -rrb-", ")").str.replace("\\/", "/")
    return texts.str.replace(r" (?=[.,!?;:]|n't|'(?:s|m|d|re|ve|ll)\b)", "", regex=True)


@cache
def english(folder):
    """Rows of `text`, `label`, `source`, `validates` and `is_written`, shuffled."""
    dynasent = read(folder, "dynasent/validation").sample(frac=1, random_state=0)
    cebab, sst = read(folder, "cebab/train"), read(folder, "sst5/train")
    aspects = pd.concat([read(folder, f"aspects/{x}_train") for x in ("laptops", "restaurants")])
    aspects = aspects[aspects.groupby("text").label.transform("nunique") == 1]
    sst = sst.assign(
        label=sst.label.map({0: "negative", 1: "negative", 3: "positive", 4: "positive"})
    )
    training = {
        "tweets": read(folder, "tweets/train"),
        "goemotions": read(folder, "goemotions/train"),
        "dynasent": dynasent[500:],  # it has no training split here
        "cebab": cebab[cebab.label != "neutral"],  # three stars are mixed, and not neutral
        "sst": sst.dropna().assign(text=untokenized(sst.text)),
        "aspects": aspects.assign(text=untokenized(aspects.text)),
    }
    validation = {
        "tweets": read(folder, "tweets/validation"),
        "goemotions": read(folder, "goemotions/validation")[:1000],
        "dynasent": dynasent[:500],
    }
    return _joined(folder, (training, validation), written(is_english=True))


@cache
def multilingual(folder):
    """Likewise, with a language for each source."""
    splits = (read(folder, f"multilingual/{split}") for split in ("train", "validation"))
    public = [dict(list(rows.groupby("language"))) for rows in splits]
    return _joined(folder, public, written(is_english=False))


def _joined(folder, public, own):
    def stack(parts, validates):
        rows = pd.concat([rows.assign(source=name) for name, rows in parts.items()])
        return rows[["text", "label", "source"]].assign(validates=validates)

    parts = []
    for training, validation in public, own:
        rows = pd.concat([usable(folder, stack(training, False)), stack(validation, True)])
        parts.append(rows.sample(frac=1, random_state=0).assign(is_written=bool(parts)))
    return pd.concat(parts, ignore_index=True)
