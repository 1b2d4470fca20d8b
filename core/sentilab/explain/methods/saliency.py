"""Saliency (Simonyan et al., 2013): the length of the gradient at each word."""

from sentilab.explain.methods.probe import Probe
from sentilab.plugin import Attribution, ExplainerSpec, Subject


def attribute(subject: Subject) -> Attribution:
    from captum.attr import Saliency

    probe = Probe(subject)
    vectors = probe.vectors.requires_grad_()
    gradients = Saliency(probe.from_vectors).attribute(vectors, abs=False)[0]
    # A length has no sign, so it takes that of strengthening the word.
    signs = (gradients * vectors[0].detach()).sum(dim=1).sign()
    return Attribution((gradients.norm(dim=1) * signs).numpy())


SPEC = ExplainerSpec("saliency", "How sensitive the answer is to any change of a word.", attribute)
