"""The PDF functions as tasks for a helper process. Importing this module does not load the PDF library."""

from w3mirpy.base import limits
from w3mirpy.links.model import Scan

_BYTES_IN_THAT_TIME = 50 << 20


def seconds_for(size: int) -> float:
    """How long the parser may take over a PDF of this size."""
    return limits.PDF_SECONDS * (1 + size / _BYTES_IN_THAT_TIME)


def scan_pdf(body: bytes | str, url: str) -> Scan:
    """`body` is the PDF, or the path of its file."""
    from w3mirpy.links import pdf

    return pdf.scan_pdf(body, url)


def relink_pdf(data: bytes, changes: dict[str, str]) -> bytes:
    """`changes` has the new reference for each link, as it is written."""
    from w3mirpy.links import pdf

    return pdf.relink_pdf(data, changes)
