"""FTP folders: reading their listings, showing one as a page, and noticing a symlink that leads back up."""

import html
import re
import threading
from collections import OrderedDict
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from urllib.parse import quote, unquote

from w3mirpy.net.ftp.session import Session

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_UNIX = re.compile(
    r"(?P<kind>[-dlbcps])[-rwxsStTlL]{9}.{0,120}?\s(?P<size>\d{1,19})\s+"
    r"(?P<date>(?:[^\s\d]{3,5}\s+\d\d?|\d{4}-\d\d-\d\d)\s+(?:\d{4}|\d\d?:\d\d)) (?P<name>.+)"
)
_WINDOWS = re.compile(
    r"(?P<date>\d\d-\d\d-\d{2,4}\s+\d\d:\d\d(?:[AP]M)?)\s+(?:<(?P<kind>\w+)>|(?P<size>\d{1,19}))\s+(.+)"
)
_REMEMBERED_FOLDERS = 50_000


class Item(NamedTuple):
    """One line of a folder's listing. `unique` is the server's id for the file, if it gives one."""

    name: str
    kind: str
    """`d` for a folder, `l` for a symlink, else `-`."""
    size: int | None = None
    date: datetime | None = None
    unique: str = ""


def parse_date(text: str) -> datetime | None:
    """Returns the time that a listing or MDTM gives, taken as UTC, or None if its form is unknown."""
    words = text.lower().split()
    if len(words) == 3 and words[0] in _MONTHS:
        month, day, year_or_time = _MONTHS.index(words[0]) + 1, int(words[1]), words[2]
        if ":" in year_or_time:
            # A time stands in place of the year for the last half year.
            tomorrow = datetime.now(UTC) + timedelta(days=1)
            is_still_to_come = (month, day) > (tomorrow.month, tomorrow.day)
            year = tomorrow.year - 1 if is_still_to_come else tomorrow.year
            text = f"{year}-{month}-{day} {year_or_time}"
        else:
            text = f"{year_or_time}-{month}-{day} 0:0"
    for form in ("%Y%m%d%H%M%S", "%Y-%m-%d %H:%M", "%m-%d-%y %I:%M%p", "%m-%d-%Y %I:%M%p", "%m-%d-%y %H:%M"):
        try:
            return datetime.strptime(text.partition(".")[0].strip(), form).replace(tzinfo=UTC)
        except ValueError:
            continue
    return None


def _from_facts(line: str) -> Item | None:
    text, _, name = line.partition(" ")
    pairs = (fact.partition("=") for fact in text.lower().split(";"))
    facts = {key: value for key, _, value in pairs}
    kind, size = facts.get("type", "file"), facts.get("size", "")
    if not (kind in ("file", "dir") or "link" in kind):
        return None
    known_size = int(size) if re.fullmatch("[0-9]{1,19}", size) else None
    kind = {"file": "-", "dir": "d"}.get(kind, "l")
    return Item(name, kind, known_size, parse_date(facts.get("modify", "")), facts.get("unique", ""))


def _from_text(line: str) -> Item | None:
    if found := _UNIX.fullmatch(line):
        name = found["name"].partition(" -> ")[0] if found["kind"] == "l" else found["name"]
        return Item(name, found["kind"], int(found["size"]), parse_date(found["date"]))
    if found := _WINDOWS.fullmatch(line):
        kind = {None: "-", "DIR": "d"}.get(found["kind"], "l")
        return Item(found[4], kind, int(found["size"] or 0), parse_date(found["date"]))
    return None


def list_folder(session: Session, path: str) -> list[Item] | None:
    """Returns what the folder holds, sorted by name, or None if it cannot be listed."""
    if session.ask("CWD", path) is None:
        return None
    if (lines := session.lines("MLSD")) is not None:
        items = [item for line in lines if (item := _from_facts(line))]
    elif (lines := session.lines("LIST", "-a") or session.lines("LIST")) is not None:
        items = [item for line in lines if (item := _from_text(line))]
        if not items and any(not line.lower().startswith("total") for line in lines):
            # An unknown format. Asking for each name will tell the files from the folders.
            if (names := session.lines("NLST")) is None:
                return None
            items = [Item(name, "-") for name in names]
    else:
        return None
    usable = (
        item for item in items if item.kind in "-dl" and item.name not in ("", ".", "..") and "/" not in item.name
    )
    return sorted(usable, key=lambda item: item.name)


def _shown(name: str) -> str:
    try:
        return html.escape(name.encode("latin-1").decode())
    except UnicodeDecodeError:
        return html.escape(name)


def as_page(path: str, items: list[Item]) -> bytes:
    """Returns an HTML page that links to each item."""
    rows = []
    for item in items:
        name = item.name + "/" if item.kind == "d" else item.name
        size = item.size if item.kind == "-" and item.size is not None else ""
        date = f"{item.date:%Y-%m-%d}" if item.date else ""
        link = f'<a href="{quote(name, encoding="latin-1")}">{_shown(name)}</a>'
        rows.append(f"<tr><td>{link}<td>{date}<td align=right>{size}\n")
    title = f"Index of {_shown(path)}"
    head = f'<!doctype html>\n<meta charset="utf-8">\n<title>{title}</title>\n<h1>{title}</h1>\n'
    return f"{head}<table cellpadding=3>\n{''.join(rows)}</table>\n".encode()


class Loops:
    """Servers seldom say where a symlink leads, but a loop shows: a folder lists just what one above it does."""

    def __init__(self) -> None:
        self._seen: OrderedDict[str, tuple[int, frozenset[str]]] = OrderedDict()
        self._lock = threading.Lock()

    def ancestor_repeated(self, url: str, items: list[Item]) -> str:
        """Notes the listing of the folder at `url`. Returns the URL of the folder above that it repeats, or ""."""
        content = hash(tuple(items))
        # Nested folders may look alike, so without file ids or a symlink between them it takes three repeats.
        certain = all(item.unique for item in items)
        repeats = 0
        above = url
        with self._lock:
            self._seen[url] = content, frozenset(item.name for item in items if item.kind == "l")
            if len(self._seen) > _REMEMBERED_FOLDERS:
                self._seen.popitem(last=False)
            while items and above.count("/") > 3:
                above, _, name = above[:-1].rpartition("/")
                above += "/"
                theirs, links = self._seen.get(above, (None, frozenset()))
                if unquote(name, "latin-1") in links:
                    certain = True
                if theirs == content:
                    repeats += 1
                    if certain or repeats == 3:
                        return above
        return ""
