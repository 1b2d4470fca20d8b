"""Gradient times input (Shrikumar et al., 2016)."""

from sentilab.explain.methods.probe import Probe
from sentilab.plugin import Attribution, ExplainerSpec, Subject


def attribute(subject: Subject) -> Attribution:
    from captum.attr import InputXGradient

    probe = Probe(subject)
    parts = InputXGradient(probe.from_vectors).attribute(probe.vectors.requires_grad_())
    return Attribution(parts[0].detach().sum(dim=1).numpy())


SPEC = ExplainerSpec(
    "gradient-x-input", "How the answer moves when a word is made a little stronger.", attribute
)
