"""Undoes the compressions of mzML's binary arrays. Damage raises ValueError."""

import struct
import sys
import zlib

import numpy as np

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ZLIB, ZSTD = "zlib", "zstd"
SHUFFLED, DICTIONARY = "shuffled", "dictionary"  # how bytes may be arranged before zstd
_DICTIONARY_HEAD = struct.Struct("<QQ")  # where the indices start, and the number of values


def unpack(packed: bytes, method: str, most_bytes: int) -> bytes:
    unpacker = zlib.decompressobj() if method == ZLIB else zstd.ZstdDecompressor()
    try:
        raw = unpacker.decompress(packed, most_bytes)
    except (zlib.error, zstd.ZstdError) as error:
        raise ValueError from error
    if not unpacker.eof:  # only the end holds the checksum
        raise ValueError
    return raw


def rearranged(raw: bytes, arrangement: str, width: int) -> bytes:
    """The bytes of numbers of this width, one number after the other."""
    if arrangement == SHUFFLED:
        return _unshuffled(raw, width)
    if len(raw) < _DICTIONARY_HEAD.size:
        raise ValueError
    start, n_values = _DICTIONARY_HEAD.unpack_from(raw)
    if not n_values:
        return b""
    values = np.frombuffer(_unshuffled(raw[_DICTIONARY_HEAD.size : start], width), f"V{width}")
    index_width = next(size for size in (1, 2, 4, 8) if n_values <= 256**size)
    indices = np.frombuffer(_unshuffled(raw[start:], index_width), f"<u{index_width}")
    if len(values) != n_values or indices.max(initial=0) >= n_values:
        raise ValueError
    return values[indices].tobytes()


def _unshuffled(raw: bytes, width: int) -> bytes:
    """Shuffled, the first bytes of all numbers come first, then the second ones, and so on."""
    return np.frombuffer(raw, np.uint8).reshape(width, len(raw) // width).T.tobytes()
