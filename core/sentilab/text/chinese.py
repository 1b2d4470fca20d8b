"""Chinese words, and Traditional characters read as Simplified ones."""

import re
from collections.abc import Sequence
from functools import cache

_BLOCKS = range(0x3400, 0x4DC0), range(0x4E00, 0xA000), range(0x20000, 0x2FA20)
HAN_PATTERN = "[{}]+".format("".join(f"{chr(block[0])}-{chr(block[-1])}" for block in _BLOCKS))
_HAN = re.compile(HAN_PATTERN)


def occurs_in(text: str) -> bool:
    return not text.isascii() and bool(_HAN.search(text))


def is_common_in(texts: Sequence[str]) -> bool:
    """A stray character is not worth the slower rules that Chinese needs."""
    return sum(map(occurs_in, texts)) > len(texts) / 100


def segment(token: str) -> list[str]:
    """The words in a run of Chinese characters. Any other token stays whole."""
    if not _HAN.fullmatch(token):
        return [token]
    import rjieba  # loads its dictionary, which other languages need not wait for

    return rjieba.cut(token)


@cache
def simplifying_map() -> bytes:
    """Traditional to Simplified, one character for one, compiled as `tokenizers` reads it."""
    import sentencepiece
    from opencc import OpenCC

    characters = [chr(code) for block in _BLOCKS for code in block]
    simplified = OpenCC("tw2s").convert(OpenCC("hk2s").convert("\n".join(characters))).split("\n")
    pairs = [(old, new) for old, new in zip(characters, simplified, strict=True) if old != new]
    sentencepiece.set_min_log_level(2)
    spec = sentencepiece.SentencePieceNormalizer(norm_map=pairs).serialized_normalizer_spec()
    # The map is field 2 of this protobuf message: its tag, a length in 7-bit groups, the bytes.
    field = re.search(rb"\x12([\x80-\xff]*[\x00-\x7f])", spec)
    assert field
    length = sum((byte & 0x7F) << 7 * group for group, byte in enumerate(field[1]))
    return spec[field.end() :][:length]
