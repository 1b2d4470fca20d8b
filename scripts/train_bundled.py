"""Train the two-class checkpoints and write their cards. The English ones need `transformers`.

python -m scripts.train_bundled en --data FOLDER
python -m scripts.train_bundled zh --data FOLDER
"""

import numpy as np

import sentilab
from benchmarks import accuracy, common
from scripts import teach_chinese, teach_english
from sentilab import Dataset
from sentilab.checkpoint import Rows
from sentilab.paths import BUNDLED_CHECKPOINTS
from sentilab.plugin import WordVectors

SETTINGS = {
    "textcnn-en": {"dimensions": 56, "epochs": 3, "min_count": 8, "vector_learning_rate": 0.3},
    "sakcnn-en": {"dimensions": 96, "epochs": 3, "min_count": 8, "units": 48},
    "textcnn-zh": {
        "widths": (1, 2, 3),
        "dropout": 0.2,
        "vector_learning_rate": 0.2,
        "dimensions": 64,
        "tokens": "words",
        "min_count": 40,
        "word_dropout": 0.1,
    },
    "sakcnn-zh": {"dimensions": 64, "tokens": "words", "min_count": 40, "word_dropout": 0.1},
}


def rows_of(data):
    return list(zip(data.texts, data.labels, strict=True))


def dataset_of(rows, name=""):
    return Dataset(*zip(*rows, strict=True), name=name)


def english(folder):
    """The public rows, the lessons made from them, and the rows to validate on."""
    everything, usable = common.load(folder, "imdb/train"), accuracy.without_contrast_rows(folder)
    # A film's reviews lie together, so a block of each class holds films that training never sees.
    held = np.arange(len(everything)) % 12_500 // 1000 == 5
    reviews = everything.select(usable & ~held)
    phrases = rows_of(common.load(folder, "sst2/train_phrases"))
    neutral = [text for text, y in rows_of(common.load(folder, "sst5/train")) if y == "neutral"]
    validation = rows_of(everything.select(usable & held))
    validation += rows_of(common.load(folder, "sst2/validation"))
    # Reviews stand twice, or the many short rows would drown them.
    public = 2 * rows_of(reviews) + phrases
    return public, teach_english.lessons(reviews, phrases, neutral), validation


def chinese(folder):
    reviews, validation = common.hotels(folder)[0].split(0.08, seed=0)
    return 2 * rows_of(reviews), teach_chinese.lessons(reviews, validation), rows_of(validation)


LANGUAGES = {
    "en": (english, "IMDb and SST", teach_english.ABOUT),
    "zh": (chinese, "ChnSentiCorp hotels", teach_chinese.ABOUT),
}


def main():
    options = common.parser(__doc__)
    options.add_argument("language", choices=LANGUAGES)
    options.add_argument("--models", nargs="+", default=accuracy.MODELS)
    chosen = options.parse_args()
    gather, title, about = LANGUAGES[chosen.language]
    public, lessons, validation = gather(chosen.data)
    data, tests = (
        dataset_of(public + lessons, title),
        accuracy.bundled_tests(chosen.data, chosen.language),
    )
    for architecture in chosen.models:
        name = f"{architecture}-{chosen.language}"
        model = sentilab.train(
            architecture, data, validation=dataset_of(validation), device="cpu", **SETTINGS[name]
        )
        # Nobody will evaluate on the lessons, whose hashes would take a megabyte.
        model.rows = Rows.of(dataset_of(public).text_hashes, dataset_of(validation).text_hashes)
        for table in model.network.modules():
            if isinstance(table, WordVectors):
                table.round_to_bytes()
        figures = [
            (title, f"{sentilab.evaluate(model, test).accuracy:.1%}")
            for title, test in tests.items()
        ]
        table = common.table(["Neither trained nor tuned on", "Accuracy"], figures)
        model.training.about = f"## Data and teachers\n\n{about}\n## Figures\n\n{table}"
        model.save(BUNDLED_CHECKPOINTS / name, overwrite=True)
        print(name, model.training.summary, flush=True)


if __name__ == "__main__":
    main()
