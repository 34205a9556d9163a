"""Where a mirror's bytes are, by folder and by type."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum

from w3mirpy.base.text import human_size
from w3mirpy.links import media
from w3mirpy.store.model import Resource

TOP_FOLDER = "."


class FileKind(StrEnum):
    """The groups by which the charts are coloured, in their order. The words are keys in `report --json`."""

    PAGES = "pages"
    PICTURES = "pictures"
    STYLES_AND_SCRIPTS = "styles and scripts"
    PDFS = "PDFs"
    AUDIO_AND_VIDEO = "audio and video"
    OTHER = "other"


def kind_of(media_type: str) -> FileKind:
    if media_type in media.PAGES:
        return FileKind.PAGES
    if media_type.startswith("image/"):
        return FileKind.PICTURES
    if media_type in (media.CSS, media.SCRIPT) or media_type.startswith("font/"):
        return FileKind.STYLES_AND_SCRIPTS
    if media_type == media.PDF:
        return FileKind.PDFS
    if media_type.startswith(("audio/", "video/")):
        return FileKind.AUDIO_AND_VIDEO
    return FileKind.OTHER


@dataclass
class Share:
    """The files of one folder or media type. `kinds` divides their bytes further."""

    name: str = ""
    files: int = 0
    bytes: int = 0
    kinds: dict[FileKind, int] = field(default_factory=dict)

    def add(self, other: "Share") -> None:
        self.files += other.files
        self.bytes += other.bytes
        self.kinds = dict(Counter(self.kinds) + Counter(other.kinds))

    def __str__(self) -> str:
        return f"{self.files:>9,} {human_size(self.bytes):>10}  {self.name}"


@dataclass
class Sizes:
    """A mirror's size, and its shares from the largest down."""

    total: Share
    folders: list[Share]
    types: list[Share]


def _largest(shares: dict[str, Share], most: int) -> list[Share]:
    ranked = sorted(shares.items(), key=lambda entry: (-entry[1].bytes, entry[0]))
    for name, share in ranked:
        share.name = name
    largest = [share for _, share in ranked[:most]]
    if len(ranked) > most:
        rest = Share(f"({len(ranked) - most:,} others)")
        for _, share in ranked[most:]:
            rest.add(share)
        largest.append(rest)
    return largest


def sizes_of(resources: Iterable[Resource], most: int = 20) -> Sizes:
    """Adds up the copies, naming the `most` largest folders and types.

    Folders are taken as deep as it takes to tell the files apart, up to three levels.
    """
    groups: dict[tuple[tuple[str, ...], str], Share] = defaultdict(Share)
    for resource in resources:
        if not resource.copy.shares_file_with:
            *path, _ = resource.copy.name.split("/")
            group = groups[tuple(path[:3]), resource.response.type]
            group.files += 1
            group.bytes += resource.response.size
    depth = next((depth for depth in (1, 2) if len({path[:depth] for path, _ in groups}) > 1), 3)
    total = Share("in all")
    folders: dict[str, Share] = defaultdict(Share)
    types: dict[str, Share] = defaultdict(Share)
    for (parts, media_type), group in groups.items():
        group.kinds = {kind_of(media_type): group.bytes}
        folder = "/".join(parts[:depth]) + "/" if parts else TOP_FOLDER
        for share in (total, folders[folder], types[media_type]):
            share.add(group)
    return Sizes(total, _largest(folders, most), _largest(types, most))
