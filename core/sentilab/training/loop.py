"""The training loop that serves every network that brings none of its own."""

import math
import time
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sentilab.errors import SentilabError, Stopped
from sentilab.nn import devices
from sentilab.nn.batch import Batch
from sentilab.nn.inference import logits_of, threads_for
from sentilab.nn.network import Network
from sentilab.plugin import Epoch, Progress, Training
from sentilab.text.tokenizer import UNKNOWN
from sentilab.training.optimizer import Optimizer

_REPORT_EVERY = 0.25  # seconds; reading the loss is the only wait for a GPU within an epoch
_HOPELESS = 30  # times the loss of guessing


def fit(training: Training) -> Network:
    """Train, and return the network as it was after the epoch with the least validation loss.

    A stop ends the run with the best epoch so far, or raises `Stopped` if none is finished.
    """
    loop = driver.get()(Loop(training), training)
    if loop.best_weights is None:
        raise Stopped
    if loop.best_epoch < loop.epochs_done:
        kept = f"Kept epoch {loop.best_epoch} of {loop.epochs_done}, for its least validation loss."
        training.report(Progress(kept))
    loop.network.cpu().load_state_dict(loop.best_weights)
    return loop.network


class Loop:
    """A run's whole state. It can be paused after any step, pickled, and resumed elsewhere."""

    def __init__(self, training: Training) -> None:
        config = training.config
        assert config.epochs and config.batch_size
        self.training, self.epochs = training, config.epochs
        self.network = training.network.to(training.device).train()
        self.random = np.random.default_rng(training.seed)
        self.steps_an_epoch = math.ceil(len(training.train.batch) / config.batch_size)
        steps, mean_tokens = self.epochs * self.steps_an_epoch, training.train.batch.lengths.mean()
        self.optimizer = Optimizer(self.network, config, steps, float(mean_tokens))

        self.epochs_done = 0
        self.best_epoch, self.best_loss = 0, math.inf
        self.best_weights: dict[str, Tensor] | None = None
        # Of the epoch under way: each step's rows, and the losses and the time of those taken.
        self.plan: list[np.ndarray] = []
        self.losses: list[Tensor] = []
        self.seconds = 0.0

    def __getstate__(self) -> dict[str, Any]:
        # These are the first process's own, and only a driver has a use for them.
        left_behind: dict[str, Any] = dict.fromkeys(["spec", "report", "stop"])
        return vars(self) | {"training": replace(self.training, **left_behind)}

    @property
    def is_finished(self) -> bool:
        return self.epochs_done == self.epochs

    def run(self, pause: Callable[[], bool]) -> Generator[Progress, None, None]:
        """Go on from where it stands, to the end or until `pause()`, asked after each step."""
        pace = _Pace()
        with threads_for(self.network.train(), self.training.train.batch.to(self.training.device)):
            while not self.is_finished:
                started = time.perf_counter()
                yield from self._learn(pause, pace)
                self.seconds += time.perf_counter() - started
                if len(self.losses) == self.steps_an_epoch:
                    epoch = self._end_epoch()
                    left = pace.seconds_for(self.optimizer.steps - self.optimizer.done)
                    yield Progress("", epoch.number, self.epochs, seconds_left=left, epoch=epoch)
                if pause():
                    return

    def step(self, batch: Batch, targets: Tensor, weights: Tensor) -> Tensor:
        """Learn from one batch. The loss stays on the device."""
        with devices.mixed_precision(batch.device):
            logits = self.network(batch)
        losses = functional.cross_entropy(logits.float(), targets, reduction="none")
        loss = (losses * weights).mean()
        loss.backward()
        self.optimizer.step()
        return loss.detach()

    def steps(self) -> Generator[tuple[Batch, Tensor, Tensor], None, None]:
        """The epoch's remaining batches. A GPU's next one is prepared while it works on this."""
        if not self.losses:
            self.plan = self._shuffle()
        first, *rest = self.plan[len(self.losses) :]
        if self.training.device.type == "cpu":
            yield from map(self._prepare, [first, *rest])
            return
        with ThreadPoolExecutor(1) as ahead:
            coming = ahead.submit(self._prepare, first)
            for rows in rest:
                ready, coming = coming, ahead.submit(self._prepare, rows)
                yield ready.result()
            yield coming.result()

    def _shuffle(self) -> list[np.ndarray]:
        """Each step's rows. A network that pads gets texts of roughly one length together."""
        lengths = self.training.train.batch.lengths
        if not self.network.pads:
            return np.array_split(self.random.permutation(len(lengths)), self.steps_an_epoch)
        rows = np.argsort(lengths * self.random.uniform(1, 1.25, len(lengths)))
        steps = np.array_split(rows, self.steps_an_epoch)
        return [steps[step] for step in self.random.permutation(len(steps))]

    def _learn(self, pause: Callable[[], bool], pace: "_Pace") -> Generator[Progress, None, None]:
        self.network.train()
        reported, reported_at = len(self.losses), time.perf_counter()
        with closing(self.steps()) as steps:
            for step in steps:
                self.losses.append(self.step(*step))
                pace.count_step()
                if (now := time.perf_counter()) - reported_at > _REPORT_EVERY:
                    loss = torch.stack(self.losses[reported:]).mean().item()
                    self._check(math.isfinite(loss))
                    reported, reported_at = len(self.losses), now
                    done = self.optimizer.done
                    left = pace.seconds_for(self.optimizer.steps - done)
                    yield Progress("", done / self.steps_an_epoch, self.epochs, loss, left)
                if pause():
                    return

    def _end_epoch(self) -> Epoch:
        """Score the validation rows, and keep the weights if they are the best so far."""
        training, loss = self.training, torch.stack(self.losses).mean().item()
        self._check(loss < _HOPELESS * math.log(training.classes))
        with devices.mixed_precision(training.device):
            logits = logits_of(self.network.eval(), training.validation.batch.to(training.device))
        self._check(bool(np.isfinite(logits).all()))
        epoch = training.measure(logits, self.epochs_done + 1, loss, self.seconds)
        if epoch.validation_loss <= self.best_loss:
            weights = self.network.state_dict().items()
            self.best_weights = {name: weight.to("cpu", copy=True) for name, weight in weights}
            self.best_epoch, self.best_loss = epoch.number, epoch.validation_loss
        self.epochs_done, self.losses, self.seconds = epoch.number, [], 0.0
        return epoch

    def _prepare(self, rows: np.ndarray) -> tuple[Batch, Tensor, Tensor]:
        training = self.training
        batch, targets = training.train.batch.select(rows), training.train.soft_targets
        targets = (training.train.targets if targets is None else targets)[rows]
        draws = self.random.random(len(batch.tokens), np.float32)
        tokens = np.where(draws < training.config.word_dropout, UNKNOWN, batch.tokens)
        batch = replace(batch, tokens=tokens, device=training.device)
        return batch, batch.tensor(targets), batch.tensor(training.row_weights[rows])

    def _check(self, is_sound: bool) -> None:
        if not is_sound:
            raise SentilabError(
                "Training diverged: the loss grew out of all bounds, and nothing was saved. "
                f"Try a learning_rate of {self.training.config.learning_rate / 10:g} or less."
            )


class _Pace:
    """How fast steps go. The first is left out, as it may have had to compile."""

    def __init__(self) -> None:
        self.steps, self.first_ended = 0, 0.0

    def count_step(self) -> None:
        self.steps += 1
        self.first_ended = self.first_ended or time.perf_counter()

    def seconds_for(self, steps: int) -> float | None:
        taken = time.perf_counter() - self.first_ended
        return taken / (self.steps - 1) * steps if self.steps > 1 else None


def run_here(loop: Loop, training: Training) -> Loop:
    """Run a loop in this thread, until it is finished or stopped."""
    if not training.stop.is_set():
        with closing(loop.run(training.stop.is_set)) as events:
            for event in events:
                training.report(event)
    return loop


#: What takes a loop to its end. ZeroGPU's driver does so in other processes, a slice at a time.
driver: ContextVar[Callable[[Loop, Training], Loop]] = ContextVar("driver", default=run_here)
