import pickle
import threading
from itertools import islice

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file, save_file

import sentilab
from sentilab.authoring.toy import toy_task
from sentilab.errors import SentilabError, Stopped
from sentilab.plugin import Batch, Examples, Training, find_model, offsets_of, train_network
from sentilab.text.words import WordTokenizer
from sentilab_nbsvm import ngrams
from sentilab_nbsvm.network import NBSVM, NBSVMConfig
from sentilab_nbsvm.svm import SVM

TEXTS = st.lists(st.lists(st.integers(0, 5), min_size=1, max_size=12), min_size=1, max_size=6)


def packed(texts):
    tokens = np.concatenate(texts).astype(np.int32)
    return Batch(tokens, np.ones(len(tokens), bool), offsets_of(list(map(len, texts))))


def features_of(text, config):
    """Each n-gram's strength where it last occurs."""
    scale = len(text) ** -0.5 if config.by_length else 1
    ending = len(text) - int(len(text) * config.ending)
    return {
        tuple(text[i : i + n]): scale * (1.75 if i >= ending else 1)
        for n in range(1, config.longest + 1)
        for i in range(len(text) - n + 1)
        if 0 not in text[i : i + n]
    }


def hash_of(ngram):
    """Written out, because checkpoints depend on it."""
    mixed = 0
    for token in ngram:
        mixed = (mixed ^ token) * 0x9E3779B97F4A7C15 % 2**64
    return mixed >> 33


@given(TEXTS, TEXTS, st.integers(1, 4), st.booleans(), st.sampled_from([0, 0.15, 0.5]))
def test_both_paths_add_up_the_weights_of_a_texts_distinct_ngrams(
    seen, texts, longest, by_length, ending
):
    config = NBSVMConfig(longest=longest, by_length=by_length, ending=ending)
    known = sorted({run for text in seen for run in features_of(text, config)}, key=hash_of)
    network = NBSVM(config, 3, len(known)).eval()
    network.hashes[:] = torch.tensor(list(map(hash_of, known)))
    seeded = torch.Generator().manual_seed(0)
    network.weights.normal_(generator=seeded), network.bias.normal_(generator=seeded)
    holds = [[float(features_of(text, config).get(run, 0)) for run in known] for text in texts]
    expected = torch.tensor(holds) @ network.weights.T + network.bias
    torch.testing.assert_close(network(packed(texts)), expected)
    torch.testing.assert_close(network.train()(packed(texts)), expected)  # by the kernels


def test_the_solver_finds_scikit_learns_svm():
    from sklearn.svm import LinearSVC

    random = np.random.default_rng(0)
    holds, ratios = random.random((80, 30)) < 0.3, random.normal(size=30).astype(np.float32)
    signs, costs = random.choice([-1.0, 1.0], 80), random.uniform(0.2, 1, 80)
    strengths = (holds * random.uniform(1, 2, holds.shape)).astype(np.float32)
    columns = holds.nonzero()[1].astype(np.int32)
    rows = ngrams.Rows(columns, strengths[holds], offsets_of(holds.sum(axis=1)))
    svm = SVM(rows, signs, costs, ratios)
    for _ in range(100):
        svm.learn(random.permutation(80))
    features = strengths * svm.scales
    theirs = LinearSVC(tol=1e-9, intercept_scaling=0.1).fit(features, signs, sample_weight=costs)
    margins = strengths @ svm.weights[:-1] + svm.weights[-1]
    np.testing.assert_allclose(margins, theirs.decision_function(features), atol=1e-3)


@pytest.fixture(scope="module")
def negation():
    phrases = {"good": "positive", "not good": "negative", "bad": "negative", "not bad": "positive"}
    rows = [(f"take {i} was {said}", label) for i in range(50) for said, label in phrases.items()]
    return sentilab.Dataset(*zip(*rows, strict=True))


def test_it_learns_what_single_words_cannot_say_and_shows_the_phrase(negation):
    model = pickle.loads(pickle.dumps(sentilab.train("nbsvm", negation)))
    assert model.predict(["it was not bad", "it was not good"]) == ["positive", "negative"]
    assert "not bad" in model.explain("it was not bad", "phrases").phrases[0].text


