"""Mirrors built manuals with `Fixup: offline`, stops the server, and uses each from disk in Chromium.

    PYTHONPATH=tests python tests/bench/generators.py FOLDER [NAME ...]

FOLDER has a subfolder for each name in MANUALS, built to be served at /NAME/. A manual has a page or class called
"filters" and one called "kettle", and the word "zanzibar" on some page other than "filters".
"""

import mimetypes
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from playwright.sync_api import Error
from support.browser import tab
from support.commands import Mirror
from support.site import Answer, Site, redirect

WORD = "zanzibar"


class Manual(NamedTuple):
    """CSS selectors."""

    box: str
    result: str
    opener: str = ""
    theme: str = ""
    submits: bool = False
    start: str = ""


SPHINX = Manual("input[name=q]", "ul.search li:has(p.context) > a", submits=True)
MATERIAL = Manual("input.md-search__input", "a.md-search-result__link")
VITEPRESS = Manual("#localsearch-input", "a.result", "#local-search button", ".VPSwitchAppearance")
MANUALS = {
    "furo": SPHINX._replace(theme="button.theme-toggle"),
    "dirhtml": SPHINX,
    "rtd": SPHINX,
    "pydata": SPHINX._replace(opener="button.search-button__button", theme="button.theme-switch-button"),
    "mkdocs": MATERIAL,
    "mkinstant": MATERIAL,
    "mkplain": Manual("#mkdocs-search-query", "#mkdocs-search-results a", "[data-bs-target='#mkdocs_search_modal']"),
    "mkrtd": Manual("input[name=q]", "#mkdocs-search-results a", submits=True),
    "javadoc": Manual("#search-input", "li.result-item"),
    "vitepress": VITEPRESS,
    "vpclean": VITEPRESS,
    "docusaurus": Manual("input.navbar__search-input", "[class*=suggestion_]", theme="[class*=toggleButton_]"),
    "vuepress": Manual(".search-box input", ".suggestion a", theme=".vp-toggle-color-mode-button"),
    "starlight": Manual(".pagefind-ui__search-input", "a.pagefind-ui__result-link", "button[data-open-modal]"),
    "docsify": Manual("input[type=search]", ".matching-post a"),
    "mdbook": Manual("#mdbook-searchbar", "#mdbook-searchresults a", "#mdbook-search-toggle"),
    "doxygen": Manual("#MSearchField", "a.SRSymbol"),
    "rustdoc": Manual("input.search-input", ".search-results a", "#search-button a", start="acme/"),
    "typedoc": Manual("#tsd-search-input", "#tsd-search-results a", "#tsd-search-trigger"),
    "pdoc": Manual("input[type=search]", ".search-result a"),
}


def copy(folder, name, manual, root):
    def answer(asked):
        path = urlsplit(asked.path).path
        stem = f"{folder}{unquote(path)}"
        for file in map(Path, (stem, f"{stem}index.html", f"{stem}.html")):
            if file.is_file():
                return Answer(file.read_bytes(), type=mimetypes.guess_type(file)[0] or "application/octet-stream")
        return redirect(f"{path}/") if Path(stem, "index.html").is_file() else Answer(status=404)

    site = Site()
    site.otherwise = answer
    # Requisites would lead to the internet for some manuals, and only one that starts below its top needs them.
    Mirror(root).of(
        site, "Fixup: run, offline", "Options: requisites" * bool(manual.start), path=f"/{name}/{manual.start}"
    ).w3mir("-q")
    site.close()


def use(page, manual, root):
    def click(selector):
        page.locator(selector).locator("visible=true").first.click()
        page.wait_for_timeout(1000)

    def settled_text():
        page.wait_for_timeout(1000)
        assert page.url.startswith("file:"), "it left the disk"
        assert not page.evaluate("document.documentElement.dataset.w3mir"), "the app was set aside"
        return page.inner_text("body")

    pages = [path for path in root.rglob("*.html") if "filters" in str(path.relative_to(root)).lower()]
    page.goto(min(pages, key=lambda path: len(str(path)), default=root / "index.html").as_uri())
    settled_text()
    title = page.title()
    if manual.theme:
        look = "JSON.stringify([document.documentElement, document.body].map(e => [e.className, e.dataset]))"
        before = page.evaluate(look)
        click(manual.theme)
        assert page.evaluate(look) != before or page.locator(".dropdown-menu.show").count(), "no theme switch"
    if (link := page.locator("a[href*=kettle i]").locator("visible=true")).count():
        link.first.click()
        assert "kettle" in settled_text().lower() and "kettle" in page.url.lower(), "the link does not open its page"
        page.go_back()
        settled_text()
        assert page.title() == title, "back does not return"
    start = page.url
    if manual.opener:
        click(manual.opener)
    click(manual.box)
    page.keyboard.type(WORD + "\n" * manual.submits, delay=40)
    page.wait_for_timeout(1000)
    click(manual.result)
    assert WORD in settled_text() and page.url != start, "the result does not open its page"
    page.reload()
    assert WORD in settled_text(), "the page does not survive a reload"


def main(folder, *names):
    failures = 0
    for name in names or [name for name in MANUALS if Path(folder, name).is_dir()]:
        with tempfile.TemporaryDirectory() as root, tab(width=1400, height=800) as browser:
            browser.page.set_default_timeout(15_000)
            copy(folder, name, MANUALS[name], root)
            try:
                use(browser.page, MANUALS[name], Path(root))
                print(name, "works")
            except (AssertionError, Error) as error:
                failures += 1
                print(name, "FAILS:", " ".join(str(error).split())[:200])
    sys.exit(bool(failures))


if __name__ == "__main__":
    main(*sys.argv[1:])
