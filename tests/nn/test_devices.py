"""What can be known of a GPU run without one. tests/gpu has the rest."""

import threading
import weakref

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import sentilab
from sentilab import SentilabError
from sentilab.nn import devices
from sentilab.plugin import Examples, Training
from sentilab.plugin.registry import registry
from sentilab.training.loop import Loop
from sentilab_textcnn.network import TextCNN
from trained import both, quick, random_batch, sample

# Its tensors have shapes and no values, so anything that would wait for a GPU's result fails.
FAKE = torch.device("meta")


class OneDevice(TorchDispatchMode):
    """Fails an operation that mixes devices, which the fake device alone often lets pass."""

    def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
        leaves = tree_leaves([arguments, keywords])
        used = {leaf.device for leaf in leaves if isinstance(leaf, torch.Tensor) and leaf.dim()}
        assert len(used) <= 1, f"{operation} mixes devices"
        return operation(*arguments, **(keywords or {}))


@both
@pytest.mark.parametrize("recipe", ["one-cycle", "adam"])
def test_a_training_step_stays_on_the_device_and_never_waits_for_it(architecture, recipe):
    spec = registry().model(architecture)
    config = spec.configure("debug", batch_size=2, recipe=recipe)
    rows = Examples(random_batch([5, 1, 9, 3], 0), np.array([0, 1, 0, 1]))
    network = spec.build(config, torch.randn(30, 16), 2)
    loop = Loop(Training(spec, config, network, 2, rows, rows, 0, FAKE, print, threading.Event()))
    with OneDevice():
        losses = [loop.step(*step) for step in loop.steps()]
    assert [loss.device for loss in losses] == [FAKE] * 2


def test_the_check_notices_a_tensor_left_on_the_host():
    with OneDevice(), pytest.raises(AssertionError, match="mixes devices"):
        torch.zeros(3, device=FAKE)[torch.tensor([0, 1])]


def test_running_out_of_memory_gives_advice_and_frees_the_tensors(monkeypatch):
    held = []

    def exhaust(self, batch):
        features = torch.zeros(10)
        held.append(weakref.ref(features))
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")

    monkeypatch.setattr(TextCNN, "forward", exhaust)
    with pytest.raises(SentilabError, match=r"ran out of memory\. Lower batch_size") as failure:
        quick("textcnn")
    assert failure.value and held[0]() is None


def test_a_real_failure_to_allocate_is_recognised_and_no_other_error_is():
    cpu = torch.device("cpu")
    with pytest.raises(SentilabError, match="CPU ran out of memory"), devices.memory_guard(cpu):
        torch.empty(2**60, dtype=torch.uint8)
    with pytest.raises(RuntimeError, match="size"), devices.memory_guard(cpu):
        torch.zeros(2) + torch.zeros(3)


@pytest.mark.parametrize(("cuda", "mps", "chosen"), [(1, 1, "cuda"), (0, 1, "mps"), (0, 0, "cpu")])
def test_auto_takes_the_best_device_there_is(monkeypatch, cuda, mps, chosen):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert devices.choose().type == chosen


def test_a_missing_gpu_is_explained(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(SentilabError, match=r"'cuda' cannot be used: .*PyTorch.* Choose cpu"):
        sentilab.train("textcnn", sample(), device="cuda")
