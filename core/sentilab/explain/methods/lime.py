"""LIME (Ribeiro et al., 2016): a linear fit to the outputs for randomly thinned texts."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from sentilab.explain.methods.probe import Probe, shared_out
from sentilab.plugin import Attribution, ExplainerSpec, Subject

_SAMPLES_A_GROUP = 6
_TOKENS_READ = 2_000_000


def attribute(subject: Subject) -> Attribution:
    from captum.attr import Lime

    probe = Probe(subject)
    groups = probe.groups(_SAMPLES_A_GROUP, _TOKENS_READ)
    count = int(groups.max()) + 1
    samples = max(_SAMPLES_A_GROUP * count, min(300, _TOKENS_READ // probe.cost))

    def thin(*_: Any, **__: Any) -> Iterator[Tensor]:
        random = torch.Generator().manual_seed(0)  # repeatable, and apart from any training run's
        while True:
            kept = 0.3 + 0.7 * torch.rand(1, generator=random)
            yield (torch.rand(1, count, generator=random) < kept).long()

    def closeness(_text: Tensor, _thinned: Tensor, kept: Tensor, **_: Any) -> float:
        return max(float(kept.sum()), 0.5) / count  # a lone word has only the empty text to go by

    lime = Lime(probe.from_masks, _Ridge(), closeness, thin)
    scores = lime.attribute(
        torch.ones(1, probe.length),
        feature_mask=groups,
        n_samples=samples,
        perturbations_per_eval=probe.copies_of_masks,
        return_input_shape=False,
    )
    return Attribution(shared_out(scores.flatten()[groups], groups))


class _Ridge:
    """Captum's own linear models draw on torch's generator, which would disturb a training run."""

    def fit(self, samples: Any) -> None:
        kept, outputs, closeness = (tensor.double() for tensor in samples.dataset.tensors)
        centred = kept - closeness @ kept / closeness.sum()  # [samples, groups]
        weighted = centred.T * closeness
        self.weights = torch.linalg.solve(
            weighted @ centred + torch.eye(len(weighted)), weighted @ outputs
        )

    def representation(self) -> Tensor:
        return self.weights.float()


SPEC = ExplainerSpec("lime", "Hides words at random, and fits a weight to each word.", attribute)
