"""Where a mirror's bytes are, by folder and by type."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from w3mirpy.links import media
from w3mirpy.store.record import Doc
from w3mirpy.text import human_size

KINDS = ("pages", "pictures", "styles and scripts", "PDFs", "audio and video", "other")
TOP_FOLDER = "."


def kind_of(media_type: str) -> str:
    tests = (
        media_type in media.PAGES,
        media_type.startswith("image/"),
        media_type in (media.CSS, media.SCRIPT) or media_type.startswith("font/"),
        media_type == media.PDF,
        media_type.startswith(("audio/", "video/")),
        True,
    )
    return KINDS[tests.index(True)]


@dataclass
class Share:
    name: str = ""
    files: int = 0
    bytes: int = 0
    kinds: dict[str, int] = field(default_factory=dict)

    def add(self, other: "Share") -> None:
        self.files += other.files
        self.bytes += other.bytes
        self.kinds = dict(Counter(self.kinds) + Counter(other.kinds))

    def __str__(self) -> str:
        return f"{self.files:>9,} {human_size(self.bytes):>10}  {self.name}"


@dataclass
class Sizes:
    total: Share
    folders: list[Share]
    types: list[Share]


def _largest(shares: dict[str, Share], most: int) -> list[Share]:
    ranked = sorted(shares.items(), key=lambda item: (-item[1].bytes, item[0]))
    for name, share in ranked:
        share.name = name
    rest = Share(f"({len(ranked) - most:,} others)")
    for _, share in ranked[most:]:
        rest.add(share)
    return [share for _, share in ranked[:most]] + [rest] * bool(rest.files)


def sizes_of(docs: Iterable[Doc], most: int = 20) -> Sizes:
    """Folders are taken as deep as it takes to tell the files apart, up to three levels."""
    cells: dict[tuple[tuple[str, ...], str], list[int]] = defaultdict(lambda: [0, 0])
    for doc in docs:
        if not doc.twin:
            cell = cells[tuple(doc.name.split("/")[:-1][:3]), doc.type]
            cell[0] += 1
            cell[1] += doc.size
    depth = next((depth for depth in (1, 2) if len({path[:depth] for path, _ in cells}) > 1), 3)
    total = Share("in all")
    folders: dict[str, Share] = defaultdict(Share)
    types: dict[str, Share] = defaultdict(Share)
    for (path, media_type), (files, size) in cells.items():
        for share in (total, folders["/".join(path[:depth]) + "/" if path else TOP_FOLDER], types[media_type]):
            share.add(Share("", files, size, {kind_of(media_type): size}))
    return Sizes(total, _largest(folders, most), _largest(types, most))
