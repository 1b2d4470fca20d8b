"""`tokenize`, compiled, for many texts at once. A test holds the two equal."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import regex

from sentilab.nn.batch import Batch, offsets_of
from sentilab.nn.lanes import kernel
from sentilab.text import tokenizer

_KINDS = (
    "LETTER",
    "UNSPACED",
    "MARK",
    "SPACE",
    "LINE_END",
    "APOSTROPHE",
    "STOP",
    "FLAG_HALF",
    "EMOJI",
)
LETTER, UNSPACED, MARK, SPACE, LINE_END, APOSTROPHE, STOP, FLAG_HALF, EMOJI = (
    1 << bit for bit in range(len(_KINDS))
)
_LOWER = 0x20  # setting this bit lower-cases an ASCII letter
_JOINER = 0x200D


def scan(texts: Sequence[str], by_word: bool) -> tuple[list[str], Batch]:
    """The distinct tokens as typed, and the texts as indices into them."""
    # The line ends after each text stop every look-ahead, so the kernel needs no bounds checks.
    joined = "\n".join([*texts, "\n\n"]).encode("utf-32-le", "surrogatepass")
    text_starts = offsets_of([len(text) + 1 for text in texts])
    codes = np.frombuffer(joined, np.uint32)
    tokens, opens, offsets, spellings = _scan(codes, text_starts, _kinds(), by_word)
    distinct = spellings.tobytes().decode("utf-32-le", "surrogatepass").split("\n")[:-1]
    return distinct, Batch(tokens, opens, offsets)


@cache
def _kinds() -> np.ndarray:
    """Each code point's classes, as bits."""
    every = np.arange(0x110000, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
    kinds = np.zeros(len(every), np.uint16)
    for bit, name in enumerate(_KINDS):
        for run in regex.finditer(f"(?V1){getattr(tokenizer, name)}+", every):
            kinds[run.start() : run.end()] |= 1 << bit
    return kinds


@kernel
def _scan(
    codes: np.ndarray, text_starts: np.ndarray, kinds: np.ndarray, by_word: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    starts, ends = np.empty(len(codes), np.uint32), np.empty(len(codes), np.uint32)
    opens = np.empty(len(codes), np.bool_)
    offsets = np.zeros(len(text_starts), np.int64)
    count = 0
    for text in range(len(text_starts) - 1):
        at, stop, broken, previous_end = text_starts[text], 0, True, 0
        while at < text_starts[text + 1]:
            code = codes[np.uintp(at)]
            kind = kinds[code]
            if kind & SPACE:
                broken |= bool(kind & LINE_END)
                at += 1
                continue
            if code == ord("<") and _break_length(codes, at):
                broken = True
                at += _break_length(codes, at)
                continue

            end = at + 1
            if by_word and kind & LETTER:
                while kinds[codes[np.uintp(end)]] & (LETTER | MARK):
                    end += 1
                if kinds[codes[np.uintp(end)]] & APOSTROPHE and _is_negation(codes, kinds, end - 1):
                    end = end + 2 if end == at + 1 else end - 1
            elif kind & FLAG_HALF and kinds[codes[end]] & FLAG_HALF:
                end += 1
            else:
                while True:
                    if kinds[codes[end]] & MARK:
                        end += 1
                    elif codes[end] == _JOINER and kinds[codes[end + 1]] & EMOJI:
                        end += 2
                    else:
                        break

            is_word, ended = kind & (LETTER | UNSPACED), False
            if stop and not kind & STOP:
                joined = stop == ord(".") and kind & LETTER
                ended = bool(at > previous_end or (is_word and not joined))
            index = np.uintp(count)
            starts[index], ends[index], opens[index] = at, end, broken or ended
            if kind & STOP:
                stop = code
            elif is_word or ended or broken:
                stop = 0
            at, previous_end, broken, count = end, end, False, count + 1
        offsets[text + 1] = count
    tokens, spellings = _intern(codes, starts[:count], ends[:count])
    return tokens, opens[:count].copy(), offsets, spellings


@kernel
def _break_length(codes: np.ndarray, at: int) -> int:
    """The length of the <br> tag that starts here, or 0."""
    if codes[at + 1] | _LOWER != ord("b") or codes[at + 2] | _LOWER != ord("r"):
        return 0
    end = at + 3
    end += codes[end] == ord(" ")
    end += codes[end] == ord("/")
    return end + 1 - at if codes[end] == ord(">") else 0


@kernel
def _is_negation(codes: np.ndarray, kinds: np.ndarray, at: int) -> bool:
    spelt = codes[at] | _LOWER == ord("n") and codes[at + 2] | _LOWER == ord("t")
    return spelt and not kinds[codes[at + 3]] & (LETTER | MARK)


@kernel
def _intern(
    codes: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct tokens by their 64-bit hashes, and list them one to a line."""
    bits = int(np.log2(len(starts) + 1)) + 2
    slots = np.full(1 << bits, -1, np.int32)  # open addressing, never more than half full
    hashes = np.empty(len(starts), np.uint64)
    tokens = np.empty(len(starts), np.int32)
    spellings = np.empty(len(codes) + len(starts), np.uint32)
    distinct = written = 0
    for token in range(len(starts)):
        code = np.uint64(0xCBF29CE484222325)
        for at in range(np.uintp(starts[token]), np.uintp(ends[token])):
            code = (code ^ np.uint64(codes[at])) * np.uint64(0x9E3779B97F4A7C15)
        slot = code >> np.uint64(64 - bits)
        while slots[slot] >= 0 and hashes[np.uintp(slots[slot])] != code:
            slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
        if slots[slot] < 0:
            slots[slot], hashes[distinct] = distinct, code
            distinct += 1
            for at in range(np.uintp(starts[token]), np.uintp(ends[token])):
                spellings[written] = codes[at]
                written += 1
            spellings[written] = ord("\n")
            written += 1
        tokens[token] = slots[slot]
    return tokens, spellings[:written]
