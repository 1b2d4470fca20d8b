"""Splits a text into tokens and sentences, keeping each token's place in the text as typed."""

import unicodedata
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import regex

from sentilab.text import chinese, torchtext

Unit = Literal["words", "characters", "basic_english"]

# Classes of characters, which the compiled scanner reads too.
UNSPACED = r"[[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]&&[\p{L}\p{N}]]"
LETTER = rf"[[\p{{L}}\p{{N}}]--{UNSPACED}]"
MARK = r"[\p{M}\p{Emoji_Modifier}\u200c\U000e0020-\U000e007f]"  # belongs to the character before
SPACE = r"[[\s\p{Cc}\p{Cf}]--[\u200c\U000e0020-\U000e007f]]"
LINE_END = r"[\n\r\u2028\u2029]"
APOSTROPHE = r"['’´`]"
STOP = r"[.!?…。！？؟।]"
FLAG_HALF = r"[\U0001f1e6-\U0001f1ff]"
EMOJI = r"[\p{Extended_Pictographic}]"

_IN_WORD = f"[{LETTER}{MARK}]"
_BREAK = rf"(?P<break><[bB][rR] ?/?>|{LINE_END})"
_NEGATION = rf"[nN]{APOSTROPHE}[tT](?!{_IN_WORD})"  # "isn't" is "is" and "n't"
_WORD = rf"{_NEGATION}|{LETTER}(?:(?!{_NEGATION}){_IN_WORD})*"
_CHARACTER = rf"{FLAG_HALF}{{2}}|[^{SPACE}](?:{MARK}|\u200d{EMOJI})*"
_PATTERNS = {
    "words": regex.compile(rf"(?V1){_BREAK}|{_WORD}|{_CHARACTER}"),
    "characters": regex.compile(rf"(?V1){_BREAK}|{_CHARACTER}"),
}
_is_stop, _is_letter, _is_unspaced = (
    regex.compile(f"(?V1){kind}").match for kind in (STOP, LETTER, UNSPACED)
)
_APOSTROPHES = regex.compile(APOSTROPHE)
_DECORATION = regex.compile(r"[\ufe0e\ufe0f\p{Emoji_Modifier}]")
_SYLLABLE = regex.compile(rf"(?V1)[{UNSPACED}\p{{Hangul}}]")


class Span(NamedTuple):
    """One token: `text[start:end]`."""

    start: int
    end: int
    opens_sentence: bool


def tokenize(text: str, unit: Unit) -> list[Span]:
    spans = []
    stop = ""  # the mark that may have ended a sentence, until a word or a space settles it
    broken = True
    previous_end = 0
    for start, end, is_break in _matches(text, unit):
        if is_break:
            broken = True
            continue
        first = text[start]
        is_stop, is_letter = _is_stop(first), _is_letter(first)
        is_word = is_letter or _is_unspaced(first)
        joined = stop == "." and is_letter  # 3.5 and example.com end no sentence
        ended = bool(stop and not is_stop and (start > previous_end or (is_word and not joined)))
        spans.append(Span(start, end, broken or ended))
        if is_stop:
            stop = first
        elif is_word or ended or broken:
            stop = ""
        broken, previous_end = False, end
    return spans


def _matches(text: str, unit: Unit) -> Iterator[tuple[int, int, bool]]:
    if unit == "basic_english":
        yield from ((start, end, False) for start, end in torchtext.basic_english_spans(text))
        return
    word_ends = chinese.word_ends(text) if unit == "words" else {}
    done = 0
    for match in _PATTERNS[unit].finditer(text):
        if match.start() >= done:
            done = word_ends.get(match.start(), match.end())
            yield match.start(), done, match.lastgroup == "break"


def normalize(tokens: Sequence[str]) -> list[str]:
    """Each token as a vocabulary knows it: case, width, skin tone and Chinese script folded."""
    if not tokens:
        return []
    joined = _DECORATION.sub("", _APOSTROPHES.sub("'", "\n".join(tokens)))
    return chinese.simplify(unicodedata.normalize("NFKC", joined).casefold()).split("\n")


def choose_unit(texts: Sequence[str]) -> Unit:
    """Characters where one carries a syllable or more, as in Chinese and Korean; else words."""
    sample = "".join(text[:200] for text in texts[:: max(1, len(texts) // 500)])
    letters = sum(map(str.isalpha, sample))
    return "characters" if len(_SYLLABLE.findall(sample)) > letters / 3 else "words"
