"""The fast way to tokenize many texts. It knows no rule of the tokenizer's.

It cuts texts into chunks, has each distinct chunk tokenized once, and gathers the chunks' ids.
"""

import threading
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from sentilab.nn.batch import offsets_of
from sentilab.nn.lanes import kernel
from sentilab.nn.threads import parallel_map
from sentilab.text.rules import PADDING

_PIECE = 500_000  # characters scanned at a time, which bring under 400,000 new chunks
_BITS, _MOST_CHUNKS, _MOST_IDS = 20, 400_000, 4_000_000  # so the hash table can never fill up
_GROUP = 500  # chunks tokenized in one call
_TEXT_END = 0xFF  # a byte that UTF-8 never uses


class Scanner:
    """`read` gives a text's ids, among which `padding` is that of PADDING."""

    def __init__(self, read: Callable[[str], np.ndarray], padding: int, cuts_chinese: bool) -> None:
        self._read, self._padding, self._cuts_chinese = read, padding, cuts_chinese
        self._lock = threading.Lock()
        self._forget()

    def scan(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """The texts' ids end to end, and how many each text has."""
        ends = np.cumsum([len(text) + 1 for text in texts])
        cuts = np.unique([*np.searchsorted(ends, range(0, ends[-1], _PIECE)), len(texts)])
        ids, lengths = zip(*(self._scan_piece(texts[a:b]) for a, b in pairwise(cuts)), strict=True)
        return np.concatenate(ids), np.concatenate(lengths)

    def _forget(self) -> int:
        self._table = np.zeros((1 << _BITS, 2), np.uint64)  # a chunk's hash, and its number + 1
        self._ids = np.zeros(0, np.int32)  # of the known chunks, end to end
        self._starts = np.zeros(1, np.int64)
        return 0

    def _scan_piece(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        data = np.frombuffer(b"".join([text.encode() + b"\xff" for text in texts]), np.uint8)
        with self._lock:
            known = len(self._starts) - 1
            if known > _MOST_CHUNKS or len(self._ids) > _MOST_IDS:
                known = self._forget()
            try:
                chunks, new = _intern(data, self._table, known, self._cuts_chinese)
                self._learn(new.tobytes().decode().split(" ")[:-1])
            except BaseException:  # the table must not name chunks that have no ids
                self._forget()
                raise
            return _gather(chunks, self._ids, self._starts, len(texts))

    def _learn(self, chunks: list[str]) -> None:
        groups = [chunks[at : at + _GROUP] for at in range(0, len(chunks), _GROUP)]
        if parts := parallel_map(self._read, (f" {PADDING} ".join([*g, ""]) for g in groups)):
            ids = np.concatenate(parts)
            lengths = np.diff(np.flatnonzero(ids == self._padding), prepend=-1) - 1
            self._starts = np.append(self._starts, len(self._ids) + offsets_of(lengths)[1:])
            self._ids = np.append(self._ids, ids[ids != self._padding])


@kernel
def _intern(
    data: np.ndarray, table: np.ndarray, known: int, cuts_chinese: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each chunk's number, with -1 at each text's end; and the new chunks, each before a space."""
    chunks, new = np.empty(len(data) + 1, np.int32), np.empty(2 * len(data), np.uint8)
    seed = code = np.uint64(0xCBF29CE484222325)
    count = written = start = 0
    for at in range(len(data)):
        byte = data[at]
        is_gap = byte == ord(" ") or byte == _TEXT_END
        # The common Chinese characters, U+4E00 to U+9FFF, start with the bytes E4 B8 to E9 BF.
        is_chinese = 0xE4 <= byte <= 0xE9 and (byte > 0xE4 or data[at + 1] >= 0xB8)
        if is_gap or (is_chinese and cuts_chinese):
            if at > start:
                slot = code >> np.uint64(64 - _BITS)
                while table[slot, 1] and table[slot, 0] != code:
                    slot = (slot + np.uint64(1)) & np.uint64(len(table) - 1)
                if not table[slot, 1]:
                    known += 1
                    table[slot, 0], table[slot, 1] = code, known
                    for source in range(start, at):
                        new[written] = data[source]
                        written += 1
                    new[written] = ord(" ")
                    written += 1
                chunks[count] = table[slot, 1] - 1
                count += 1
            if byte == _TEXT_END:
                chunks[count] = -1
                count += 1
            start, code = at + is_gap, seed
        if not is_gap:
            code = (code ^ np.uint64(byte)) * np.uint64(0x9E3779B97F4A7C15)
    return chunks[:count], new[:written]


@kernel
def _gather(
    chunks: np.ndarray, ids: np.ndarray, starts: np.ndarray, texts: int
) -> tuple[np.ndarray, np.ndarray]:
    lengths, text = np.zeros(texts, np.int64), 0
    for chunk in chunks:
        if chunk < 0:
            text += 1
        else:
            lengths[text] += starts[chunk + 1] - starts[chunk]
    gathered, count = np.empty(lengths.sum(), np.int32), np.uintp(0)
    for chunk in chunks:
        if chunk >= 0:
            for at in range(np.uintp(starts[chunk]), np.uintp(starts[chunk + 1])):
                gathered[count] = ids[at]
                count += np.uintp(1)
    return gathered, lengths
