"""Real pretrained models, beside the `transformers` library's own answers."""

import json
import shutil
import subprocess
import sys
import threading
from functools import cache

import numpy as np
import pytest
import torch
import transformers

import sentilab
from sentilab import SentilabError, hub
from sentilab.checkpoint import pack
from sentilab.plugin import find_model
from trained import long_review, sample

SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
TEXTS = [
    "Not bad at all.",
    "An unwatchably DREARY film, isn't it?",
    "ok 👍",
    "é 很好",
    long_review(90),
]


@cache
def distilbert():
    return sentilab.load(SST2)


@cache
def tuned():
    return sentilab.train(
        "transformer", sample().select(range(240)), preset="debug", epochs=2, batch_size=16
    )


def pipelines(source, labels):
    answers = transformers.pipeline("text-classification", str(source), top_k=None)(TEXTS)
    return [[{x["label"]: x["score"] for x in row}[label] for label in labels] for row in answers]


def tiny(folder, kind, tokenizer, **sizes):
    """An untrained classifier of this kind, saved as `transformers` saves one."""
    torch.manual_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tokenizer)
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(tokenizer), **{"num_labels": 3} | sizes
    )
    transformers.AutoModelForSequenceClassification.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


SMALL = {
    "hidden_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "initializer_range": 0.5,
}
BART = {
    "d_model": 16, "encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 16,
    "decoder_ffn_dim": 16, "init_std": 0.5, "scale_embedding": True,
}  # fmt: skip


def test_a_hub_model_answers_as_its_pipeline_does():
    model = distilbert()
    np.testing.assert_allclose(model.predict_proba(TEXTS), pipelines(SST2, model.labels), atol=1e-3)
    assert model.answer(["👍", " "]).labels == [None, None]


@pytest.mark.parametrize(
    ("kind", "tokenizer", "sizes"),
    [
        ("roberta", "FacebookAI/roberta-base", SMALL | {"max_position_embeddings": 200}),
        ("bart", "FacebookAI/roberta-base", BART),
        ("gpt2", "distilbert/distilgpt2", SMALL),
        ("bert", SST2, SMALL | {"num_labels": 1}),
    ],
)
def test_any_kind_in_a_folder_does_too_and_survives_a_save(kind, tokenizer, sizes, tmp_path):
    model = sentilab.load(folder := tiny(tmp_path / kind, kind, tokenizer, **sizes))
    pack(model.save(tmp_path / "ours"), tmp_path / "ours.zip")
    expected = pipelines(folder, model.labels[-sizes.get("num_labels", 3) :])
    for copy in model, sentilab.load(tmp_path / "ours.zip"):
        probabilities = copy.predict_proba([*TEXTS, long_review(2000)])
        np.testing.assert_allclose(probabilities[:-1, -len(expected[0]) :], expected, atol=1e-3)
    tokens = model.explain("An unwatchably  DREARY film", "gradient-x-input").tokens
    assert [token.text for token in tokens if token.text.strip()] == [
        "An",
        "unwatchably",
        "DREARY",
        "film",
    ]


def test_a_long_text_is_read_to_its_end():
    start = "the " * 520
    bad, good = distilbert().predict_proba([start + "awful " * 60, start + "wonderful " * 60])
    assert bad[1] + 0.2 < good[1]


def test_it_is_explained_word_by_word_and_evaluated_beside_ours():
    why = distilbert().explain("An unwatchably dreary film")
    assert [token.text for token in why.tokens] == ["An", "unwatchably", "dreary", "film"]
    assert max(why.tokens, key=lambda token: token.score).text in ("dreary", "unwatchably")
    assert why.convergence_error < 0.05
    both = sentilab.evaluate([distilbert(), sentilab.load("sakcnn-en")], sample().select(range(40)))
    assert all(result.accuracy > 0.8 for result in both.results.values())


def test_fine_tuning_learns_and_its_model_is_saved_and_continued(tmp_path):
    model, rest = tuned(), sample().select(range(240, 400))
    assert [epoch.number for epoch in model.training.epochs] == [1, 2]
    assert sentilab.evaluate(model, rest).accuracy > 0.7
    loaded = sentilab.load(model.save(tmp_path / "mine"))
    assert np.array_equal(loaded.predict_proba(TEXTS), model.predict_proba(TEXTS))
    stop = threading.Event()
    child = sentilab.train(
        "transformer", rest.select(range(60)), init=loaded, epochs=9, stop=stop,
        progress=lambda event: event.epoch and stop.set(),
    )  # fmt: skip
    assert child.training.stopped_early
    assert child.training.parent


def test_an_encoder_in_a_folder_leaves_no_path(tmp_path):
    folder = tiny(tmp_path / "secret" / "encoder", "bert", SST2, **SMALL)
    model = sentilab.train("transformer", sample(), encoder=str(folder), preset="debug")
    for file in model.save(tmp_path / "mine").iterdir():
        assert str(tmp_path).encode() not in file.read_bytes()


def test_what_is_no_safe_classifier_is_refused(tmp_path):
    with pytest.raises(SentilabError, match=r"not trained to classify.*Fine-tune it"):
        sentilab.load("sentence-transformers/all-MiniLM-L6-v2")

    folder = tiny(tmp_path / "pickled", "bert", SST2, **SMALL)
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(SentilabError, match=r"no \.safetensors weights"):
        sentilab.load(folder)

    own_code = {"model_type": "mine", "auto_map": {"AutoConfig": "code.Config"}}
    (folder / "config.json").write_text(json.dumps(own_code))
    (folder / "code.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(SentilabError, match="code of its own"):
        sentilab.load(folder)
    assert not (tmp_path / "ran").exists()


def test_saving_never_replaces_another_librarys_folder(tmp_path):
    with hub.model_folder("sentence-transformers/all-MiniLM-L6-v2") as folder:
        shutil.copy(folder / "config.json", tmp_path)
    with pytest.raises(SentilabError, match="not a checkpoint"):
        sentilab.load("sakcnn-en").save(tmp_path, overwrite=True)


WITHOUT_THE_EXTRA = """
import sys
from sentilab.cli import main
from sentilab.ui import server
import sentilab
sentilab.load("sakcnn-en").predict(["good"])
assert "transformers" not in sys.modules
sys.modules["transformers"] = None  # as if it were not installed
for arguments in ["models"], ["train", "transformer", "sample"]:
    try:
        main(arguments)
    except SystemExit:
        pass
"""


def test_without_the_extra_it_is_listed_with_its_command(monkeypatch):
    monkeypatch.setenv("COLUMNS", "300")
    done = subprocess.run([sys.executable, "-c", WITHOUT_THE_EXTRA], capture_output=True, text=True)
    assert 'pip install "sentilab[transformers]"' in done.stdout, done.stderr
    assert 'pip install "sentilab[transformers]"' in done.stderr


def test_pieces_are_joined_only_inside_a_word():
    encoder = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    spec, text = find_model("transformer"), "Unwatchably dull, 房间很干净，但是服务太差"
    spans = spec.tokenizer.start(spec.configure(encoder=encoder)).spans(text)
    words = [text[start:end] for start, end in dict.fromkeys(spans)]
    assert words[:3] == ["Unwatchably", "dull", ","] and "服务" in words
