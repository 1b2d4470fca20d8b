"""Training is repeatable, says what it does, and copes with the data that people bring."""

import itertools
import threading
from dataclasses import replace

import numpy as np
import pytest
import torch

import sentilab
from sentilab import Dataset, SentilabError
from sentilab.errors import Stopped
from trained import both, quick, sample, trained

LANGUAGES = {
    "French": (
        ["Ce film", "Le repas", "L'hôtel", "Le séjour", "Cet appareil", "Le spectacle"],
        ["était vraiment", "m'a semblé", "reste", "s'avère plutôt"],
        ["décevant", "affreux", "ennuyeux", "épouvantable", "raté"],
        ["génial", "délicieux", "réussi", "merveilleux", "agréable"],
    ),
    "Korean": (
        ["이 영화는", "음식이", "호텔은", "여행이", "제품은", "공연이"],
        ["정말", "너무", "아주", "생각보다"],
        ["실망이에요", "끔찍해요", "지루해요", "별로예요", "나빠요"],
        ["좋아요", "훌륭해요", "맛있어요", "최고예요", "멋져요"],
    ),
}


def same_weights(first, second):
    weights = (model.network.state_dict().values() for model in (first, second))
    return all(map(torch.equal, *weights))


def reviews(language):
    subjects, links, *verdicts = LANGUAGES[language]
    rows = [
        (" ".join(words) + ".", label)
        for label, endings in zip(["negative", "positive"], verdicts, strict=True)
        for words in itertools.product(subjects, links, endings)
    ]
    return Dataset(*zip(*rows, strict=True))


@both
def test_the_same_seed_gives_the_same_model(architecture):
    generator = torch.get_rng_state()
    first, again, other = (quick(architecture, seed=seed, epochs=1) for seed in (1, 1, 2))
    assert same_weights(first, again)
    assert first.calibration == again.calibration
    assert not same_weights(first, other)
    assert torch.equal(torch.get_rng_state(), generator)


@both
def test_the_order_of_the_rows_does_not_swap_the_labels(architecture, tmp_path):
    rows = np.argsort(sample().labels)
    for name, order in ("negative-first", rows), ("positive-first", rows[::-1]):
        model = sentilab.load(quick(architecture, sample().select(order)).save(tmp_path / name))
        assert model.labels == ["negative", "positive"]
        assert model.predict(["awful", "wonderful"]) == ["negative", "positive"]


def test_the_best_epoch_is_kept():
    # The validation labels are upside down, so the more it learns, the worse it does.
    rows, held_out = sample().split(0.2)
    swapped = [{"negative": "positive"}.get(label, "negative") for label in held_out.labels]
    validation = Dataset(held_out.texts, swapped)
    model = quick("textcnn", rows, validation=validation, epochs=5)
    best = min(model.training.epochs, key=lambda epoch: epoch.validation_loss)
    assert best.number < 5
    assert model.training.epochs[-1].accuracy < best.accuracy
    assert np.mean(np.array(model.predict(validation.texts)) == swapped) == best.accuracy


def test_progress_tells_of_the_vectors_and_of_each_epoch():
    events = []
    model = quick("textcnn", progress=events.append)
    assert "bundled English table" in events[0].note
    assert [event.epoch for event in events if event.epoch] == model.training.epochs
    assert [epoch.number for epoch in model.training.epochs] == [1, 2, 3]
    assert model.training.epochs[-1].loss < model.training.epochs[0].loss
    assert model.training.validation_rows == len(sample()) // 10


def test_a_stop_keeps_the_epochs_so_far():
    stop = threading.Event()
    model = quick("textcnn", epochs=50, stop=stop, progress=lambda e: e.epoch and stop.set())
    assert (len(model.training.epochs), model.training.stopped_early) == (1, True)
    stop.clear()
    with pytest.raises(Stopped, match="first epoch"):
        quick("textcnn", epochs=50, stop=stop, progress=lambda _: stop.set())


def test_a_stop_is_heeded_before_the_words_are_prepared():
    (stop := threading.Event()).set()
    with pytest.raises(Stopped, match="before it began"):
        quick("textcnn", stop=stop, vectors="a file that preparing would miss")


def test_a_wild_learning_rate_is_refused_or_fails_with_advice():
    with pytest.raises(SentilabError, match="learning_rate cannot be 1e"):
        quick("textcnn", learning_rate=1e30)
    with pytest.raises(SentilabError, match=r"diverged.* learning_rate of 0\.1 or less"):
        quick("textcnn", learning_rate=1, vector_learning_rate=10)


