"""On a real GPU. These need only pytest: `python -m pytest tests/gpu --noconftest`."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch

import sentilab
from sentilab.nn import devices

DEVICE = devices.choose().type
REVIEW = "The cast is great, but the film is a bore."
ARCHITECTURES = [
    "textcnn", "sakcnn", "bilstm", "bilstm-cnn", "bigru-attention", "bilstm-attention", "asc",
    "db-lstm",
]  # fmt: skip

pytestmark = pytest.mark.skipif(DEVICE == "cpu", reason="there is no GPU")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SENTILAB_HOME", str(tmp_path_factory.mktemp("home")))
        yield sentilab.read("sample")


@pytest.fixture(scope="module", params=ARCHITECTURES)
def model(request, data):
    return sentilab.train(request.param, data, device=DEVICE)


def test_it_learns_on_the_gpu(model):
    assert DEVICE.upper() in model.training.device
    assert model.training.accuracy > 0.7


def test_it_answers_the_same_once_saved_and_loaded_on_a_cpu(model, data, tmp_path):
    texts = data.texts * 3  # enough to be sent to the GPU
    on_gpu = model.predict_proba(texts)
    loaded = sentilab.load(model.save(tmp_path / "model"), device="cpu")
    np.testing.assert_allclose(loaded.predict_proba(texts), on_gpu, atol=1e-4)
    np.testing.assert_allclose(model.predict_proba(texts[:1]), on_gpu[:1], atol=1e-4)


def test_explaining_twice_gives_the_same_scores(model):
    before = model.predict_proba([REVIEW])
    for method in model.methods:
        assert model.explain(REVIEW, method) == model.explain(REVIEW, method)
    assert model.explain(REVIEW, "integrated-gradients").convergence_error < 0.05
    assert np.array_equal(model.predict_proba([REVIEW]), before)


def test_a_checkpoint_loads_where_no_gpu_is_visible(data, tmp_path):
    model = sentilab.train("sakcnn", data, preset="debug", device=DEVICE)
    code = "import sys, sentilab; print(sentilab.load(sys.argv[1]).predict_proba('dull')[0, 0])"
    printed = subprocess.check_output(
        [sys.executable, "-c", code, model.save(tmp_path / "model")],
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
    )
    assert float(printed) == pytest.approx(model.predict_proba("dull")[0, 0], abs=1e-4)


@pytest.mark.skipif(DEVICE != "cuda", reason="only CUDA's memory can be capped")
def test_running_out_of_memory_gives_advice_and_frees_the_device(data):
    sentilab.train("textcnn", data, preset="debug", device=DEVICE)  # libraries take their share
    torch.cuda.empty_cache()
    before, total = torch.cuda.memory_allocated(), torch.cuda.mem_get_info()[1]
    torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + 2**27) / total)
    try:
        with pytest.raises(sentilab.SentilabError, match="ran out of memory"):
            sentilab.train("textcnn", data, device=DEVICE, batch_size=1024, filters=1024)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert torch.cuda.memory_allocated() < before + 2**23
    assert sentilab.train("textcnn", data, preset="debug", device=DEVICE).training.accuracy > 0.6
