"""Opens the mirrors that a disc or an export is made of."""

import contextlib
from collections.abc import Iterator, Sequence

from w3mirpy.jobs.place import MirrorPlace
from w3mirpy.outputs.reader import ConfiguredMirror, open_mirror


@contextlib.contextmanager
def opened(places: Sequence[MirrorPlace]) -> Iterator[list[ConfiguredMirror]]:
    """Opens each mirror once, however often it is named. Raises MirrorError if a place has none."""
    by_root = {place.root().resolve(): place for place in places}
    with contextlib.ExitStack() as stack:
        readers = [stack.enter_context(open_mirror(root)) for root in by_root]
        yield [ConfiguredMirror(reader, by_root[reader.root].settings(reader.store)) for reader in readers]
