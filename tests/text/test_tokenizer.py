"""Tokens keep their place in the text as typed, in any script, on the plain and compiled paths."""

from functools import cache
from itertools import pairwise

import numpy as np
import pytest
import regex
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st

import sentilab
from sentilab.plugin import UNKNOWN
from sentilab.text import scanner
from sentilab.text.rules import choose_unit
from sentilab.text.words import WordTokenizer
from trained import sample, trained

PIECES = [
    *"aNnt1 \n\r\t.!?…。！'’`\"<>/-好歡がกั한é👍🏽🇫🇷İßﬁ\u0301\u200c\u200d\ufe0f\ufeff\x00\ud800",
    *["n't", "N’T", "is", "<br />", "<BR>", "<br/", "<br  />", "3.5", "喜欢", "👩‍👩‍👧", ". "],
    *["<br", "/>", "@", "a@b.c", "http://", "www.", "不", "\uffff", "\u2028", "\u00a0", "䷀"],
    *["#", "never", "Love", "&amp;", "&lt;", ":)", ":", "3", "❤", "ooo", "go", "d", "nt", "\ufffc"],
]
texts = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=25).map("".join)
units = st.sampled_from(["words", "characters", "basic_english"])
thorough = settings(max_examples=200)


@cache
def reader(unit, is_chinese=True):
    words = sorted(
        {word.lower() for piece in PIECES for word in WordTokenizer.gather([piece], unit)[0].words}
    )
    return WordTokenizer.of(words, unit, is_chinese)


def typed(text, unit="words"):
    return [text[start:end] for start, end in reader(unit).spans(text)]


def sentences(text):
    starts = np.array(reader("words").spans(text))[reader("words").encode([text]).opens_sentence, 0]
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
        ("see https://a.b/c?d=e, @me or x.y@z.org! 2@3", "see , or ! 2 @ 3"),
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
        ["Well . . .", " no.\n", "...yes"],
    ],
)
def test_sentences(parts):
    assert sentences("".join(parts)) == [part.strip() for part in parts]


@thorough
@given(texts, units)
def test_each_token_has_a_span_inside_the_text(text, unit):
    spans, batch = reader(unit).spans(text), reader(unit).encode([text])
    assert len(spans) == len(batch.tokens)
    assert all(0 <= start <= end <= len(text) for start, end in spans)
    assert [start for start, _ in spans] == sorted(start for start, _ in spans)
    assert batch.opens_sentence[:1].all()
    assert bool(spans) == bool(text.strip())


@thorough
@given(texts.filter(lambda text: not regex.search("(?i)[@＠]|//|www|<br|&", text)))
def test_no_letter_is_dropped(text):
    read = "".join(typed(text, "characters"))
    assert set(regex.findall(r"[a-zA-Z0-9\p{Han}]", text)) <= set(read)


@settings(max_examples=600)
@given(
    st.lists(texts, min_size=1, max_size=4),
    st.sampled_from(["words", "pieces", "characters"]),
    st.booleans(),
)
def test_the_scanner_equals_the_definition(several, unit, is_chinese):
    tokenizer = reader(unit, is_chinese)
    alone, among = tokenizer.encode(several), tokenizer.encode([*several, " " * 100_000])
    assert among.tokens.tolist() == alone.tokens.tolist()
    assert among.opens_sentence.tolist() == alone.opens_sentence.tolist()
    assert among.lengths[:-1].tolist() == alone.lengths.tolist()


def test_the_scanner_forgets_chunks_and_reads_on(monkeypatch):
    monkeypatch.setattr(scanner, "_MOST_CHUNKS", 50)
    monkeypatch.setattr(scanner, "_PIECE", 3000)
    tokenizer, few = trained("textcnn").tokenizer, sample().texts
    assert tokenizer.encode(few * 4).tokens.tolist() == tokenizer.encode(few).tokens.tolist() * 4


def test_the_tokenizers_library_reads_a_checkpoints_file(tmp_path):
    model = sentilab.load(folder := trained("sakcnn").save(tmp_path / "mine"))
    theirs, text = (
        tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json")),
        "It ISN’T bad. Qzx",
    )
    assert theirs.encode(text).tokens == ["it", "is", "n't", "bad", ".", "\u2028", "[UNK]"]
    ids = [id for id in theirs.encode(text).ids if id < len(model.tokenizer)]
    assert ids == model.tokenizer.encode([text]).tokens.tolist()


@pytest.mark.parametrize("unit", ["words", "characters"])
def test_a_text_is_read_the_same_in_a_large_job(unit):
    few = [
        "It isn't bad. Really!",
        "",
        "我喜歡這家餐館 a lot",
        "👍🏽 Très bien<br />non",
        "fine " * 400,
    ]
    tokenizer, alone = WordTokenizer.gather(few, unit)
    large, expected = tokenizer.encode(few * 60), alone.select(np.tile(range(len(few)), 60))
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
    tokenizer, batch = WordTokenizer.gather([known], unit)
    assert tokenizer.encode([variant]).tokens.tolist() == batch.tokens.tolist()
    assert UNKNOWN not in batch.tokens


def test_the_unit_follows_the_script():
    assert choose_unit(["a fine film", "très bien", "очень плохо"]) == "words"
    assert choose_unit(["房间很干净 wifi"]) == choose_unit(["정말 좋아요"]) == "characters"
