"""Each word's starting vector: what the teacher makes of it alone, and then what it means."""

import json
import unicodedata
from collections import Counter

import numpy as np
import regex
import torch

from scripts import distil_vectors as encoders
from scripts.general import corpus
from sentilab import hub
from sentilab.text.rules import CONTINUES
from sentilab.text.spelling import normalize
from sentilab.text.tokenizer import UNSPACED
from sentilab.text.vectors.tables import DEVIATION, bundled_words

_ENGLISH_WORDS, _PIECES, _CONTINUING_PIECES = 46_000, 84_000, 9_000
_MEANING = 92  # dimensions, after the teacher's four
_SCRIPTS = regex.compile(
    r"[\p{Latin}\p{Cyrillic}\p{Arabic}\p{Devanagari}\p{Hangul}\p{M}]+|[^\s\p{L}\p{C}]|\d+"
)
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_EMOJI = [symbol for symbol in encoders.EMOJI if unicodedata.name(symbol, "")]


def english_words(folder, reviews):
    """Without other languages' common words, so that their texts are seen to be unknown."""
    rows = corpus.english(folder).query("not validates")
    counts, clean = encoders.count(rows.text), encoders.count(rows.query("is_written").text)
    foreign = Counter()
    for _, own in corpus.multilingual(folder).query("source != 'english'").groupby("source"):
        seen = encoders.count(own.text)
        foreign |= {word: n / seen.total() for word, n in seen.items() if n > 1 and word.isalpha()}
    total, in_reviews = counts.total(), encoders.count(reviews)
    everywhere = Counter({word: 5 * n for word, n in counts.items()}) + in_reviews + clean + clean
    general = [word for word in encoders.own_words(encoders.MEANING)[:22_000] if word.isalpha()]
    ranked = [*_EMOJI, *general, *(word for word, _ in everywhere.most_common())]
    words = [
        word
        for word in encoders.distinct(ranked)
        if word.isascii() or (word in counts and not word.isalnum()) or word in _EMOJI
        if foreign[word] < 5 * (counts[word] + 1) / total or clean[word] > 1 or counts[word] > 150
        if not regex.search(r"\d{5}", word)
    ]
    return words[:_ENGLISH_WORDS]


def pieces(folder):
    """Letters, the corpus's own words, and the encoder's commonest pieces."""
    with hub.model_folder(encoders.MULTILINGUAL) as files:
        scored = json.loads((files / "tokenizer.json").read_bytes())["model"]["vocab"]
    ranked = normalize(piece for piece, _ in sorted(scored, key=lambda pair: -pair[1]))
    starting = [p[1:] for p in ranked if p[:1] == "▁" and _SCRIPTS.fullmatch(p[1:])]
    continuing = [p for p in ranked if _SCRIPTS.fullmatch(p) and p.isalnum()][:_CONTINUING_PIECES]
    rows = corpus.multilingual(folder).query("not validates")
    listed = corpus.written_words().text.tolist()
    counts = encoders.count([*rows.text, *rows.query("is_written").text, *listed * 2])
    own = [word for word, n in counts.most_common() if n > 1 and _SCRIPTS.fullmatch(word)]
    english = encoders.count(corpus.english(folder).text).most_common(9000)
    letters = sorted({c for piece in starting[:60_000] + own for c in piece if c != "▁"})
    unspaced = [c for word in bundled_words("chinese") for c in word if _UNSPACED.match(c)]
    unspaced += [c for piece in ranked[:100_000] for c in piece if _UNSPACED.match(c)]
    chosen = [
        *(letters + _EMOJI + unspaced),
        *(CONTINUES + piece for piece in letters + continuing),
        *(word for word, _ in english),
        *(own + starting),
    ]
    return encoders.distinct(word for word in chosen if not regex.search(r"\d{5}", word))[:_PIECES]


def spoken(words):
    """Each word or piece as an encoder should be shown it."""
    names = {"n't": "not"} | {symbol: unicodedata.name(symbol).lower() for symbol in _EMOJI}
    return [names.get(word, word.removeprefix(CONTINUES) or word) for word in words]


def meanings(encoder, words):
    with torch.autocast("cpu", torch.bfloat16):
        states = encoders.encode(encoder, spoken(words))
    return encoders.reduce(states, _MEANING).numpy()


def write(path, words, probabilities, meanings, alike):
    """As a GloVe file. The words in `alike` get zeros, as an unknown word does."""
    negative, neutral, positive = probabilities.T.clip(1e-3)
    own = np.stack([np.log(positive / negative), positive - negative, np.log(neutral), neutral], 1)
    own = (own - [0, 0, *np.median(own[:, 2:], axis=0)]) / own.std(axis=0) * 2 * DEVIATION
    vectors = np.concatenate([own, meanings], axis=1)
    vectors[[word.startswith(CONTINUES) for word in words]] *= 0.4  # alone, they mislead
    vectors[[word in alike for word in words]] = 0
    # Every short number is known, and none says more than another.
    numbers = [str(n) for n in (*range(11, 1000), *range(1900, 2040))] * ("150" in words)
    rows = dict(zip(words, vectors.tolist(), strict=True))
    rows |= dict.fromkeys(numbers, rows.get("150"))
    lines = (f"{w} {' '.join(f'{x:.3f}' for x in row)}\n" for w, row in rows.items())
    path.write_text("".join(lines), encoding="utf-8")
