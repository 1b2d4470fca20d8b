"""Train the bundled general models: fine-tune two teachers, then distil them. Needs `transformers`.

python -m scripts.train_general --data FOLDER --work FOLDER

It takes about an hour on two cores. After an interruption, the same command goes on.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import sentilab
from benchmarks import common, general
from scripts import distil_vectors as encoders
from scripts.general import corpus, lessons, names, teachers, vectors
from sentilab.checkpoint import Rows
from sentilab.paths import BUNDLED_CHECKPOINTS
from sentilab.plugin import WordVectors

SHARED = {"epochs": 2, "batch_size": 128, "min_count": 1000, "word_dropout": 0.1, "device": "cpu"}
SETTINGS = {
    "sakcnn-general": {"units": 48, "dropout": 0.1, "vector_learning_rate": 0.1},
    "textcnn-general": {"widths": (1, 2, 4), "filters": 128, "vector_learning_rate": 0.15},
    "sakcnn-multi": {
        "units": 48, "dropout": 0.15, "word_dropout": 0.15, "vector_learning_rate": 0.1,
        "tokens": "pieces",
    },
}  # fmt: skip


def kept(file, work):
    """What `work()` returns, worked out once."""
    if not file.exists():
        pd.to_pickle(work(), draft := file.with_suffix(".draft"))
        draft.replace(file)
    return pd.read_pickle(file)


def english_table(folder, work):
    reviews = common.load(folder, "imdb/train").texts
    words = kept(work / "english-words.pickle", lambda: vectors.english_words(folder, reviews))
    return words, kept(
        work / "english-meanings.pickle", lambda: vectors.meanings(encoders.MEANING, words)
    )


def multi_table(folder, work):
    words = kept(work / "multi-words.pickle", lambda: vectors.pieces(folder))
    return words, kept(
        work / "multi-meanings.pickle", lambda: vectors.meanings(encoders.MULTILINGUAL, words)
    )


def swapper(folder):
    return names.Swapper([*corpus.english(folder).text, *common.load(folder, "imdb/train").texts])


def lone_words(words, meanings, alone, swaps, file):
    """Write the starting vectors, and return each word as a lesson. `alone`: [words, classes]."""
    swaps.alike &= set(words)  # a name that falls into pieces must be seen in them
    listed = corpus.written_words().drop_duplicates("text", keep=False)
    sure = dict(lessons.given(listed.text, listed.label).to_numpy())
    sure |= dict(lessons.given(swaps.alike, ["neutral"] * len(swaps.alike)).to_numpy())
    alone = np.array([sure.get(word, own) for word, own in zip(words, alone, strict=True)])
    vectors.write(file, words, alone, meanings, swaps.alike)
    rows = pd.DataFrame({"text": words, "target": list(alone)})
    return rows[~rows.text.str.startswith("##") & (rows.text.str.len() > 2)]


def english_variants(folder, work, swaps, reviews):
    rows = lessons.english(folder, teachers.english(folder, work), work)
    written, long = rows[rows.is_written.eq(True)], lessons.reviews(folder).select(range(reviews))
    rows = pd.concat([
        rows, *[written] * 2, rows.query("source == 'dynasent' or source == 'aspects'"),
        lessons.spliced(pd.concat([rows, *[written] * 4]), 20_000, but=", but "),
        lessons.with_emoji(rows, 2000), lessons.shouted(rows, 2000),
        lessons.given(long.texts, long.labels),
    ])  # fmt: skip
    statements = [swaps.statement() for _ in range(6000)]
    swapped = rows.assign(text=[swaps.swap(text) for text in rows.text])
    return pd.concat([swapped, lessons.given(statements, ["neutral"] * len(statements))])


def english(folder, work):
    teacher, swaps = teachers.english(folder, work), swapper(folder)
    vocabulary, meanings = english_table(folder, work)
    # RoBERTa calls nearly any text of one token neutral.
    framed = [f"Just {word}" for word in vectors.spoken(vocabulary)]
    alone = lessons.ask(teacher, framed, work / "english")
    swaps.add_rare(vocabulary, alone)
    words = lone_words(vocabulary, meanings, alone, swaps, work / "english.txt")
    common_words = words[words.text.map(swaps.spellings) > 20]
    polar = common_words[[max(target[::2]) > 0.9 for target in common_words.target]]
    rows = pd.concat([
        words, *[polar] * 3, lessons.negated(polar, "en", 3000),
        english_variants(folder, work, swaps, 16_000),
    ])  # fmt: skip
    rows = rows.assign(text=rows.text.map(swaps.blank))
    public = corpus.english(folder)
    return teacher, rows, public, lessons.reviews(folder).texts, work / "english.txt"


def multi(folder, work):
    teacher, swaps = teachers.multilingual(folder, work), swapper(folder)
    public, hotels = corpus.multilingual(folder), common.hotels(folder)[0]
    training, polar = public.query("not validates"), corpus.written_words()
    own = lessons.labelled(
        training, teacher, work / "multi-rows", training[~training.is_written].source.value_counts()
    )
    # A name in English may be a common word elsewhere.
    swaps.alike -= {*names.spellings(training.query("is_written").text), *polar.text}
    vocabulary, meanings = multi_table(folder, work)
    alone = lessons.ask(teacher, vectors.spoken(vocabulary), work / "multi")
    words = lone_words(vocabulary, meanings, alone, swaps, work / "multi.txt")
    clauses = lessons.unlabelled(
        lessons.sentences(hotels.texts, 8000, 4, 40), teacher, work / "multi-clauses"
    )
    written = own.query("is_written")
    denials = [
        lessons.negated(lessons.given(listed.text, listed.label), language, 1000)
        for language, listed in polar.groupby("source")
        if language in lessons.DENIALS
    ]
    rows = pd.concat([
        words.sample(frac=0.5, random_state=0), clauses, *denials, *[own] * 3, *[written] * 2,
        lessons.given(polar.text, polar.label),
        *(lessons.spliced(rows, len(rows)) for _, rows in own.groupby("source")),
        lessons.given(hotels.texts, hotels.labels),
        english_variants(folder, work, swaps, 8000).sample(frac=0.6, random_state=0),
    ])  # fmt: skip
    rows = rows.assign(text=rows.text.map(swaps.blank))
    seen = [
        *hotels.texts,
        *corpus.english(folder).query("not validates").text,
        *lessons.reviews(folder).texts[:8000],
    ]
    return teacher, rows, public, seen, work / "multi.txt"


def student(name, folder, work, **changes):
    teacher, rows, public, seen, table = (multi if name.endswith("multi") else english)(
        folder, work
    )
    validation = corpus.dataset(public.query("validates"))
    prepared = lessons.Prepared(
        **vars(teacher), targets=dict(zip(rows.text, rows.target, strict=True))
    )
    model = sentilab.train(
        name.partition("-")[0], None, unlabelled=rows.text.tolist(), validation=validation,
        teacher=prepared, vectors=str(table), **SHARED | SETTINGS[name] | changes,
    )  # fmt: skip
    # Nobody will evaluate on the variants, whose hashes would take megabytes.
    seen = [*seen, *public.query("not validates and not is_written").text]
    model.rows = Rows.of(
        sentilab.Dataset(seen, ["any"] * len(seen)).text_hashes, validation.text_hashes
    )
    model.training.data = "tweets, comments and reviews"
    return replace(model, name=name)


def bundle(model, folder):
    for table in model.network.modules():
        if isinstance(table, WordVectors):
            table.round_to_bytes()
    about = (Path(__file__).parent / "general" / f"{model.name.partition('-')[2]}.md").read_text(
        encoding="utf-8"
    )
    model.training.about = f"{about}\n## Figures\n\n{general.card_table(model, folder)}"
    model.save(BUNDLED_CHECKPOINTS / model.name, overwrite=True)


def main():
    options = common.parser(__doc__)
    options.add_argument("--work", type=Path, required=True, help="a folder for unfinished work")
    options.add_argument("--models", nargs="+", default=list(SETTINGS), choices=SETTINGS)
    chosen = options.parse_args()
    chosen.work.mkdir(exist_ok=True)
    for name in chosen.models:
        if not (trained := chosen.work / name).exists():
            student(name, chosen.data, chosen.work).save(trained)
        bundle(model := sentilab.load(trained), chosen.data)
        print(name, model.training.summary, flush=True)


if __name__ == "__main__":
    main()
