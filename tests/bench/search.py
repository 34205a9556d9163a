"""How well a disc's search ranks:  PYTHONPATH=tests python tests/bench/search.py DISC...

Each DISC is a disc folder made of a mirror of Debian's python3.11-doc or postgresql-doc-15. The manuals' own lists
say which page each name belongs to. man/disc.md has the results.
"""

import re
import sys
from pathlib import Path

from support.browser import tab
from support.discs import search

UNTIL_FIRST_HIT = """(query) => new Promise((resolve) => {
    const [started, input] = [performance.now(), document.getElementById("query")];
    const observer = new MutationObserver(() => resolve(performance.now() - started));
    observer.observe(document.getElementById("results"), { childList: true });
    input.value = query;
    input.dispatchEvent(new Event("input"));
})"""


def known_pages(manual):
    """For each kind of name, the page that each name should bring first."""

    def found(pattern, name):
        return re.findall(pattern, (manual / name).read_text(encoding="utf-8"))

    if (manual / "py-modindex.html").exists():
        modules = found(r'href="([^"#]+)#module-([\w.]+)"', "py-modindex.html")
        return {"modules": {name: page for page, name in modules}}
    commands = found(r'class="refentrytitle"><a href="([^"]+)">([^<]+)<', "sql-commands.html")
    pages = sorted(path.name for path in manual.glob("runtime-config*"))
    setting = r'<dt id="GUC[^>]*><span class="term"><code class="varname">(\w+)'
    return {
        "SQL commands": {name: page for page, name in commands},
        "settings": {name: page for page in pages for name in found(setting, page)},
    }


def size_of(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


for disc in (Path(word).absolute() for word in sys.argv[1:]):
    manual = next(path for path in disc.iterdir() if path.is_dir() and path.name != "_disc")
    print(f"{disc}: the index is {size_of(disc / '_disc/search') / size_of(manual):.1%} of the mirror")
    with tab() as reader:
        page = reader.open(disc / "index.html")
        milliseconds = page.evaluate(UNTIL_FIRST_HIT, "argparse" if "python" in manual.name else "VACUUM")
        print(f"  from typing to the first result, with no shard loaded yet: {milliseconds:.0f} ms")
        for kind, pages in known_pages(manual).items():
            firsts = {name: search(page, name)[0] for name in pages}
            right = sum(firsts[name]["name"].endswith(pages[name]) for name in pages)
            marked = sum(bool(hit["marked"]) for hit in firsts.values())
            print(f"  {kind}: of {len(pages)}, {right} bring their page first, {marked} show in the first snippet")
