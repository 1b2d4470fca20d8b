"""How our own models split a text, as a pipeline for the `tokenizers` library.

This is the only statement of the rules, and every checkpoint holds it as `tokenizer.json`.
No rule may look across a space, or back across a Chinese character: the scanner cuts there.
"""

from collections.abc import Iterable, Sequence
from typing import Literal

import regex
import tokenizers
from tokenizers import Regex, models, normalizers, pre_tokenizers

from sentilab.text import chinese
from sentilab.text.tokenizer import encodable

Unit = Literal["words", "characters", "basic_english"]

# Tokens that follow the words in a vocabulary. They lay out a text, and reach no network.
MARKERS = LINE_END, SENTENCE_END, PADDING = "\n", "\u2028", "\uffff"
ELLIPSIS = "⋯"  # stands for …, which NFKC would make three full stops
STOPS = ".!?…。！？؟।"

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_LETTER = rf"[\p{{L}}\p{{N}}&&[^{_UNSPACED}]]"  # or digit
_TAGS = "\U000e0020-\U000e007f"  # which spell some flags
_MARK = rf"[\p{{M}}\u200c{_TAGS}]"  # belongs to the character before
_SPACE = rf"[\s\p{{Cc}}\p{{Cf}}&&[^\u200c{_TAGS}]]"
_IN_WORD = f"[{_LETTER}{_MARK}]"
_PUNCTUATION = rf"[^\p{{L}}\p{{N}}{STOPS}{_SPACE}]"

_NEGATION = f"n't(?!{_IN_WORD})"  # "isn't" is "is" and "n't"
_WORD = f"{_NEGATION}|{_LETTER}(?:{_IN_WORD}*?(?={_NEGATION})|{_IN_WORD}*)"
_FLAG = "[\U0001f1e6-\U0001f1ff]{2}"
_CHARACTER = rf"{_FLAG}|[^{_SPACE}](?:{_MARK}|\u200d\p{{Extended_Pictographic}})*"

# Links, e-mail addresses and handles name someone, and are never evidence.
_ADDRESS = (
    rf"(?i:https?://|(?<![a-z])www\.)[{_IN_WORD}!-~]*[{_IN_WORD}/=]"
    rf"|(?<![{_IN_WORD}_.+-])[{_IN_WORD}_.+-]++@[{_IN_WORD}-]+(?:\.[{_IN_WORD}-]+)+"
    rf"|(?<!{_IN_WORD})[@＠][{_IN_WORD}_]+(?:[.-][{_IN_WORD}_]+)*"
)


def _replace(pattern: str, replacement: str) -> normalizers.Normalizer:
    return normalizers.Replace(Regex(pattern), replacement)


def _spelling(is_chinese: bool) -> list[normalizers.Normalizer]:
    """Steps that fold case, width, skin tone and Chinese script."""
    return [
        _replace("[’´`]", "'"),
        _replace("…", ELLIPSIS),
        _replace("[™\ufe0e\ufe0f\U0001f3fb-\U0001f3ff]", ""),
        normalizers.NFKC(),
        normalizers.Lowercase(),
        _replace("ß", "ss"),
        _replace("ς", "σ"),
        *([normalizers.Precompiled(chinese.simplifying_map())] if is_chinese else []),
    ]


def define(words: Sequence[str], unit: Unit, is_chinese: bool) -> tokenizers.Tokenizer:
    """The pipeline that gives `words[i]` the id i + 1, and any other word 0."""
    tokens = ["[UNK]", *words, *MARKERS]
    ids = dict(zip(tokens, range(len(tokens)), strict=True))
    pipeline = tokenizers.Tokenizer(models.WordLevel(ids, "[UNK]"))
    pipeline.normalizer = normalizers.Sequence(
        [
            _replace(r"<[bB][rR](?:/?>|(?![^ \p{Han}]))|/(?<![^ ]/)>|[\r\u2028\u2029]", LINE_END),
            _replace(_ADDRESS, " "),
            # A sentence ends after a stop and its closing marks, but not inside 3.5 or e.g.
            _replace(
                rf"\.{_PUNCTUATION}*+\K(?![{STOPS}{_LETTER}])"
                rf"|[{STOPS[1:]}]{_PUNCTUATION}*+\K(?![{STOPS}])",
                SENTENCE_END,
            ),
            *_spelling(is_chinese),
        ]
    )
    kinds = [f"[{LINE_END}{SENTENCE_END}]", _CHARACTER]
    if unit != "characters":  # jieba then cuts each run of Chinese characters into words
        kinds[:0] = [_WORD, chinese.HAN_PATTERN] if is_chinese else [_WORD]
    pipeline.pre_tokenizer = pre_tokenizers.Split(Regex("|".join(kinds)), "removed", invert=True)
    return pipeline


def normalize(words: Iterable[str]) -> list[str]:
    """Each word as a vocabulary spells it."""
    joined = encodable("".join(f"{word}\n" for word in words))
    steps = normalizers.Sequence(_spelling(chinese.occurs_in(joined)))
    return steps.normalize_str(joined).split("\n")[:-1]


def respell(words: Sequence[str]) -> list[str]:
    """Words that were stored after plain NFKC, which spells … as three full stops."""
    swap = {"...": ELLIPSIS, ELLIPSIS: "..."}
    return [swap.get(word) or (word if encodable(word) == word else ascii(word)) for word in words]


_SYLLABLE = regex.compile(rf"(?=[\p{{L}}\p{{N}}])[{_UNSPACED}\p{{Hangul}}]")


def choose_unit(texts: Sequence[str]) -> Unit:
    """Characters where one carries a syllable or more, as in Chinese and Korean; else words."""
    sample = "".join(text[:200] for text in texts[:: max(1, len(texts) // 500)])
    letters = sum(map(str.isalpha, sample))
    return "characters" if len(_SYLLABLE.findall(sample)) > letters / 3 else "words"
