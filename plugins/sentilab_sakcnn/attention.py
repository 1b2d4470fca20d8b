"""SA-KCNN's own account of an answer: a logit is a sum over the states that its rows attend to."""

import torch

from sentilab.plugin import Attribution, Subject
from sentilab_sakcnn.network import SAKCNN


@torch.no_grad()
def attention_rows(subject: Subject) -> Attribution:
    network, batch = subject.network, subject.batch
    assert isinstance(network, SAKCNN)
    states = network.read(network.embed(batch.ids), batch)  # [tokens, 2 * units]
    weights = network.attend(states, batch)  # [tokens, rows]
    votes = subject.against_the_rest(network.output.weight).view(weights.shape[1], -1)
    scores = (weights * (states @ votes.T)).sum(dim=1)
    rows = {f"Row {number}": row.numpy() for number, row in enumerate(weights.T, start=1)}
    return Attribution(scores.numpy(), rows=rows)
