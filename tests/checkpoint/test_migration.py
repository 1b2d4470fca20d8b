"""Checkpoints of format 1 open whole. The release at 34fa3c9 wrote these, and their answers."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import sentilab
from trained import quick, sample

FOLDER = Path(__file__).with_name("format-1")
EXPECTED = json.loads((FOLDER / "probabilities.json").read_text(encoding="utf-8"))


def unzipped(name, into):
    with zipfile.ZipFile(FOLDER / f"{name}.zip") as archive:
        archive.extractall(into)
    return into / name


@pytest.mark.parametrize("name", EXPECTED)
def test_it_gives_the_same_probabilities_and_saves_as_format_2(name, tmp_path):
    texts, folder = list(EXPECTED[name]), unzipped(name, tmp_path)
    stored = json.loads((folder / "config.json").read_bytes())
    old = sentilab.load(folder)
    new = sentilab.load(old.save(folder, overwrite=True))
    for model in old, new, sentilab.load(FOLDER / f"{name}.zip"):
        expected = list(EXPECTED[name].values())
        np.testing.assert_allclose(model.predict_proba(texts)[:, 1], expected, atol=1e-5)
        assert len(model.training.epochs) == len(stored["training"]["epochs"])
        assert model.training.accuracy == stored["training"]["accuracy"]
        assert len(model.rows.training) == stored["training"]["rows"]
        assert model.explain(texts[0]).tokens
    assert json.loads((folder / "config.json").read_bytes())["format_version"] == 2
    assert not (folder / "vocabulary.json").exists()


def test_it_is_listed_and_training_continues_from_it(home):
    unzipped("sakcnn", home / "models")
    child = quick("sakcnn", sample(), init="sakcnn")
    assert child.training.continued_from == "sakcnn"


@pytest.mark.parametrize(
    ("words", "reason"), [(["a", "a"], "a word occurs twice"), ([["a"]], "not a list of words")]
)
def test_a_spoilt_vocabulary_is_refused(tmp_path, words, reason):
    ((folder := unzipped("sakcnn", tmp_path)) / "vocabulary.json").write_text(json.dumps(words))
    with pytest.raises(sentilab.SentilabError, match=rf"vocabulary\.json: .*{reason}"):
        sentilab.load(folder)


def test_its_own_words_are_hashed_and_its_few_chinese_ones_still_read(tmp_path):
    file = unzipped("sakcnn", tmp_path) / "vocabulary.json"
    words = json.loads(file.read_bytes())
    file.write_text(json.dumps(["zbigniewski", "失望", *words[2:]]))
    model = sentilab.load(file.parent)
    assert model.tokenizer.encode(["Zbigniewski 非常失望"]).tokens.tolist() == [1, 0, 2]
    assert b"zbigniewski" not in (model.save(tmp_path / "new") / "tokenizer.json").read_bytes()
