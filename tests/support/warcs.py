"""Reads WARC files back: by hand for the exact bytes, and with warcio as the judge."""

import zlib
from types import SimpleNamespace

from warcio.checker import Checker


def records_of(path):
    found, data = [], path.read_bytes()
    while data:
        member = zlib.decompressobj(31)
        head, _, rest = member.decompress(data).partition(b"\r\n\r\n")
        version, *lines = head.decode().split("\r\n")
        fields = dict(line.split(": ", 1) for line in lines)
        assert member.eof and version == "WARC/1.1" and rest[int(fields["Content-Length"]) :] == b"\r\n\r\n"
        found.append(SimpleNamespace(kind=fields["WARC-Type"], fields=fields, block=rest[:-4]))
        data = member.unused_data
    return found


def checked_warcs(folder):
    """The records of each file, oldest file first."""
    files = sorted(folder.glob("*.warc.gz"))
    assert Checker(SimpleNamespace(inputs=list(map(str, files)), verbose=False)).process_all() == 0
    return [records_of(file) for file in files]


def of_kind(kind, records):
    return [record for record in records if record.kind == kind]
