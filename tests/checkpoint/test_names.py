"""A name leads to the model that the user means, and saving under one loses nothing."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

import sentilab
from sentilab.checkpoint import Store
from sentilab.errors import SentilabWarning
from trained import trained


def named(name, *labels):
    return replace(trained("textcnn"), name=name, labels=list(labels))


def test_of_a_folder_and_a_stored_model_the_one_saved_last_is_loaded(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    named("mine", "old", "stored").save()
    named("mine", "new", "folder").save("mine")
    with pytest.warns(SentilabWarning, match="saved after its namesake"):
        assert sentilab.load("mine").labels == ["new", "folder"]
    named("mine", "newer", "stored").save(overwrite=True)
    with pytest.warns(SentilabWarning):
        assert sentilab.load("mine").labels == ["newer", "stored"]
    assert sentilab.load("./mine").labels == ["new", "folder"]


def test_only_the_users_own_models_are_overwritten_and_only_when_asked():
    named("mine", "a", "b").save()
    for model, overwrite in (named("mine", "c", "d"), False), (named("sakcnn-en", "c", "d"), True):
        with pytest.raises(sentilab.SentilabError, match="already a model called"):
            model.save(overwrite=overwrite)


def test_models_that_race_for_a_name_are_all_kept():
    models = [named("mine", "no", f"yes {number}") for number in range(6)]
    with ThreadPoolExecutor(len(models)) as threads:
        folders = list(threads.map(lambda model: model.keep_in(Store()), models))
    assert {folder.name for folder in folders} == {"mine", *(f"mine-{n}" for n in range(2, 7))}
    assert [sentilab.load(model.name).labels for model in models] == [m.labels for m in models]
