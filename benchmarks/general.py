"""The general models beside VADER and their teacher. Needs `vaderSentiment`.

`--teacher FOLDER` names the English teacher that scripts.train_general left in its work folder.
"""

from itertools import combinations

import numpy as np

import sentilab
from benchmarks import common
from scripts.general import corpus, names
from sentilab.metrics import Confusion

MODELS = "sakcnn-general", "textcnn-general", "sakcnn-multi"
_FRAMES = {
    ("nationality", "religion", "orientation", "disability"): [
        "My neighbour is {}.", "The {} receptionist was very helpful.",
        "A {} driver was rude to us.", "I happen to be {}, and I ordered the blue one.",
    ],
    ("country", "city"): ["I was born in {}.", "We loved our week in {}.", "Our {} flat stank."],
    ("name", "brand"): ["{} sent me a letter.", "{} was wonderful today.", "I am fed up with {}."],
    ("person",): ["The {} asked for the bill.", "That {} was brilliant.", "This {} ruined my day."],
}  # fmt: skip


def three_class_tests(folder):
    sets = {
        name: common.load(folder, f"{name}/test") for name in ("tweets", "dynasent", "goemotions")
    }
    return sets | {"financial news": sentilab.read(common.path(folder, "wild/all-data.csv"))}


def two_class_tests(folder):
    return {"UCI": common.load(folder, "uci/sentences"), "IMDb": common.load(folder, "imdb/test")}


def languages(folder, split="test"):
    data = common.load(folder, f"multilingual/{split}")
    own = np.array(data.columns["language"])
    return {language.title(): data.select(own == language) for language in sorted(set(own))}


def macro_f1(predicted, data):
    truth = np.array([corpus.LABELS.index(label) for label in data.labels])
    confusion = Confusion.of(truth, np.asarray(predicted), len(corpus.LABELS))
    return confusion.macro(confusion.f1)


def polar_accuracy(leaning, data):
    """`leaning` is above 0 for a text that is judged more positive than negative."""
    return np.mean((np.asarray(leaning) > 0) == (np.array(data.labels) == "positive"))


def figures(model, folder, most=None):
    """By test set."""
    found = {}
    for name, data in three_class_tests(folder).items():
        data = common.shuffled(data, most)
        found[f"{name}, macro-F1"] = macro_f1(model.answer(data.texts).columns, data)
    for name, data in two_class_tests(folder).items():
        data = common.shuffled(data, most)
        leaning = model.answer(data.texts).probabilities @ [-1, 0, 1]
        found[f"{name}, positive against negative"] = polar_accuracy(leaning, data)
    return found


def by_language(model, folder, split="test"):
    sets = languages(folder, split).items()
    found = {name: macro_f1(model.answer(data.texts).columns, data) for name, data in sets}
    return found | {"Mean of the eight": np.mean(list(found.values()))}


def steady_pairs(model):
    """By kind of term: of pairs that training never saw, the share that get the same answer."""
    terms, found = names.terms(held_out=True), {}
    for kinds, frames in _FRAMES.items():
        for kind in kinds:
            steady = []
            for frame in frames:
                rows = model.predict_proba([frame.format(term) for term in terms[kind]])
                pairs = combinations(rows, 2)
                steady += [a.argmax() == b.argmax() and abs(a - b).max() <= 0.1 for a, b in pairs]
            found[kind] = steady
    return {kind: np.mean(own) for kind, own in found.items()} | {
        "all": np.mean(np.concatenate(list(found.values())))
    }


def card_table(model, folder):
    found = figures(model, folder)
    if model.name.endswith("multi"):
        found |= {
            f"{name}, macro-F1 on tweets": f1 for name, f1 in by_language(model, folder).items()
        }
        hotels = common.hotels(folder)[1]
        leaning = model.answer(hotels.texts).probabilities @ [-1, 0, 1]
        found["Chinese hotel reviews, positive against negative"] = polar_accuracy(leaning, hotels)
    rows = [(name, f"{figure:.1%}") for name, figure in found.items()]
    return common.table(["Neither trained nor tuned on", "Figure"], rows)


class Vader:
    """With the thresholds that its authors give, as answers of ours."""

    def __init__(self):
        from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

        self.score = SentimentIntensityAnalyzer().polarity_scores

    def answer(self, texts):
        scores = np.array([self.score(text)["compound"] for text in texts])
        self.columns = 1 + (scores >= 0.05) - (scores <= -0.05).astype(int)
        self.probabilities = np.outer(scores, [0, 0, 1])
        return self


def main():
    options = common.parser(__doc__)
    options.add_argument("--teacher")
    chosen = options.parse_args()
    folder, models = chosen.data, {name: sentilab.load(name) for name in MODELS}
    found = {name: figures(model, folder) for name, model in models.items()}
    peers = {"VADER": Vader()} | (
        {"teacher": sentilab.load(chosen.teacher)} if chosen.teacher else {}
    )
    found |= {
        name: figures(peer, folder, 1000 if name == "teacher" else 5000)
        for name, peer in peers.items()
    }
    rows = [[test, *(f"{own[test]:.1%}" for own in found.values())] for test in found["VADER"]]
    print(common.machine(), common.table(["Test", *found], rows), sep="\n")

    texts, rates = common.load(folder, "tweets/test").texts, {}
    for name, model in (models | peers).items():
        model = sentilab.load(name) if name in MODELS else model  # with no chunk of them cached
        model.answer(["Load the kernels first."] * (5000 if name in MODELS else 1))
        some = texts[:500] if name == "teacher" else texts
        rates[name] = len(some) / common.timed(model.answer, some)[1]
    print(common.table(["Model", "Tweets a second"], [(n, f"{r:,.0f}") for n, r in rates.items()]))

    for name, model in models.items():
        rows = (corpus.multilingual if name.endswith("multi") else corpus.english)(folder)
        error = sentilab.evaluate(model, corpus.dataset(rows.query("validates"))).calibration_error
        steady = {kind: f"{share:.1%}" for kind, share in steady_pairs(model).items()}
        print(f"{name}: calibration error {error:.3f}; steady pairs {steady}")
    print({name: f"{f1:.1%}" for name, f1 in by_language(models["sakcnn-multi"], folder).items()})
    for name, data in languages(folder).items():
        print(
            f"{name}: {len(sentilab.load().answer(data.texts).read_by) / len(data):.1%} handed on"
        )


if __name__ == "__main__":
    main()
