"""A column as integer codes. Looking up a million names can take longer than mining them."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from grouptech.core.kernels import kernel

Ints = NDArray[np.int32]
Places = NDArray[np.uint32]
Words = NDArray[np.uint64]
_INLINE_BYTES = 12
_GOLDEN, _OTHER_ODD = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)


def coded(column: pl.Series) -> tuple[Ints, pl.Series]:
    """A code for each cell of a column without nulls, and its distinct values in order of appearance."""
    cells = column.rechunk().to_arrow(compat_level=pl.CompatLevel.newest())
    words = None
    if column.dtype == pl.Int64:
        words = cells.to_numpy()[:, None].view(np.uint64)
    elif column.dtype == pl.String and len(column):
        # Arrow keeps a short text in the 16 bytes of its cell, after its length and padded with zeros.
        words = np.frombuffer(cells.buffers()[1], np.uint64, 2 * len(cells), 16 * cells.offset).reshape(-1, 2)
    expected = 4096
    while words is not None:
        codes, table = np.empty(len(column), np.int32), np.zeros(1 << (2 * expected).bit_length(), np.uint32)
        keys, firsts = np.empty((expected + 1, 2), np.uint64), np.empty(expected, np.uint32)
        count, rows = _code(words, codes, table, keys, firsts)
        if rows == len(column):
            return codes, column.gather(pl.Series(firsts[:count]))
        if count < expected:
            break
        # Start again, with room for new names to go on coming at this rate.
        expected = min(count * len(column) // rows + count, len(column))
    encoded = cells.dictionary_encode()
    return encoded.indices.to_numpy().copy(), pl.Series(encoded.dictionary)


@kernel
def recode(codes: Ints, new: Ints) -> None:
    for row in range(len(codes)):
        codes[row] = new[np.uint32(codes[row])]


@kernel
def _code(words: Words, codes: Ints, table: Places, keys: Words, firsts: Places) -> tuple[int, int]:
    """Open addressing on one or two words a row. Returns how many codes it gave, and to how many rows.

    It stops at a long text, or when `firsts` is full.
    """
    last, mask = np.uint64(words.shape[1] - 1), np.uint64(len(table) - 1)
    count = code = np.uint32(0)
    for row in range(len(codes)):
        low, high = words[row, 0], words[row, last]
        # A transaction's rows are nearly always together.
        if row == 0 or low != words[np.uint64(row - 1), 0] or high != words[np.uint64(row - 1), last]:
            mixed = (low ^ (high * _OTHER_ODD)) * _GOLDEN
            slot = (((mixed ^ (mixed >> np.uint64(32))) * _GOLDEN) >> np.uint64(32)) & mask
            code = table[slot]
            while code and (keys[code, 0] != low or keys[code, 1] != high):
                slot = (slot + np.uint64(1)) & mask
                code = table[slot]
            if not code:
                if count == len(firsts) or (last and np.uint32(low) > _INLINE_BYTES):
                    return int(count), row
                firsts[count] = row
                count = code = table[slot] = np.uint32(count + 1)
                keys[code, 0], keys[code, 1] = low, high
        codes[row] = code - 1
    return int(count), len(codes)
