"""Appends an incremental update to a PDF.

pypdf's own writer leaves the update's index out of that index, and drops the title and author from the trailer.
"""

import re
import struct
from collections.abc import Collection
from io import BytesIO

from pypdf import PdfReader
from pypdf.generic import IndirectObject, PdfObject


def _serialised(item: PdfObject | None) -> bytes:
    assert item is not None
    output = BytesIO()
    item.write_to_stream(output)
    return output.getvalue()


def with_update(data: bytes, reader: PdfReader, changed: Collection[IndirectObject]) -> bytes:
    """Returns `data` followed by new versions of `changed`, which are objects of `reader` that were altered in memory.

    Raises ValueError if the file is damaged.
    """
    # Offsets count from the header, wherever that is.
    origin = max(data.find(b"%PDF-", 0, 1024), 0)
    pointer = re.compile(rb"startxref\s+(\d{1,12})").match(data, data.rfind(b"startxref"))
    if not pointer:
        raise ValueError("its index is damaged")
    previous = re.compile(rb"\s*+(?:(xref)|\d+\s+\d+\s+obj)").match(data, origin + int(pointer[1]))
    if not previous:
        raise ValueError("its index is damaged")
    update = bytearray(b"\n")
    rows = []
    for each in sorted(changed, key=lambda each: each.idnum):
        rows.append((each.idnum, len(data) + len(update) - origin, each.generation))
        update += b"%d %d obj\n%s\nendobj\n" % (each.idnum, each.generation, _serialised(each.get_object()))
    start = len(data) + len(update) - origin
    trailer = dict(reader.trailer.items())
    numbers = [*reader.xref_objStm, *(number for table in reader.xref.values() for number in table)]
    size = max(int(trailer.get("/Size", 0)), max(numbers) + 1)
    kept = b"".join(
        b"%s %s " % (key.encode(), _serialised(trailer[key])) for key in ("/Root", "/Info", "/ID") if key in trailer
    )
    kept += b"/Prev " + pointer[1]
    # The new index takes the form of the one before, which every reader of this file understands.
    if previous[1]:
        update += b"xref\n0 1\n0000000000 65535 f \n" + b"".join(b"%d 1\n%010d %05d n \n" % row for row in rows)
        update += b"trailer\n<< /Size %d %s >>\n" % (size, kept)
    else:
        rows.append((size, start, 0))
        table = b"".join(struct.pack(">BIH", 1, offset, generation) for _, offset, generation in rows)
        index = b" ".join(b"%d 1" % number for number, _, _ in rows)
        update += b"%d 0 obj\n<< /Type /XRef /W [1 4 2] /Index [%s] /Size %d " % (size, index, size + 1)
        update += b"%s /Length %d >>\nstream\n%s\nendstream\nendobj\n" % (kept, len(table), table)
    return data + update + b"startxref\n%d\n%%%%EOF\n" % start
