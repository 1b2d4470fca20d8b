"""Steps that turn text as people type it into the spelling that a vocabulary holds."""

import html
from collections.abc import Iterable, Sequence

from tokenizers import Regex, normalizers

from sentilab.text import chinese
from sentilab.text.tokenizer import UNSPACED, encodable

Step = normalizers.Normalizer

ELLIPSIS = "⋯"  # stands for …, which NFKC would make three full stops
LETTER = rf"[\p{{L}}\p{{N}}&&[^{UNSPACED}]]"  # or digit

# HTML's names and numbers, after "&" or a doubly escaped "&amp;", for what they stand for.
_ENTITIES = {
    "'": "apos|[lr]squo|#0?39|#x27|#821[67]|#x201[89]",
    '"': "quot|[lr]dquo|#0?34|#x22|#822[01]|#x201[cdCD]",
    "<": "lt|#60",
    ">": "gt|#62",
    " ": "nbsp|#160|#xa0|#xA0|#x200B|#1[03]",
    "-": "[mn]dash|#821[12]",
    **{html.unescape(f"&{name};"): name for name in ("hellip", "eacute", "egrave", "agrave")},
    "&": "amp|#38",
}
# Each face becomes the emoji that every model knows best for its meaning.
_FACES = {
    "😊": r"[:;=]-?(?:\)+|D+|\])|\^_\^|☺",
    "😞": r"[:=]'?-?(?:\(+|\[)|:-?/(?!/)|</3|-_-|💔|☹",
    "😍": r"<(?<!\d<)3+|[❤♥]",
}
# A stretched word keeps one of the repeated letter, or two if it is one of these.
_DOUBLED = (
    "good goodness cool too poor soon food look looks book smooth noob boo woo ooh oops "
    "sweet feel feeling need see free sleep week geez jeez cheers speed creepy "
    "all well still will hell tell chill fall full dull kill ill silly really finally totally "
    "off miss less mess boss bless ass pissed stress stressed sorry horrible terrible "
    "happy crappy pretty better little funny annoying yummy"
)


def replace(pattern: str, replacement: str) -> Step:
    return normalizers.Replace(Regex(pattern), replacement)


def unescaping() -> list[Step]:
    return [replace(f"&(?:amp;)?(?:{names});", typed) for typed, names in _ENTITIES.items()]


def faces() -> list[Step]:
    return [replace(f"(?:{typed})(?!{LETTER}(?<![❤♥💔☺☹].))", x) for x, typed in _FACES.items()]


def folding(is_chinese: bool) -> list[Step]:
    """Case, width, skin tone, Arabic vowel marks and Chinese script make no difference."""
    return [
        replace("[’‘´`ʼ′]", "'"),
        replace("…", ELLIPSIS),
        replace("[™\ufe0e\ufe0f\U0001f3fb-\U0001f3ff\u064b-\u065f\u0670\u0640]", ""),
        normalizers.NFKC(),
        normalizers.Lowercase(),
        replace("ß", "ss"),
        replace("ς", "σ"),
        *([normalizers.Precompiled(chinese.simplifying_map())] if is_chinese else []),
    ]


def mending() -> list[Step]:
    """In lower case: sooooo is so, goooood is good, and isnt is isn't."""
    two = []
    for word in _DOUBLED.split():
        at = next(at for at in range(len(word)) if word[at] == word[at + 1])
        tail = "".join(f"{letter}+" for letter in word[at + 2 :])
        two.append(rf"(?<=\b{word[:at]}){word[at]}+(?={word[at] * 2}{tail}(?!{LETTER}))")
    # The last letters are the ones kept, so that a token still spans the whole word. III stays.
    one = rf"(?!(?<!{LETTER})\1+(?!{LETTER}))\1+(?=\1)"
    stretched = rf"(?=([a-zà-öø-ÿа-яء-ي])\1\1)(?:{'|'.join(two)}|{one})"
    verbs = "is|are|was|were|do|does|did|has|have|had|could|would|should|must|ca|wo|ai"
    return [
        replace(stretched, ""),
        replace(rf"n(?=t(?!{LETTER}))(?<=\b(?:{verbs})n)\K", "'"),
    ]


def normalize(words: Iterable[str]) -> list[str]:
    """Each word as a vocabulary spells it."""
    joined = encodable("".join(f"{word}\n" for word in words))
    steps = normalizers.Sequence(folding(chinese.occurs_in(joined)))
    return steps.normalize_str(joined).split("\n")[:-1]


def respell(words: Sequence[str]) -> list[str]:
    """Words that were stored after plain NFKC, which spells … as three full stops."""
    swap = {"...": ELLIPSIS, ELLIPSIS: "..."}
    return [swap.get(word) or (word if encodable(word) == word else ascii(word)) for word in words]
