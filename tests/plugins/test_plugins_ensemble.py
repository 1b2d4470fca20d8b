import pickle
import threading
from dataclasses import replace

import numpy as np
import pytest
from pydantic import create_model

import sentilab
from sentilab.authoring.toy import toy_task
from sentilab.errors import SentilabError, Stopped
from sentilab.plugin.registry import registry
from sentilab_ensemble.blend import fit_blend

TEXTS = ["the film was good", "awful food", "it was okay"]


def train(**settings):
    settings = {"preset": "debug", "keep_pretrained_words": False} | settings
    return sentilab.train("ensemble", toy_task(3, 300), **settings)


def test_each_member_is_one_epoch_and_progress_only_rises():
    events = []
    model = train(members="nbsvm, textcnn, textcnn", progress=events.append)
    done = [event.epochs_done for event in events if event.epochs]
    assert done == sorted(done) and done[-1] == 3
    assert [epoch.number for epoch in model.training.epochs] == [1, 2, 3]
    assert model.training.epochs[-1].accuracy == model.training.accuracy > 0.9
    assert not model.training.stopped_early
    first, second = (member.output.weight for member in model.network.members[1:])
    assert (first - second).abs().max() > 0.1


def test_a_checkpoint_outlives_changes_to_its_members_defaults_and_presets(monkeypatch):
    model = train(member_settings={"textcnn": {"filters": "8"}})
    folder, spec = model.save(), registry().models["textcnn"]
    config = create_model("Later", __base__=spec.config, widths=(tuple[int, ...], (2,)))
    monkeypatch.setitem(registry().models, "textcnn", replace(spec, config=config, presets={}))
    for loaded in (sentilab.load(folder), pickle.loads(pickle.dumps(model))):
        assert (
            loaded.config == model.config
            and loaded.config.member_settings["textcnn"]["filters"] == 8
        )
        np.testing.assert_array_equal(loaded.predict_proba(TEXTS), model.predict_proba(TEXTS))


def test_a_stop_keeps_the_members_that_are_trained():
    stop = threading.Event()
    model = train(stop=stop, progress=lambda event: event.epoch and stop.set())
    assert model.training.stopped_early and model.network.blend[1] == 0
    assert sentilab.load(model.save()).predict(TEXTS) == ["positive", "negative", "neutral"]
    with pytest.raises(Stopped):
        train(stop=stop)


def test_it_continues_from_an_ensemble():
    child = train(init=train(), epochs=1)
    assert child.config.members == ("nbsvm", "textcnn") and child.training.accuracy > 0.9


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"members": ["nbsvm", "nothing"]}, "No plugin provides the model 'nothing'"),
        ({"members": ["nbsvm", "ensemble"]}, "cannot be a member"),
        ({"members": ["nbsvm"]}, "at least 2"),
        ({"member_preset": "best"}, "no preset 'best'"),
        ({"member_settings": {"asc": {}}}, "'asc', which is no member"),
        ({"member_settings": '{"textcnn": {"filters": 0}}'}, "textcnn, filters cannot be 0"),
        ({"member_settings": {"textcnn": {"dimensions": 8}}}, "share dimensions"),
    ],
)
def test_a_wrong_member_is_named_before_any_training(settings, reason):
    with pytest.raises(SentilabError, match=reason):
        registry().model("ensemble").configure("debug", **settings)


def test_the_blend_favours_the_better_member_whatever_their_scales():
    random = np.random.default_rng(0)
    targets = random.integers(3, size=2000)
    logits = random.normal(size=(2000, 3, 3)) + np.eye(3)[targets][:, :, None] * [2, 1, 0]
    blend, shares = fit_blend(logits, targets, np.ones(3))
    assert shares[0] > shares[1] > 0.15 > shares[2] >= 0
    scales = np.array([0.01, 1, 50])
    rescaled, _ = fit_blend(logits * scales, targets, np.ones(3))
    np.testing.assert_allclose(rescaled * scales, blend, atol=1e-3)
