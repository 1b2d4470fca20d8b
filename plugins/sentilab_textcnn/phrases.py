"""TextCNN's own account of an answer, which is exact: a logit is a sum over winning phrases."""

from collections import defaultdict

import torch

from sentilab.plugin import Attribution, Subject
from sentilab_textcnn.network import TextCNN
from sentilab_textcnn.windows import Windows


@torch.no_grad()
def winning_phrases(subject: Subject) -> Attribution:
    network, batch = subject.network, subject.batch
    assert isinstance(network, TextCNN)
    windows, length = Windows(batch, max(network.widths)), len(batch.tokens)
    pairs = network.pair(*windows.spaced(network.embed(batch.ids)).chunk(2, dim=1))
    votes = subject.against_the_rest(network.output.weight).chunk(len(pairs))  # each [filters]

    scores = torch.zeros(windows.size)
    phrases: dict[tuple[int, int], float] = defaultdict(float)
    for (channel, convolution), vote in zip(pairs, votes, strict=True):
        width = convolution.kernel_size[0]
        skipped = windows.gap - width + 1  # windows at each end that hold no token
        heights, firsts = convolution(channel[skipped : windows.size - skipped].T).relu().max(dim=1)
        positions = skipped + firsts[:, None] + torch.arange(width)  # [filters, width]
        # What each word of a winning phrase adds to its filter, and so to the answer.
        parts = torch.einsum("fwd,fdw->fw", channel[positions], convolution.weight)
        parts *= (vote * (heights > 0))[:, None]
        scores.index_add_(0, positions.flatten(), parts.flatten())
        for first, total in zip(
            (positions[:, 0] - windows.gap).tolist(), parts.sum(1).tolist(), strict=True
        ):
            phrases[max(first, 0), min(first + width, length)] += total
    return Attribution(scores[windows.gap : windows.gap + length].numpy(), phrases=phrases)
