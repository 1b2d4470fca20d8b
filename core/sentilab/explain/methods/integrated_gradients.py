"""Integrated gradients (Sundararajan et al., 2017), from zero vectors to the text's own."""

from sentilab.explain.methods.probe import Probe
from sentilab.plugin import Attribution, ExplainerSpec, Subject

_TOLERANCE = 0.05
_STEPS = (16, 32, 64, 128, 256, 512, 1024)
_MOST_TOKENS_READ = 1_000_000  # in one round


def attribute(subject: Subject) -> Attribution:
    from captum.attr import IntegratedGradients

    probe = Probe(subject)
    for steps in _STEPS:
        parts, delta = IntegratedGradients(probe.from_vectors).attribute(
            probe.vectors,
            n_steps=steps,
            internal_batch_size=probe.copies_of_vectors,
            return_convergence_delta=True,
        )
        scores = parts[0].sum(dim=1)
        change = scores.sum() - delta  # output(text) - output(zeros)
        error = float(delta.abs() / change.abs().clamp(min=1e-4))
        if error < _TOLERANCE or 2 * steps * probe.cost > _MOST_TOKENS_READ:
            break
    return Attribution(scores.numpy(), error)


SPEC = ExplainerSpec(
    "integrated-gradients",
    "Fades all the words in from nothing, and adds up each one's effect on the way.",
    attribute,
)
