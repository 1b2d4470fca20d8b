"""How our own models split a text, as a pipeline for the `tokenizers` library.

This is the only statement of the rules, and every checkpoint holds it as `tokenizer.json`.
No rule may look across a space or a Chinese character: the scanner cuts there.
"""

from collections.abc import Sequence
from functools import cache
from itertools import groupby
from typing import Literal

import regex
import tokenizers
from tokenizers import Regex, models, normalizers, pre_tokenizers

from sentilab.text import chinese, spelling
from sentilab.text.spelling import LETTER, replace
from sentilab.text.tokenizer import UNSPACED
from sentilab.text.vectors.tables import bundled_words

Unit = Literal["words", "pieces", "characters", "basic_english"]

# Tokens that follow the words in a vocabulary. They lay out a text, and reach no network.
MARKERS = LINE_END, SENTENCE_END, ADDRESS, PADDING = "\n", "\u2028", "\ufffc", "\uffff"
STOPS = ".!?…。！？؟।"
CONTINUES = "##"  # before a piece that does not start a word

_TAGS = "\U000e0020-\U000e007f"  # which spell some flags
_MARK = rf"[\p{{M}}\u200c{_TAGS}]"  # belongs to the character before
_SPACE = rf"[\s\p{{Cc}}\p{{Cf}}&&[^\u200c{_TAGS}]]"
_IN_WORD = f"[{LETTER}{_MARK}]"
_PUNCTUATION = rf"[^\p{{L}}\p{{N}}{STOPS}{ADDRESS}{_SPACE}]"

_NEGATION = f"n't(?!{_IN_WORD})"  # "isn't" is "is" and "n't"
_WORD = f"{_NEGATION}|{LETTER}{_IN_WORD}*(?:(?={_NEGATION})|(?!{_IN_WORD}|(?<=n)'t(?!{_IN_WORD})))"
_FLAG = "[\U0001f1e6-\U0001f1ff]{2}"
_CHARACTER = rf"{_FLAG}|(?!#[a-z])[^{_SPACE}](?:{_MARK}|\u200d\p{{Extended_Pictographic}})*"
_HASHTAG_WORDS = 6000

# Links, e-mail addresses and handles name someone, and are never evidence.
_LINK = rf"(?:[hH][tT][tT][pP][sS]?://|[wW]{{3}}\.(?<![a-z]....))[{_IN_WORD}!-~]*[{_IN_WORD}/=]"
_E_MAIL = rf"(?<![{_IN_WORD}_.+-])[{_IN_WORD}_.+-]++@[{_IN_WORD}-]+(?:\.[{_IN_WORD}-]+)+"
_HANDLE = rf"[@＠](?<!{_IN_WORD}.)[{_IN_WORD}_]+(?:\.[a-z]+)?"


def define(words: Sequence[str], unit: Unit, is_chinese: bool) -> tokenizers.Tokenizer:
    """The pipeline that gives `words[i]` the id i + 1, and any other word 0."""
    tokens = ["[UNK]", *words, *MARKERS]
    ids = dict(zip(tokens, range(len(tokens)), strict=True))
    model = models.WordPiece if unit == "pieces" else models.WordLevel
    pipeline = tokenizers.Tokenizer(model(ids, unk_token="[UNK]"))
    pipeline.normalizer = normalizers.Sequence(
        [
            *spelling.unescaping(),
            replace(r"<[bB][rR](?:/?>|(?![^ \p{Han}]))|/(?<![^ ]/)>|[\r\u2028\u2029]", LINE_END),
            replace(_LINK, ADDRESS),
            replace(_E_MAIL, ADDRESS),
            replace(_HANDLE, ADDRESS),
            *spelling.faces(),
            # A sentence ends after a stop and its closing marks, but not inside 3.5 or e.g.
            replace(
                rf"\.{_PUNCTUATION}*+\K(?![{STOPS}{LETTER}])"
                rf"|[{STOPS[1:]}]{_PUNCTUATION}*+\K(?![{STOPS}])",
                SENTENCE_END,
            ),
            replace(r"[a-z]\K(?=[A-Z])(?<=#[a-zA-Z0-9]{1,60})", "#"),  # #Worst#Day#Ever
            *spelling.folding(is_chinese),
            *spelling.mending(),
        ]
    )
    kinds = [f"[{LINE_END}{SENTENCE_END}]", _CHARACTER]
    if unit != "characters":
        kinds[:0] = [_hashtag_word(), _WORD]
    if unit == "words" and is_chinese:  # jieba then cuts each run into words
        kinds.insert(0, chinese.HAN_PATTERN)
    pipeline.pre_tokenizer = pre_tokenizers.Split(Regex("|".join(kinds)), "removed", invert=True)
    return pipeline


@cache
def _hashtag_word() -> str:
    """The next word of a hashtag such as #neveragain, if common words make up all the rest."""
    ranked = enumerate(bundled_words("english")[:_HASHTAG_WORDS])
    # Only the commonest short words, or almost any string would split.
    words = [w for rank, w in ranked if regex.fullmatch("[a-z]+", w) and rank < 40 * len(w) ** 4]
    word = f"(?<word>{_any_of(sorted(words))})"
    return rf"(?:(?<=#)|\G(?<=[a-z]))(?!{_NEGATION}){word}(?=\g<word>{{0,5}}(?!{_IN_WORD}))"


def _any_of(words: list[str]) -> str:
    """A pattern for these sorted words, as a tree of their letters that tries the longest first."""
    branches = [
        first + _any_of([word[1:] for word in group])
        for first, group in groupby(filter(None, words), lambda word: word[0])
    ]
    if len(branches) <= 1 and (words[0] or not branches):
        return "".join(branches)
    return f"(?:{'|'.join(branches)}){'' if words[0] else '?'}"


_SYLLABLE = regex.compile(rf"(?=[\p{{L}}\p{{N}}])[{UNSPACED}\p{{Hangul}}]")


def choose_unit(texts: Sequence[str]) -> Unit:
    """Characters where one carries a syllable or more, as in Chinese and Korean; else words."""
    sample = "".join(text[:200] for text in texts[:: max(1, len(texts) // 500)])
    letters = sum(map(str.isalpha, sample))
    return "characters" if len(_SYLLABLE.findall(sample)) > letters / 3 else "words"
