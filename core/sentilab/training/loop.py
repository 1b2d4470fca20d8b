"""The training loop that serves every network that brings none of its own."""

import math
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sentilab.calibration import best_temperature
from sentilab.errors import SentilabError, Stopped
from sentilab.metrics import Confusion
from sentilab.nn import devices
from sentilab.nn.batch import Batch
from sentilab.nn.network import Network
from sentilab.nn.scoring import logits_of, threads_for
from sentilab.specs import Epoch, Progress, Training
from sentilab.text.vocabulary import UNKNOWN
from sentilab.training.optimizer import Optimizer

_REPORT_EVERY = 0.25  # seconds; reading the loss is the only wait for a GPU within an epoch
_HOPELESS = 30  # times the loss of guessing


def fit(training: Training) -> Network:
    """Train, and return the network as it was after the epoch with the least validation loss.

    A stop ends the run with the best epoch so far, or raises `Stopped` if none is finished.
    """
    loop = Loop(training)
    best_loss, best_weights = math.inf, None
    with threads_for(loop.network, training.train.batch.to(training.device)):
        for number in range(1, loop.epochs + 1):
            started = time.perf_counter()
            loss = loop.run_epoch()
            if loss is None:
                break
            epoch = loop.validate(number, loss, time.perf_counter() - started)
            training.report(Progress(epochs_done=number, epochs=loop.epochs, epoch=epoch))
            if epoch.validation_loss <= best_loss:
                best_loss = epoch.validation_loss
                weights = loop.network.state_dict().items()
                best_weights = {name: weight.to("cpu", copy=True) for name, weight in weights}
    if best_weights is None:
        raise Stopped("Training was stopped in its first epoch, so there is no model to keep.")
    loop.network.cpu().load_state_dict(best_weights)
    return loop.network


class Loop:
    def __init__(self, training: Training) -> None:
        config = training.config
        assert config.epochs and config.batch_size
        self.training, self.epochs = training, config.epochs
        self.network = training.network.to(training.device).train()
        self.random = np.random.default_rng(training.seed)
        self.steps_an_epoch = math.ceil(len(training.train.batch) / config.batch_size)
        self.optimizer = Optimizer(self.network, config, self.epochs * self.steps_an_epoch)
        counts = np.bincount(training.train.targets, minlength=training.classes).clip(min=1)
        weights = counts**-config.class_balance
        self.class_weights = (weights * counts.sum() / (weights @ counts)).astype(np.float32)
        self.first_step_ended = 0.0

    def step(self, batch: Batch, targets: Tensor, weights: Tensor) -> Tensor:
        """Learn from one batch. The loss stays on the device."""
        with devices.mixed_precision(batch.device):
            logits = self.network(batch)
        losses = functional.cross_entropy(logits.float(), targets, reduction="none")
        loss = (losses * weights).mean()
        loss.backward()
        self.optimizer.step()
        return loss.detach()

    def run_epoch(self) -> float | None:
        """The mean loss, or None if it was stopped."""
        self.network.train()
        losses: list[Tensor] = []
        reported, reported_at = 0, time.perf_counter()
        for step in self.steps():
            if self.training.stop.is_set():
                return None
            losses.append(self.step(*step))
            now = time.perf_counter()
            self.first_step_ended = self.first_step_ended or now  # it may have had to compile
            if now - reported_at > _REPORT_EVERY:
                self._report(torch.stack(losses[reported:]).mean().item(), now)
                reported, reported_at = len(losses), now
        loss = torch.stack(losses).mean().item()
        self._check(loss < _HOPELESS * math.log(self.training.classes))
        return loss

    def steps(self) -> Iterator[tuple[Batch, Tensor, Tensor]]:
        """An epoch's batches. A GPU's next one is prepared while it works on this one."""
        shuffled = self.random.permutation(len(self.training.train.batch))
        first, *rest = np.array_split(shuffled, self.steps_an_epoch)
        if self.training.device.type == "cpu":
            yield from map(self._prepare, [first, *rest])
            return
        with ThreadPoolExecutor(1) as ahead:
            coming = ahead.submit(self._prepare, first)
            for rows in rest:
                ready, coming = coming, ahead.submit(self._prepare, rows)
                yield ready.result()
            yield coming.result()

    def validate(self, number: int, loss: float, seconds: float) -> Epoch:
        validation, device = self.training.validation, self.training.device
        with devices.mixed_precision(device):
            logits = logits_of(self.network.eval(), validation.batch.to(device))
        self._check(bool(np.isfinite(logits).all()))
        # At its best temperature, so that an epoch is not blamed for confidence that calibration
        # will take away.
        _, validation_loss = best_temperature(logits, validation.targets, self.class_weights)
        seen = Confusion.of(validation.targets, logits.argmax(axis=1), self.training.classes)
        means = map(seen.macro, (seen.precision, seen.recall, seen.f1))
        return Epoch(number, loss, validation_loss, seen.accuracy, *means, seconds=seconds)  # type: ignore[misc]

    def _prepare(self, rows: np.ndarray) -> tuple[Batch, Tensor, Tensor]:
        batch, targets = self.training.train.batch.select(rows), self.training.train.targets[rows]
        draws = self.random.random(len(batch.tokens), np.float32)
        tokens = np.where(draws < self.training.config.word_dropout, UNKNOWN, batch.tokens)
        batch = replace(batch, tokens=tokens, device=self.training.device)
        return batch, batch.tensor(targets), batch.tensor(self.class_weights[targets])

    def _report(self, loss: float, now: float) -> None:
        self._check(math.isfinite(loss))
        done, steps = self.optimizer.done, self.optimizer.steps
        left = (now - self.first_step_ended) / (done - 1) * (steps - done) if done > 1 else None
        self.training.report(Progress("", done / self.steps_an_epoch, self.epochs, loss, left))

    def _check(self, is_sound: bool) -> None:
        if not is_sound:
            raise SentilabError(
                "Training diverged: the loss grew out of all bounds, and nothing was saved. "
                f"Try a learning_rate of {self.training.config.learning_rate / 10:g} or less."
            )
