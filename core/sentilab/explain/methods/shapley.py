"""Sampled Shapley values (Štrumbelj and Kononenko, 2010)."""

from collections.abc import Iterator

import numpy as np
import torch

from sentilab.explain.methods.probe import Probe, shared_out
from sentilab.plugin import Attribution, ExplainerSpec, Subject

_TOKENS_READ = 2_000_000
_FEWEST_ORDERS, _MOST_ORDERS = 4, 24
_MOST_COPIES = 3_000  # Captum's own work on each copy outweighs the network's


def attribute(subject: Subject) -> Attribution:
    from captum.attr import ShapleyValueSampling

    probe = Probe(subject)
    groups = probe.groups(_FEWEST_ORDERS, _TOKENS_READ)
    copies = min(_TOKENS_READ // probe.cost, _MOST_COPIES)
    orders = min(max(copies // (int(groups.max()) + 1), _FEWEST_ORDERS), _MOST_ORDERS)
    sampling = ShapleyValueSampling(probe.from_masks)
    sampling.permutation_generator = _orders
    scores = sampling.attribute(
        torch.ones(1, probe.length),
        feature_mask=groups,
        n_samples=orders // 2 * 2,
        perturbations_per_eval=probe.copies_of_masks,
    )
    return Attribution(shared_out(scores, groups))


def _orders(groups: int, count: int) -> Iterator[list[int]]:
    """Seeded orders, each followed by its reverse, which cancels much of its luck."""
    random = np.random.default_rng(0)
    for _ in range(count // 2):
        order = random.permutation(groups).tolist()
        yield from (order, order[::-1])


SPEC = ExplainerSpec(
    "shapley", "Adds the words in random orders, and averages what each one brings.", attribute
)
