"""Occlusion (Zeiler and Fergus, 2014): hide one word at a time."""

import torch

from sentilab.explain.methods.probe import Probe, shared_out
from sentilab.plugin import Attribution, ExplainerSpec, Subject

_TOKENS_READ = 10_000_000  # word by word for texts of up to 3,100 tokens


def attribute(subject: Subject) -> Attribution:
    from captum.attr import FeatureAblation

    probe = Probe(subject)
    groups = probe.groups(1, _TOKENS_READ)
    scores = FeatureAblation(probe.from_masks).attribute(
        torch.ones(1, probe.length),
        feature_mask=groups,
        perturbations_per_eval=probe.copies_of_masks,
    )
    return Attribution(shared_out(scores, groups))


SPEC = ExplainerSpec("occlusion", "How much the answer drops when one word is hidden.", attribute)
