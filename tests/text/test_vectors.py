"""Where a new model's word vectors come from. TextCNN's frozen table shows how they started."""

import gzip

import numpy as np
import pytest
import torch

from sentilab import Dataset, SentilabError
from trained import quick, trained

GLOVE = "good 1 0.5 0 0\nBad -1 0 0.25 0\nbad 9 9 9 9\nunseen 0 0 0 2\n"


def start_of(model, word):
    return model.network.frozen.weight[int(model.tokenizer.lookup([word])[0])]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", GLOVE.encode()),
        ("word2vec.vec", f"4 4\n{GLOVE}".encode()),
        ("glove.txt.gz", gzip.compress(GLOVE.encode())),
    ],
    ids=["glove", "word2vec", "gzipped"],
)
def test_from_a_file(tmp_path, monkeypatch, name, content):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(content)
    model = quick("textcnn", vectors=str(tmp_path / name), epochs=1)
    starts = [start_of(model, word).tolist() for word in ("good", "bad", "unseen")]
    assert starts == [[1, 0.5, 0, 0], [-1, 0, 0.25, 0], [0, 0, 0, 2]]
    assert (model.config.vectors, model.config.dimensions) == (name, 4)
    assert f"come from {name}, which covers" in model.training.notes[0]
    assert [path.name for path in tmp_path.iterdir()] == [name]  # no cache is left behind


def test_a_changed_file_is_read_again(tmp_path):
    for value in 1, 2:
        (tmp_path / "v.txt").write_text(f"good {value} 0 0 0\n")
        assert (
            start_of(quick("textcnn", vectors=str(tmp_path / "v.txt"), epochs=1), "good")[0]
            == value
        )


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"text,label\nfine,1\n",
        b"a 1 2 3 4\nb 1 2 3\n",
        b"a 1 2 nan 4\n",
        b"1 4\na \x00\xff\x80\x3f",
    ],
    ids=["empty", "csv", "ragged", "nan", "binary"],
)
def test_a_file_that_holds_no_vectors_is_named(tmp_path, content):
    (tmp_path / "v.txt").write_bytes(content)
    with pytest.raises(SentilabError, match=r"v\.txt"):
        quick("textcnn", vectors=str(tmp_path / "v.txt"))


def test_a_missing_file_is_named():
    with pytest.raises(SentilabError, match="'nowhere' are neither a file nor one of auto"):
        quick("textcnn", vectors="nowhere")


def test_auto_takes_the_english_table_with_words_that_the_texts_lack():
    model = trained("textcnn")
    assert model.config.vectors == "english"
    assert "bundled English table, which covers" in model.training.notes[0]
    assert model.predict(["abysmal", "magnificent"]) == ["negative", "positive"]


def test_learned_vectors_are_near_for_words_in_the_same_company():
    random = np.random.default_rng(0)
    groups = [[f"{letter}{number}" for number in range(8)] for letter in "xy"]
    texts = [" ".join(random.choice(groups[row % 2], 6)) for row in range(200)]
    model = quick("textcnn", Dataset(texts, ["x", "y"] * 100), vectors="learned", epochs=1)
    x, y = (torch.stack([start_of(model, word) for word in group]) for group in groups)
    assert (x @ x.T).min() > (x @ y.T).max()
    assert model.training.notes[0] == "Word vectors are learned from the training texts."
