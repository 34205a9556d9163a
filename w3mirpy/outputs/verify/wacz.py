"""Verifies a WACZ, which says in its package what it should hold."""

from collections.abc import Iterator

from w3mirpy.outputs.export.wacz_package import DIGEST, PACKAGE, hashes_in, seal_in
from w3mirpy.outputs.remarks import Remark, RemarkKind
from w3mirpy.outputs.seals.signing import check_seal
from w3mirpy.outputs.verify.check import FileChecker, Totals
from w3mirpy.outputs.verify.sources import FileSource


def verify_wacz(source: FileSource, totals: Totals) -> Iterator[Remark]:
    """Checks the seal, every listed member, and that there are no others."""
    try:
        package = b"".join(source.blocks(PACKAGE))
        hashes = hashes_in(package)
        if source.has(DIGEST) and (seal_files := seal_in(b"".join(source.blocks(DIGEST)), package)):
            yield Remark(RemarkKind.NOTE, f"{PACKAGE} is {check_seal(package, seal_files)}")
    except (OSError, ValueError) as error:
        yield Remark(RemarkKind.DAMAGED, f"{PACKAGE}: {error}")
        return
    yield from FileChecker(source, hashes, totals).remarks()
    for path in sorted(set(source.paths()) - {PACKAGE, DIGEST, *hashes}):
        yield Remark(RemarkKind.DAMAGED, f"{path}: {PACKAGE} does not list it")