def test_a_changed_network_is_trained_and_measured_by_its_own_definition(negation):
    class SingleWords(NBSVM):
        def find(self, batch):
            return islice(super().find(batch), 1)

    class Inverted(NBSVM):
        def classify(self, vectors, batch):
            return -super().classify(vectors, batch)

    class Same(NBSVM):
        pass

    def trained(kind):
        spec = find_model("nbsvm")
        config, epochs = spec.configure(epochs=5), []
        batch = WordTokenizer.gather(negation.texts, "words")[1]
        rows = Examples(batch, (np.array(negation.labels) == "positive").astype(int))
        arguments = 2, rows, rows, 0, batch.device, epochs.append, threading.Event()
        network = train_network(Training(spec, config, kind(config, 2), *arguments))
        assert type(network) is kind
        return network(batch), epochs[-1].epoch.accuracy

    torch.testing.assert_close(trained(Same), trained(NBSVM), atol=5e-3, rtol=0)
    assert trained(NBSVM)[1] == 1
    assert trained(SingleWords)[1] <= 0.75  # "not" turns both words around
    assert trained(Inverted)[1] == 0


def test_its_own_account_is_what_integrated_gradients_finds(negation):
    model, text = sentilab.train("nbsvm", negation), "not bad , was not bad , good , was bad"
    own, integrated = (model.explain(text, m).tokens for m in ("phrases", "integrated-gradients"))
    assert [t.score for t in own] == pytest.approx([t.score for t in integrated], abs=1e-3)


def test_it_reads_chinese_by_character():
    said = {"很好": "正面", "不好": "负面", "不错": "正面", "一般": "中性"}
    rows = [(f"第{i}间房{words}", label) for i in range(30) for words, label in said.items()]
    model = sentilab.train("nbsvm", sentilab.Dataset(*zip(*rows, strict=True)))
    assert model.predict([f"房{words}" for words in said]) == list(said.values())


def test_the_table_keeps_the_commonest_ngrams_that_fit():
    model = sentilab.train("nbsvm", toy_task(3, 900), max_weights=1000)
    assert 100 < model.network.weights.numel() <= 1000 and model.training.accuracy > 0.95


def test_a_continued_model_keeps_what_it_knew_and_adds_words_and_classes(negation):
    parent = sentilab.train("nbsvm", negation)
    said = {"superb": "positive", "dire": "negative", "middling": "neutral"}
    rows = [(f"scene {i} is {word}", label) for i in range(30) for word, label in said.items()]
    child = sentilab.train("nbsvm", sentilab.Dataset(*zip(*rows, strict=True)), init=parent)
    texts = ["was not bad", "was not good", "is middling", "is dire"]
    assert child.predict(texts) == ["positive", "negative", "neutral", "negative"]


def test_settings_of_networks_are_not_offered_and_only_get_a_note(negation):
    offered = find_model("nbsvm").settings
    assert "learning_rate" not in offered and all(f.description for f in offered.values())
    model = sentilab.train("nbsvm", negation, vectors="no-such-file.txt", learning_rate=0.1)
    assert model.training.notes[0] == "nbsvm has no use for vectors, learning_rate."
    assert not any("Word vectors" in note for note in model.training.notes)


def test_a_stop_keeps_the_best_epoch_if_there_is_one(negation):
    stop = threading.Event()
    model = sentilab.train("nbsvm", negation, stop=stop, progress=lambda e: e.epoch and stop.set())
    assert model.training.stopped_early and len(model.training.epochs) == 1
    assert model.training.epochs[0].accuracy == model.training.accuracy
    stop.clear()
    with pytest.raises(Stopped, match="first epoch"):
        sentilab.train("nbsvm", negation, stop=stop, progress=lambda _: stop.set())


@pytest.mark.parametrize("damage", [lambda h: h.flip(0), lambda h: h - 2**30, lambda h: h[1:]])
def test_a_damaged_table_is_refused(negation, tmp_path, damage):
    folder = sentilab.train("nbsvm", negation).save(tmp_path / "model")
    weights = load_file(folder / "model.safetensors")
    weights["hashes"] = damage(weights["hashes"]).clone()
    save_file({name: w.clone() for name, w in weights.items()}, folder / "damaged")
    del weights
    (folder / "damaged").replace(folder / "model.safetensors")
    with pytest.raises(SentilabError, match=r"out of order|size mismatch"):
        sentilab.load(folder)
