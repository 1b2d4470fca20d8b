"""What a trained model says about texts, alone, in bulk and after a journey."""

import csv
import pickle

import numpy as np
import openpyxl
import pandas as pd
import pytest

import sentilab
from sentilab import SentilabError
from trained import both, long_review, sample, trained


@both
def test_a_texts_probabilities_do_not_depend_on_its_batch(architecture):
    model = trained(architecture)
    alone = model.predict_proba(["not bad"])[0]
    for company in [long_review(300)], sample().texts * 3:  # the second takes the fast path
        among = model.predict_proba([*company, "not bad", *company])[len(company)]
        np.testing.assert_allclose(among, alone, atol=1e-4)


@both
def test_short_texts_work(architecture):
    probabilities = trained(architecture).predict_proba(["meh", "好", "👍", "?!"])
    np.testing.assert_allclose(probabilities.sum(axis=1), [1] * 4)


@both
def test_the_end_of_a_long_text_is_read(architecture):
    start = "the " * 3000
    bad, good = trained(architecture).answer([f"{start}. awful mess", f"{start}. wonderful gem"])
    assert bad.probabilities["positive"] < good.probabilities["positive"]
    assert "first" not in bad.note


@pytest.mark.parametrize("empty", ["", "  \n", None, float("nan")])
def test_an_empty_text_gets_no_label(empty):
    model = trained("textcnn")
    answers = model.answer(["awful", empty, "wonderful"])
    assert (answers.labels, answers[1].note) == (["negative", None, "positive"], "empty")
    with pytest.raises(SentilabError, match="index 1 is empty"):
        model.predict(["awful", empty])


@both
@pytest.mark.parametrize(
    ("text", "share"),
    [
        ("这家酒店很干净。", "none"),
        ("qwzx vbnmk plkj!", "none"),
        ("qwzx vbnmk plkj zzxq awful", "few"),
    ],
)
def test_unknown_words_get_no_confident_label(architecture, text, share):
    (answer,) = trained(architecture).answer([text])
    assert answer.unsure
    assert f"knows {share} of these words" in answer.note
    assert answer.probability < 0.75


@pytest.mark.parametrize(
    "text", ["qwzx vbnmk!", "这家酒店很干净", "https://example.com/great", "???", "<br />"]
)
def test_a_text_with_no_known_word_has_no_label(text):
    model = trained("textcnn")
    assert model.predict(["awful", text, "wonderful"]) == ["negative", None, "positive"]
    data = sentilab.Dataset(["awful", text, "wonderful"], ["negative", "negative", "positive"])
    result = sentilab.evaluate([model], data)
    [own] = result.results.values()
    assert (own.accuracy, own.no_label, own.per_class["negative"].recall) == (2 / 3, 1, 0.5)
    assert [case.text for case in result.mistakes()] == [text]


def test_answers_are_sliced_like_a_list():
    answers = trained("textcnn").answer(["good", "", "bad"])
    assert answers[1:] == [answers[1], answers[-1]]


def test_texts_come_in_any_container():
    model, texts = trained("textcnn"), ["awful", "wonderful"]
    for given in tuple(texts), iter(texts), np.array(texts), pd.Series(texts, index=[7, 3]):
        assert model.predict(given) == ["negative", "positive"]
    assert (model.predict("awful"), model.predict([])) == (["negative"], [])
    with pytest.raises(SentilabError, match="index 1 is of type int"):
        model.predict(["awful", 3])


@both
def test_a_pickled_model_answers_the_same(architecture):
    model, texts = trained(architecture), sample().texts[:50]
    copy = pickle.loads(pickle.dumps(model))
    assert np.array_equal(copy.predict_proba(texts), model.predict_proba(texts))
    assert copy.explain(texts[0]) == model.explain(texts[0])


def test_saving_does_not_pull_the_current_folder_away(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SentilabError, match="current folder"):
        trained("textcnn").save(".")


def test_a_scored_file_keeps_every_row_and_column(tmp_path):
    texts = ["awful", "", "wonderful", "wonderful", "a dull,\nboring film"]
    pd.DataFrame({"id": list("abcde"), "text": texts}).to_csv(tmp_path / "in.csv", index=False)
    models = [trained("textcnn"), trained("sakcnn")]
    assert sentilab.score_file(models, tmp_path / "in.csv", tmp_path / "out.csv") == 5
    scored = pd.read_csv(tmp_path / "out.csv", keep_default_na=False)
    assert (scored.id.tolist(), scored.text.tolist()) == (list("abcde"), texts)
    for model in models:
        labels = scored[f"{model.name} label"].tolist()
        assert labels == ["negative", "", "positive", "positive", "negative"]
        assert scored[f"{model.name} note"][1] == "empty"
        shares = scored[f"{model.name} p(positive)"]
        assert shares[1] == ""
        assert float(shares[4]) == pytest.approx(model.predict_proba(texts[4:])[0, 1], abs=1e-4)


def test_a_scored_file_marks_unsure_answers_and_holds_no_formula(tmp_path):
    model, source = trained("textcnn"), tmp_path / "in.csv"
    source.write_text("text\n=1+1\nqwzx vbnmk\n")
    for name in "out.csv", "out.xlsx":
        sentilab.score_file(model, source, tmp_path / name)
    _, formula, gibberish = csv.reader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert formula[0] == "'=1+1"
    assert gibberish[1:] == ["", "", "", "knows none of these words"]
    cell = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")
