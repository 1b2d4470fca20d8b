"""Saving is whole or not at all, and loading refuses whatever is wrong, with the reason."""

import json
import os
import pickle
import signal
import struct
import subprocess
import sys
import tracemalloc
import zipfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load, save

import sentilab
from sentilab import SentilabError, checkpoint
from sentilab.checkpoint import Store
from sentilab.model import load_archive

TEXTS = ["not bad at all", "awful, cold and late", "a wonderful film"]
WEIGHT = "output.weight"


@pytest.fixture(scope="module")
def model():
    return sentilab.train("textcnn", "sample", preset="debug", keep_pretrained_words=False)


@pytest.fixture
def folder(model, tmp_path):
    return model.save(tmp_path / "mine")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def zipped(path, files, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def manifest_with(*path_and_value):
    *keys, last, value = path_and_value

    def change(content):
        at = fields = json.loads(content)
        for key in keys:
            at = at[key]
        at[last] = value
        return json.dumps(fields).encode()

    return "config.json", change


def weight_as(change, name=WEIGHT):
    def rewrite(content):
        weights = load(content)
        return save(weights | {name: change(weights[name]).contiguous()})

    return "model.safetensors", rewrite


def words_as(change):
    def rewrite(content):
        fields = json.loads(content)
        words = change(sorted(ids := fields["model"]["vocab"], key=ids.get))
        fields["model"]["vocab"] = {word: id for id, word in enumerate(words)}
        return json.dumps(fields).encode()

    return "tokenizer.json", rewrite


FILES = "config.json", "model.safetensors", "tokenizer.json", "rows.safetensors", "README.md"
FAULTS = [
    *((name, lambda content: content[:-9], name) for name in FILES[:4]),
    *((name, lambda content: b"", name) for name in FILES[:4]),
    ("config.json", lambda _: b'{"model": "bert"}', "something else wrote it"),
    ("config.json", lambda _: b"[" * 100_000, "config.json"),
    ("config.json", lambda content: content + b" " * 6_000_000, "over the limit"),
    ("rows.safetensors", lambda _: save({"hashes": torch.ones(3)}), "64-bit hashes"),
    (*manifest_with("format_version", 3), "version 3.*Upgrade"),
    (*manifest_with("format_version", "3"), "format_version"),
    (*manifest_with("model", "os.system"), "needs a plugin.*'os.system'"),
    (*manifest_with("labels", ["good", "good"]), "a label occurs twice"),
    (*manifest_with("labels", ["good", ""]), "labels"),
    (*manifest_with("labels", ["a", "b", "c"]), "size mismatch for output"),
    (*manifest_with("calibration", "temperature", 0), "temperature"),
    (*manifest_with("calibration", "temperature", -1), "temperature"),
    (*manifest_with("calibration", "temperature", float("nan")), "temperature"),
    (*manifest_with("calibration", "unsure_below", 7), "unsure_below"),
    (*manifest_with("training", "accuracy", 12), "accuracy"),
    (*manifest_with("config", "filters", 10**9), "filters cannot be 1000000000"),
    (*manifest_with("config", "widths", [16] * 10_000), "widths cannot be"),
    (*manifest_with("config", "dimensions", 1024), "size mismatch"),
    (*manifest_with("config", "tokens", "auto"), "what its tokens are"),
    (*manifest_with("config", "code", "print(1)"), "no setting 'code'"),
    (*weight_as(lambda w: w * float("nan")), f"{WEIGHT} holds values that are not finite"),
    (*weight_as(lambda w: w / 0), f"{WEIGHT} holds values that are not finite"),
    (*weight_as(lambda w: torch.full_like(w, 3e38)), "a finite score"),
    (*weight_as(torch.Tensor.double), "float64"),
    (*weight_as(torch.Tensor.long), WEIGHT),
    (*weight_as(torch.Tensor.long, "frozen.weight"), "int64"),
    (*weight_as(torch.Tensor.t), "size mismatch"),
    ("model.safetensors", lambda _: save({"other": torch.ones(1)}), "Missing key"),
    (*words_as(lambda words: [*words[:9], *words[8:]]), "not numbered in turn"),
    (*words_as(lambda words: ["[UNK]", "one more", *words[1:]]), "size mismatch"),
    (*manifest_with("files", ["../tokenizer.json"]), "is not a .json"),
    (*manifest_with("files", ["model.py"]), "is not a .json"),
]


@pytest.mark.parametrize(("name", "spoil", "reason"), FAULTS, ids=[f[2] for f in FAULTS])
def test_a_spoilt_file_is_refused_with_the_reason(folder, tmp_path, name, spoil, reason):
    (folder / name).write_bytes(spoil((folder / name).read_bytes()))
    for source in (folder, zipped(tmp_path / "mine.zip", contents(folder))):
        with pytest.raises(SentilabError, match=f"^mine .*{reason}"):
            sentilab.load(source)


@pytest.mark.parametrize("name", FILES[:3])
def test_a_missing_file_is_named(folder, name):
    (folder / name).unlink()
    with pytest.raises(SentilabError, match=f"{name}: the file is missing"):
        sentilab.load(folder)


def test_no_code_in_a_checkpoint_runs(folder, tmp_path):
    mark = tmp_path / "ran"

    class Marker:
        def __reduce__(self):
            return Path.touch, (mark,)

    for name in ("__init__.py", "sentilab_textcnn.py"):
        (folder / name).write_text(f"open({str(mark)!r}, 'w')")
    assert sentilab.load(folder).labels == ["negative", "positive"]
    (folder / "model.safetensors").write_bytes(pickle.dumps(Marker()))
    with pytest.raises(SentilabError, match=r"model\.safetensors"):
        sentilab.load(folder)
    assert not mark.exists()


def test_a_changed_byte_in_an_archive_is_refused_or_harmless(model, folder, tmp_path):
    checkpoint.pack(folder, path := tmp_path / "mine.zip")
    whole, expected = path.read_bytes(), model.predict_proba(TEXTS)

    @given(st.integers(-400, 100) | st.integers(0, len(whole) - 1), st.integers(1, 255))
    def check(place, bits):
        changed = bytearray(whole)
        changed[place] ^= bits
        path.write_bytes(changed)
        with suppress(SentilabError):
            assert np.array_equal(load_archive(path).predict_proba(TEXTS), expected)

    check()


def test_an_archive_carries_the_checkpoint_and_nothing_beside_it(model, folder, tmp_path):
    (folder / "notes.txt").write_text("private")
    checkpoint.pack(folder, path := tmp_path / "download.zip")
    with zipfile.ZipFile(path) as archive:
        assert set(archive.namelist()) == {f"mine/{name}" for name in FILES}
    loaded = load_archive(path)
    assert loaded.name == "mine"
    assert np.array_equal(loaded.predict_proba(TEXTS), model.predict_proba(TEXTS))
    assert np.array_equal(loaded.rows.training, model.rows.training)
    assert np.array_equal(loaded.rows.validation, model.rows.validation)


@pytest.mark.parametrize("name", ["../out", "a/../../out", "/out", "..\\out", "C:\\out", "C:out"])
def test_an_archive_with_a_path_that_leaves_it_is_refused(folder, tmp_path, name):
    with pytest.raises(SentilabError, match="leaves its folder"):
        load_archive(zipped(tmp_path / "mine.zip", contents(folder) | {name: b"x"}))


def test_other_bad_archives_are_named(folder, tmp_path):
    files, path = contents(folder), tmp_path / "mine.zip"
    with pytest.raises(SentilabError, match=r"one config\.json, and it holds 2"):
        load_archive(zipped(path, files | {"other/config.json": b"{}"}))
    with pytest.raises(SentilabError, match="unusual compression"):
        load_archive(zipped(path, files, zipfile.ZIP_BZIP2))
    path.write_bytes(zipped(path, files).read_bytes()[:-50])
    with pytest.raises(SentilabError, match=r"mine\.zip is not a zipped checkpoint"):
        load_archive(path)


def test_an_archive_that_swells_is_refused_before_it_takes_the_memory(folder, tmp_path):
    size = 40_000_000
    path = zipped(tmp_path / "big.zip", contents(folder) | {"model.safetensors": bytes(size)})
    understated = path.read_bytes().replace(struct.pack("<I", size), struct.pack("<I", 100))
    tracemalloc.start()
    try:
        with pytest.raises(SentilabError, match=r"unpacks to 40\.\d MB, over the limit of 5\.0"):
            load_archive(path, most_bytes=5_000_000)
        path.write_bytes(understated)
        with pytest.raises(SentilabError, match="CRC"):
            load_archive(path, most_bytes=5_000_000)
        assert tracemalloc.get_traced_memory()[1] < size / 10
    finally:
        tracemalloc.stop()


def test_a_save_replaces_nothing_unasked(model, folder, tmp_path):
    other, before = replace(model, labels=["sad", "glad"]), contents(folder)
    with pytest.raises(SentilabError, match="already exists"):
        other.save(folder)
    assert contents(folder) == before

    (folder / "notes.txt").write_text("mine")
    with pytest.raises(SentilabError, match="not a checkpoint"):
        other.save(tmp_path, overwrite=True)
    other.save(folder, overwrite=True)
    assert sentilab.load(folder).labels == ["sad", "glad"]
    assert (folder / "notes.txt").read_text() == "mine"


def test_a_failed_replacement_puts_the_old_checkpoint_back(model, folder, monkeypatch):
    before, rename = contents(folder), Path.rename

    def refuse_the_draft(path, target):
        if path.name == "new":
            raise OSError(28, "No space left on device")
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", refuse_the_draft)
    with pytest.raises(SentilabError, match="No space left"):
        replace(model, labels=["sad", "glad"]).save(folder, overwrite=True)
    assert contents(folder) == before


KILLED_WHILE_SAVING = """
import json, os, signal, sys, sentilab
model = sentilab.load("first")
print(json.dumps(model.predict_proba(sys.argv[1:]).tolist()), flush=True)
folder = sentilab.checkpoint.Store().home / "models"

for overwrite in (False, True):  # in a fork, which dies with two of its files written
    if not os.fork():
        deaths = iter([0, signal.SIGKILL])
        os.fsync = lambda _: os.kill(os.getpid(), next(deaths))
        model.labels = ["sad", "glad"]
        model.save(folder / ("first" if overwrite else "second"), overwrite=overwrite)
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_new_process_answers_alike_and_a_kill_in_a_save_harms_nothing(model):
    before = contents(folder := model.save(Store().new_folder("first")))
    command = [sys.executable, "-c", KILLED_WHILE_SAVING, *TEXTS]
    probabilities, *codes = subprocess.check_output(command, text=True).splitlines()
    assert np.array_equal(json.loads(probabilities), model.predict_proba(TEXTS))
    assert list(map(int, codes)) == [-signal.SIGKILL] * 2
    assert [entry.name for entry in Store().entries() if not entry.bundled] == ["first"]
    assert contents(folder) == before


@pytest.mark.parametrize("name", ["/home/me/reviews.csv", "C:\\me\\reviews.csv", "~/reviews.csv"])
def test_a_checkpoint_holds_no_path(model, name):
    record = checkpoint.Record(**model.training.model_dump() | {"data": name})
    assert record.data == "reviews.csv"


@pytest.mark.parametrize("source", ["", "no such", "x" * 5000, "a\0b", "~nobody-here/x y"])
def test_an_unknown_source_is_named(source):
    with pytest.raises(SentilabError, match="is not a model's name"):
        sentilab.load(source)
