"""Quick compression for what we store. The library is imported late, since a run with nothing to do needs none."""

import threading
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from zstandard import ZstdCompressor

_this_thread = threading.local()


def compressor() -> "ZstdCompressor":
    """This thread's own. Making one costs as much as compressing a small page."""
    if not hasattr(_this_thread, "compressor"):
        from zstandard import ZstdCompressor

        _this_thread.compressor = ZstdCompressor(1)
    own: ZstdCompressor = _this_thread.compressor
    return own


def decompressed(data: bytes) -> bytes:
    from zstandard import decompress

    return decompress(data)
