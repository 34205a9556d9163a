"""How the index is written: as scripts, the only kind of file that a page opened from disk may load.

`assets/shards.js` reads them. A shard is deflated JSON in base 64.
"""

import base64
import json
import operator
import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import TypeVar

from w3mirpy.outputs.disc.files import OWN_FOLDER

FOLDER = f"{OWN_FOLDER}/search"
_SIZE = 96 << 10

T = TypeVar("T")


def path_of(name: str) -> str:
    """Returns where the shard with this name is on a disc."""
    return f"{FOLDER}/{name}.js"


def script(content: object) -> bytes:
    """Returns the shard that hands `content` to the page."""
    packed = zlib.compress(json.dumps(content, ensure_ascii=False, separators=(",", ":")).encode(errors="replace"), 4)
    return b'discShards.receive("%s");\n' % base64.b64encode(packed)


def batches(sized: Iterable[tuple[T, int]]) -> Iterator[list[T]]:
    """Groups items, each given with its size, into about as much as a shard should hold."""
    batch: list[T] = []
    total = 0
    for each, size in sized:
        batch.append(each)
        total += size
        if total >= _SIZE:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


@lru_cache(4096)
def _number(number: int) -> str:
    higher, digit = divmod(number, 45)
    return chr(80 + digit) + _number(higher) if higher else chr(35 + digit)


def digits(numbers: Iterable[int]) -> str:
    """Base 45, lowest digit first. The characters from `#` on end a number, and those from `P` on do not."""
    return "".join(map(_number, numbers))


def gaps(ascending: list[int]) -> str:
    """Returns the digits of each number's distance from the one before."""
    return digits(map(operator.sub, ascending, [0, *ascending]))
