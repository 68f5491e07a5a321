"""Zstandard, alone or as the difference from an earlier version."""

import sys

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# The decoder refuses a larger window.
_MAX_WINDOW_BITS = 27
_MIN_WINDOW_BITS = 10
MIN_BASE_BYTES = 8


def compress(content: bytes, base: bytes | None = None) -> bytes:
    options: dict[int, int] = {zstd.CompressionParameter.checksum_flag: 1}
    if base is None:
        return zstd.compress(content, options=options)
    # Without these two, most of a base of some megabytes is out of the compressor's sight.
    bits = min(max((len(base) + len(content)).bit_length(), _MIN_WINDOW_BITS), _MAX_WINDOW_BITS)
    options[zstd.CompressionParameter.window_log] = bits
    options[zstd.CompressionParameter.enable_long_distance_matching] = 1
    return zstd.compress(content, options=options, zstd_dict=zstd.ZstdDict(base, is_raw=True).as_prefix)


def decompress(body: bytes, base: bytes | None = None) -> bytes:
    return zstd.decompress(body, zstd_dict=None if base is None else zstd.ZstdDict(base, is_raw=True).as_prefix)