@both
def test_a_rare_class_is_not_ignored(architecture, shared_data):
    file = shared_data / "wild" / "amazon_alexa.tsv"  # one review in twelve is a complaint
    rows, test = sentilab.read(file, text="verified_reviews", label="feedback").split(0.3)
    complaints = sentilab.evaluate(quick(architecture, rows), test).per_class["0"]
    assert min(complaints.recall, complaints.precision) > 0.3


@both
@pytest.mark.parametrize("language", LANGUAGES)
def test_other_languages_train_untouched(architecture, language):
    rows, test = reviews(language).split(0.2)
    model = quick(architecture, rows, epochs=6)
    assert (model.config.tokens, model.config.vectors) == ("pieces", "multi")
    assert "word pieces" in model.training.notes[0]
    assert sentilab.evaluate(model, test).accuracy > 0.95


def test_a_script_that_no_table_has_learns_its_own_vectors():
    rows = [(f"{word} {'ეს ' * n}", word) for word in ("კარგი", "ცუდი") for n in range(30)]
    model = quick("textcnn", Dataset(*zip(*rows, strict=True)))
    assert "learned from the training texts, which no bundled table" in model.training.notes[0]
    assert model.predict(["კარგი", "ცუდი"]) == ["კარგი", "ცუდი"]


@both
def test_a_handful_of_rows_trains(architecture):
    data = Dataset(["good", "great", "bad", "awful"], ["up", "up", "down", "down"])
    assert quick(architecture, data).labels == ["down", "up"]


def test_only_a_preset_that_says_so_cuts_texts():
    data = Dataset([*sample().texts, "very " * 600], [*sample().labels, "positive"])
    model = sentilab.train("textcnn", data, preset="paper", vectors="random", epochs=1, filters=16)
    assert any("cut short, at 512 tokens" in note for note in model.training.notes)
    assert "read only the first 512 tokens" in model.answer(["good " * 600])[0].note


@both
def test_init_continues_with_new_words_and_labels(architecture):
    parent = trained(architecture)
    mixed = [f"zorblat {text} zorblat" for text in sample().texts[:100]]
    data = Dataset(
        [*sample().texts[100:400], *mixed], [*sample().labels[100:400], *["mixed"] * 100]
    )
    before = parent.predict_proba(["awful"])
    child = quick(architecture, data, init=parent, epochs=4)
    assert child.labels == ["mixed", "negative", "positive"]
    texts = ["zorblat it zorblat", "An awful, boring film.", "A wonderful, delicious meal."]
    assert child.predict(texts) == child.labels
    assert set(parent.tokenizer.words) < set(child.tokenizer.words)
    assert child.training.continued_from == parent.name
    parents_rows, _ = sample().split(0.1, seed=0)
    assert sentilab.evaluate(child, parents_rows).rows_seen_in_training == len(parents_rows)
    assert np.array_equal(parent.predict_proba(["awful"]), before)


@both
def test_init_starts_where_the_parent_stood_whatever_its_order_of_labels(architecture):
    parent = replace(trained(architecture), labels=["positive", "negative"])
    still = {"learning_rate": 1e-9, "vector_learning_rate": 0, "epochs": 1}
    child = quick(architecture, init=parent, **still)
    assert child.labels == ["negative", "positive"]
    assert child.predict(sample().texts[:100]) == parent.predict(sample().texts[:100])


def test_init_refuses_another_shape():
    with pytest.raises(SentilabError, match="a sakcnn cannot continue"):
        quick("sakcnn", init=trained("textcnn"))
    with pytest.raises(SentilabError, match="change the size of"):
        quick("textcnn", init=trained("textcnn"), filters=32)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"epochs": 0}, "epochs cannot be 0"),
        ({"epocs": 3}, "no setting 'epocs'"),
        ({"preset": "best"}, "no preset 'best'"),
        ({"seed": -1}, "seed must be"),
        ({"device": "tpu"}, "no device 'tpu'"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(SentilabError, match=message):
        sentilab.train("textcnn", sample(), **settings)


def test_even_the_shortest_epochs_tell_the_time_left():
    events = []
    quick("textcnn", progress=events.append)
    first, *_, last = (event.seconds_left for event in events if event.epoch)
    assert first > 0 == last
