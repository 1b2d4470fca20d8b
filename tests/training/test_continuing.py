"""A continued model is judged on rows that no ancestor has seen, and beside its parent."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import sentilab
from sentilab import Dataset, SentilabError
from sentilab.checkpoint import Rows
from trained import quick, sample, trained


@cache
def noise():
    return Dataset(sample().texts, np.random.default_rng(0).permutation(sample().labels))


@cache
def memoriser():
    return sentilab.train("nbsvm", noise(), cost=100)


@pytest.mark.parametrize("published", [False, True])
def test_rows_that_an_ancestor_memorised_never_validate(published):
    model = replace(memoriser(), rows=Rows()) if published else memoriser()
    for seed in 1, 2:
        model = sentilab.train("nbsvm", noise(), init=model, seed=seed, cost=100)
        assert model.training.accuracy < 0.7
        assert not np.isin(model.rows.validation, memoriser().rows.training).any()
    assert sentilab.evaluate(model, noise(), unseen=True).rows == len(noise()) // 10


def test_given_validation_rows_that_were_trained_on_are_left_out():
    rows, _ = noise().split(0.1, seed=0)
    other = Dataset([f"{text} Yes." for text in rows.texts], rows.labels)
    model = sentilab.train("nbsvm", other, init=memoriser(), validation=noise())
    assert model.training.validation_rows == len(noise()) - len(rows)
    with pytest.raises(SentilabError, match="No row is left to validate on"):
        sentilab.train("nbsvm", rows, init=memoriser())


def test_the_parent_is_scored_on_the_same_rows():
    swapped = [{"negative": "positive"}.get(label, "negative") for label in sample().labels]
    data = Dataset(sample().texts, swapped)
    child = sentilab.train("textcnn", data, init="textcnn-en", epochs=4)
    held_out = data.select(np.isin(data.text_hashes, child.rows.validation))
    assert child.training.parent.accuracy == sentilab.evaluate("textcnn-en", held_out).accuracy
    for text in child.training.summary, child.card:
        assert "Its parent, textcnn-en, gets" in text
        assert "continuing helped" in text


def test_a_verdict_on_a_few_rows_says_that_it_cannot_tell():
    child = sentilab.train("textcnn", sample().select(range(90)), init="textcnn-en", epochs=1)
    summary = child.training.summary
    assert "So few rows cannot tell" in summary
    assert "cannot tell whether continuing helped" in summary
    assert summary.count("% to ") == 2  # both accuracies have their intervals


def test_the_word_vectors_stay_those_of_the_parent():
    french = Dataset(
        ["très génial", "vraiment nul", "si délicieux", "trop raté"] * 5, ["p", "n"] * 10
    )
    assert quick("textcnn", french).config.vectors == "multi"
    child = quick("textcnn", french, init=trained("textcnn"), vectors="auto")
    assert child.config.vectors == "english"
    assert child.network.frozen.weight[child.tokenizer.lookup(["délicieux"])].norm() < 0.4
    for setting in {"vectors": "chinese"}, {"tokens": "characters"}:
        with pytest.raises(SentilabError, match="cannot continue with"):
            quick("textcnn", french, init=trained("textcnn"), **setting)


def test_vectors_that_were_learned_are_not_learned_again():
    parent = quick("textcnn", sample().select(range(300)), vectors="learned")
    child = quick("textcnn", init=parent)
    assert child.network.frozen.weight[len(parent.tokenizer) :].norm(dim=1).max() < 0.4


def test_a_parent_keeps_the_labels_that_it_shares_under_any_spelling():
    labels = ["Neutral" if row % 5 == 0 else y.title() for row, y in enumerate(sample().labels)]
    child = sentilab.train("textcnn", Dataset(sample().texts, labels), init="textcnn-en", epochs=1)
    assert child.training.parent.accuracy > 0.6
    topics = Dataset(sample().texts, sample().columns["topic"])
    assert quick("textcnn", topics, init=trained("textcnn"), epochs=1).training.parent is None


def test_rows_that_were_added_to_a_file_are_mostly_learnt():
    parent = sentilab.train("nbsvm", sample().select(range(640)))
    child = sentilab.train("nbsvm", sample(), init=parent, seed=3)
    assert np.isin(sample().text_hashes[640:], child.rows.training).sum() >= 18
    assert child.training.validation_rows >= 60


def test_a_published_ancestors_data_is_recognised_a_generation_later():
    other = Dataset([f"{text} Yes." for text in sample().texts], sample().labels)
    child = sentilab.train("nbsvm", other, init=replace(memoriser(), rows=Rows()))
    assert sentilab.evaluate(child, noise()).flattered
    with pytest.raises(SentilabError, match="No row is left to validate on"):
        sentilab.train("nbsvm", noise(), init=child)


def test_a_file_of_vectors_is_not_trusted_by_its_name(tmp_path):
    (file := tmp_path / "v.txt").write_text("good 1 0 0 0\njo@acme.example 1 1 1 1\n")
    parent = quick("textcnn", sample().select(range(300)), vectors=str(file), epochs=1)
    file.write_text("good 1 0 0 0\nnewword 9 9 9 9\n")
    child = quick("textcnn", init=parent, vectors=str(file), epochs=1)
    assert not {"newword", "jo@acme.example"} & set(child.tokenizer.words)
