"""A packed batch behaves as the list of texts that it stands for."""

from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sentilab.plugin import Batch, offsets_of

sentence = st.lists(st.integers(0, 20), min_size=1, max_size=4)
nested = st.lists(st.lists(sentence, max_size=3), min_size=1, max_size=6)
worded = st.lists(st.lists(sentence, min_size=1, max_size=3), min_size=1, max_size=6)


def flat(lists):
    return [item for inner in lists for item in inner]


def pack(texts):
    opens = [place == 0 for sentence in flat(texts) for place in range(len(sentence))]
    offsets = offsets_of([len(flat(text)) for text in texts])
    return Batch(np.array(flat(flat(texts)), np.int32), np.array(opens, bool), offsets)


def unpack(batch):
    texts = [[] for _ in range(len(batch))]
    for start, end in pairwise(batch.sentence_offsets):
        texts[batch.owners[start]].append(batch.tokens[start:end].tolist())
    return texts


@given(nested, st.data())
def test_select(texts, data):
    rows = data.draw(st.lists(st.integers(0, len(texts) - 1), max_size=8))
    assert unpack(pack(texts).select(np.array(rows, int))) == [texts[row] for row in rows]


@given(nested)
def test_keep_leaves_sentences_apart(texts):
    batch = pack(texts)
    odd = [[kept for s in text if (kept := [t for t in s if t % 2])] for text in texts]
    assert unpack(batch.keep(batch.tokens % 2 == 1)) == odd


@given(nested, st.integers(1, 20), st.integers(1, 4))
def test_pieces_are_bounded_and_join_into_the_whole(texts, most_tokens, most_texts):
    pieces = list(pack(texts).pieces(most_tokens, most_texts))
    assert all(
        len(p) <= most_texts and (len(p.tokens) <= most_tokens or len(p) == 1) for p in pieces
    )
    assert flat(map(unpack, pieces)) == unpack(Batch.join(pieces)) == texts


@given(worded)
def test_padded(texts):
    ids, mask = pack(texts).padded()
    assert [row[real].tolist() for row, real in zip(ids, mask, strict=True)] == list(
        map(flat, texts)
    )
    assert not ids[~mask].any()


@given(worded)
def test_distinct(texts):
    batch = pack(texts)
    ids, places = batch.distinct
    assert ids.tolist() == sorted(set(batch.tokens.tolist()))
    assert ids.numpy()[places].tolist() == batch.tokens.tolist()
