"""Tokens keep their place in the text as typed, in any script, on the plain and compiled paths."""

from itertools import pairwise

import numpy as np
import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from sentilab.text.scanner import scan
from sentilab.text.tokenizer import choose_unit, normalize, tokenize
from sentilab.text.vocabulary import UNKNOWN, Vocabulary

PIECES = [
    *"aNnt1 \n\r\t.!?…。！'’`\"<>/-好歡がกั한é👍🏽🇫🇷İßﬁ\u0301\u200c\u200d\ufe0f\ufeff\x00\ud800",
    *["n't", "N’T", "is", "<br />", "<BR>", "<br/", "<br  />", "3.5", "喜欢", "👩‍👩‍👧", ". "],
]
texts = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=25).map("".join)
units = st.sampled_from(["words", "characters", "basic_english"])
thorough = settings(max_examples=200)


def typed(text, unit="words"):
    return [text[start:end] for start, end, _ in tokenize(text, unit)]


def sentences(text):
    starts = [span.start for span in tokenize(text, "words") if span.opens_sentence]
    return [text[start:end].strip() for start, end in pairwise([*starts, len(text)])]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("It isn't bad, NOT at all!", "It is n't bad , NOT at all !"),
        ("I DON’T; can't", "I DO N’T ; ca n't"),
        ("the clown'tail", "the clown ' tail"),
        ("good👍🏽👩‍👩‍👧🇫🇷🇩🇪❤️", "good 👍🏽 👩‍👩‍👧 🇫🇷 🇩🇪 ❤️"),
        ("one<br /><BR>two <b>", "one two < b >"),
        ("tre\u0300s déçu", "tre\u0300s déçu"),
        ("очень плохо، ممتاز अच्छा 좋아요", "очень плохо ، ممتاز अच्छा 좋아요"),
        ("我喜歡這家餐館", "我 喜歡 這家 餐館"),
        ("wifi很快", "wifi 很快"),
    ],
)
def test_words(text, tokens):
    assert typed(text) == tokens.split(" ")


def test_characters_and_basic_english():
    assert typed("我喜歡 ok👍🏽", "characters") == ["我", "喜", "歡", "o", "k", "👍🏽"]
    assert typed('It "isn\'t"<br />bad; No.', "basic_english") == [
        "It",
        "isn",
        "'",
        "t",
        "bad",
        "No",
        ".",
    ]


@pytest.mark.parametrize(
    "parts",
    [
        ["Great cast.", " A bore, though!?", " Yes…", " no"],
        ["Rated 3.5 on example.com today."],
        ['He said "no."', " She left."],
        ["one<br />", "two\n", "three"],
        ["很好。", "不贵！", "再来"],
        ["Wow!", "Really"],
    ],
)
def test_sentences(parts):
    assert sentences("".join(parts)) == [part.strip() for part in parts]


@thorough
@given(texts, units)
def test_tokens_lie_in_order_inside_the_text(text, unit):
    spans = tokenize(text, unit)
    edges = [0, *(edge for span in spans for edge in span[:2]), len(text)]
    assert edges == sorted(edges)
    assert all(span.start < span.end for span in spans)
    assert not spans or spans[0].opens_sentence
    assert len(normalize(typed(text, unit))) == len(spans)


@thorough
@given(texts, st.sampled_from(["words", "characters"]))
def test_nothing_visible_is_dropped(text, unit):
    edges = [0, *(edge for span in tokenize(text, unit) for edge in span[:2]), len(text)]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        assert regex.fullmatch(r"(?i)(?:[\s\p{Cc}\p{Cf}]|<br ?/?>)*", text[start:end])


@thorough
@given(st.lists(texts, min_size=1, max_size=4), st.sampled_from(["words", "characters"]))
def test_the_compiled_scanner_equals_the_plain_tokenizer(several, unit):
    if unit == "words":  # the scanner leaves Chinese words to the segmenter
        several = [regex.sub(r"\p{Han}", "が", text) for text in several]
    distinct, batch = scan(several, by_word=unit == "words")
    spans = [tokenize(text, unit) for text in several]
    assert [distinct[i] for i in batch.tokens] == [t for x in several for t in typed(x, unit)]
    assert batch.opens_sentence.tolist() == [s.opens_sentence for own in spans for s in own]
    assert batch.lengths.tolist() == list(map(len, spans))


@pytest.mark.parametrize("unit", ["words", "characters"])
def test_a_text_is_read_the_same_in_a_large_job(unit):
    few = [
        "It isn't bad. Really!",
        "",
        "我喜歡這家餐館 a lot",
        "👍🏽 Très bien<br />non",
        "fine " * 400,
    ]
    vocabulary, alone = Vocabulary.gather(few, unit)
    large, expected = vocabulary.encode(few * 60), alone.select(np.tile(range(len(few)), 60))
    for field in "tokens", "opens_sentence", "text_offsets":
        assert np.array_equal(getattr(large, field), getattr(expected, field))


@pytest.mark.parametrize("unit", ["words", "characters"])
@pytest.mark.parametrize(
    ("known", "variant"),
    [
        ("我喜欢这家餐馆的饭菜，服务很干净", "我喜歡這家餐館的飯菜，服務很乾淨"),
        ("isn't good 👍 ❤", "ISN’T ＧＯＯＤ 👍🏿 ❤️"),
        ("déçu", "DE\u0301C\u0327U"),
    ],
)
def test_spellings_of_one_text_have_the_same_ids(unit, known, variant):
    vocabulary, batch = Vocabulary.gather([known], unit)
    assert vocabulary.encode([variant]).tokens.tolist() == batch.tokens.tolist()
    assert UNKNOWN not in batch.tokens


def test_the_unit_follows_the_script():
    assert choose_unit(["a fine film", "très bien", "очень плохо"]) == "words"
    assert choose_unit(["房间很干净 wifi"]) == choose_unit(["정말 좋아요"]) == "characters"
