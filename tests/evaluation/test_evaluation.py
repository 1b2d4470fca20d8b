"""The figures equal those of scikit-learn and SciPy, and each leads to the texts behind it."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from sklearn import metrics

import sentilab
from sentilab import Dataset, SentilabError, evaluate
from sentilab.errors import OptionError
from sentilab.metrics import Calibration
from trained import by_hand, sample, trained

CLASSES = ["ant", "bee", "cat"]
VOTES = {"superb": 3, "good": 1, "bad": -1, "awful": -3, "not": 0, "so": 0}
ROWS = [
    ("superb", "positive", "film"),
    ("not so superb", "negative", "film"),
    ("not bad", "positive", "food"),
    ("awful", "negative", "food"),
    ("good qwzx", "positive", ""),
    ("not good", "negative", "food"),
]


@pytest.fixture
def comparison():
    texts, labels, topics = zip(*ROWS, strict=True)
    models = [by_hand(VOTES, name="naive"), by_hand(VOTES | {"not": -2}, name="wary")]
    return evaluate(models, Dataset(texts, labels, columns={"topic": topics}))


def rows(cases):
    return [case.row for case in cases]


@given(st.lists(st.tuples(*[st.sampled_from(CLASSES)] * 3), min_size=1, max_size=60))
def test_figures_equal_scikit_learn_and_scipy(table):
    truth, first, second = map(np.array, zip(*table, strict=True))
    votes = dict(zip(CLASSES, map(tuple, np.eye(3).tolist()), strict=True))
    silent = dict.fromkeys([*votes, *(f"x{word}" for word in votes)], (0, 0, 0))
    models = [by_hand(silent | {x + w: v for w, v in votes.items()}, CLASSES) for x in ("", "x")]
    both = evaluate(models, Dataset([f"{a} x{b}" for _, a, b in table], truth))
    result, _ = both.results.values()

    assert result.accuracy == pytest.approx(metrics.accuracy_score(truth, first))
    assert result.confusion.tolist() == pd.crosstab(truth, first).reindex(
        index=CLASSES, columns=CLASSES, fill_value=0
    ).to_numpy().tolist()  # fmt: skip
    figures = metrics.precision_recall_fscore_support
    macro = figures(truth, first, average="macro", zero_division=0)[:3]
    assert (result.precision, result.recall, result.f1) == pytest.approx(macro)
    own = [(c.precision, c.recall, c.f1, c.rows) for c in result.per_class.values()]
    assert np.allclose(np.transpose(own), figures(truth, first, labels=CLASSES, zero_division=0))
    wilson = stats.binomtest(sum(truth == first), len(truth)).proportion_ci(method="wilson")
    assert result.interval == pytest.approx(wilson, abs=1e-6)

    won, lost = (sum((a == truth) & (b != truth)) for a, b in [(first, second), (second, first)])
    (test,) = both.differences
    assert (test.only_first_right, test.only_second_right) == (won, lost)
    assert test.p_value == pytest.approx(
        stats.binomtest(won, won + lost).pvalue if won + lost else 1
    )
    assert sorted(rows(both.disagreements())) == np.flatnonzero(first != second).tolist()


def test_the_paired_test_speaks_plainly(comparison):
    [few] = comparison.differences
    assert few.reading == "Cannot tell which is better from only 6 rows."
    assert replace(few, rows=60).reading == (
        "No measurable difference: wary alone is right on 1 row, and naive alone on 0 (p = 1.000)."
    )
    models = [by_hand(VOTES, name="naive"), by_hand(VOTES | {"not": -2}, name="wary")]
    (test,) = evaluate(models, Dataset(["not good"] * 12, ["negative"] * 12)).differences
    assert test.reading.startswith("wary really is better here: it alone is right on 12 rows")


def test_figures_lead_to_their_texts(comparison):
    assert rows(comparison.mistakes()) == [1, 2, 5]
    assert rows(comparison.mistakes(1)) == [1]
    assert rows(comparison.disagreements()) == [5]
    assert rows(comparison.cell("naive", "negative", "positive")) == [1, 5]
    (case,) = comparison.cell("wary", "positive", "negative")
    assert (case.text, case.label) == ("not bad", "positive")
    assert case.answers["wary"] == ("negative", pytest.approx(special.expit(3)))
    with pytest.raises(SentilabError, match="no class 'meh'"):
        comparison.cell("wary", "meh", "negative")


def test_cases_and_figures_can_be_saved(comparison, tmp_path):
    comparison.save_cases(comparison.mistakes(), tmp_path / "mistakes.csv")
    saved = pd.read_csv(tmp_path / "mistakes.csv")
    assert saved.iloc[2].to_dict() == {
        "text": "not good", "true label": "negative", "topic": "food",
        "naive label": "positive", "naive probability": 0.7311,
        "wary label": "negative", "wary probability": 0.7311,
    }  # fmt: skip
    plain = json.loads(json.dumps(comparison.to_dict(), allow_nan=False))
    assert plain["models"][0]["confusion"] == [[1, 2], [1, 2]]


def test_slices(comparison):
    def naive(by):
        return {s.group: (s.rows, s.accuracy) for s in comparison.slices(by) if s.model == "naive"}

    assert comparison.slice_names == ["length", "negation", "unknown words", "topic"]
    assert naive("negation") == {"with a negation": (3, 0), "without": (3, 1)}
    assert naive("unknown words") == {"none": (5, 0.4), "over 20%": (1, 1)}
    assert naive("topic") == {"film": (2, 0.5), "food": (3, 1 / 3), "(empty)": (1, 1)}
    assert naive("length")["5 to 6 characters"] == (2, 1)
    with pytest.raises(SentilabError, match="Choose from length, negation"):
        comparison.slices("colour")


cells = st.one_of(st.just(""), st.integers(-20, 99).map(str), st.text("abc", max_size=3))


@given(
    st.lists(cells, min_size=1, max_size=60) | st.lists(st.integers(0, 99).map(str), min_size=30)
)
def test_every_row_is_in_exactly_one_slice(column):
    texts = [f"good {cell}" for cell in column]
    data = Dataset(texts, ["positive"] * len(texts), columns={"length": column})
    comparison = evaluate([by_hand(VOTES)], data)
    assert "length (column)" in comparison.slice_names
    for by in comparison.slice_names:
        assert sum(part.rows for part in comparison.slices(by)) == len(column)


def test_equal_labels_match_and_an_unknown_one_is_named():
    model, texts = by_hand(VOTES, ["0", "1"]), ["bad", "good", "superb"]
    assert evaluate(model, Dataset(texts, [0.0, 1.0, "1.0"])).accuracy == 1
    with pytest.raises(OptionError, match=r"by-hand: .* does not know the label '2'"):
        evaluate(model, Dataset(texts, [0.0, 1.0, 2]))
    assert evaluate(model, Dataset(texts, [0, 1, 2]), mapping={"2": "1"}).accuracy == 1


def test_models_are_lined_up_by_label_and_not_by_position():
    backwards = by_hand({word: -vote for word, vote in VOTES.items()}, ["positive", "negative"])
    models = [by_hand(VOTES), backwards, by_hand(VOTES, ["0", "1"])]
    comparison = evaluate(models, Dataset(["good", "bad", "not bad"], ["pos", "neg", "pos"]))
    results = comparison.results.values()
    assert [result.accuracy for result in results] == [2 / 3] * 3
    assert len({result.name for result in results}) == 3
    assert comparison.disagreements() == []
    assert all(result.notes[0].startswith("Read the labels 'neg' as") for result in results)


@pytest.mark.parametrize(
    ("seen", "new", "flattered", "note"),
    [
        (1, 99, False, "1 of these 100 rows was in its training data. On the rest, its accuracy"),
        (50, 50, True, "50 of these 100 rows were in its training data, so the figures flatter"),
        (9, 0, True, "All these rows were in its training data"),
    ],
)
def test_rows_seen_in_training_get_a_note_in_proportion(seen, new, flattered, note):
    learnt, _ = sample().split(0.1, seed=0)
    texts = [text.upper() for text in learnt.texts[:seen]] + ["wonderful and delicious"] * new
    result = evaluate(trained("textcnn"), Dataset(texts, ["positive"] * len(texts)))
    assert (result.rows_seen_in_training, result.flattered) == (seen, flattered)
    assert result.accuracy_on_new_rows == (1 if new else None)
    assert result.notes[0].startswith(note)


def test_a_set_in_another_language_gets_a_note():
    model = trained("textcnn")
    assert evaluate(model, Dataset(["a fine film"], ["positive"])).notes == []
    result = evaluate(model, Dataset(["房间很脏", "很满意"], ["negative", "positive"]))
    assert (result.accuracy, result.no_label) == (0, 2)
    assert result.notes[0].startswith("It knows none of the words in 2 texts.")


def test_a_saved_model_is_evaluated_by_name():
    replace(trained("textcnn"), name="mine").save()
    assert evaluate("mine", "sample").accuracy == evaluate(trained("textcnn"), sample()).accuracy


def test_calibration_error_matches_a_case_worked_by_hand():
    model = by_hand({"fine": float(special.logit(0.65)), "superb": float(special.logit(0.95))})
    labels = ["negative", *["positive"] * 4, "negative"]
    result = evaluate(model, Dataset(["fine"] * 2 + ["superb"] * 4, labels))
    found = [(b.confidence, b.accuracy, b.rows) for b in result.reliability]
    assert np.allclose(found, [(0.65, 0.5, 2), (0.95, 0.75, 4)])
    assert result.calibration_error == pytest.approx((2 * 0.15 + 4 * 0.2) / 6)


@pytest.mark.parametrize("temperature", [0.5, 3])
def test_the_fitted_temperature_undoes_false_confidence(temperature):
    random = np.random.default_rng(0)
    honest = random.normal(0, 2, (5000, 3))
    targets = (honest + random.gumbel(size=honest.shape)).argmax(axis=1)
    fitted = Calibration.fit(honest * temperature, np.eye(3)[targets])
    assert fitted.temperature == pytest.approx(temperature, rel=0.08)
    mistakes = special.softmax(honest, axis=1).max(axis=1)[honest.argmax(axis=1) != targets]
    assert np.mean(mistakes < fitted.unsure_below) == pytest.approx(2 / 3, abs=0.04)


@pytest.mark.parametrize("name", ["textcnn-en", "sakcnn-en"])
def test_the_bundled_models_are_honest(name, shared_data):
    model = sentilab.load(name)
    test = sentilab.read(shared_data / "imdb" / "test.parquet", text="text", label="label")
    assert evaluate(model, test).calibration_error <= 0.02
    assert model.answer(["It arrived on Tuesday"])[0].unsure
    assert not model.answer(["An awful, boring mess"])[0].unsure
