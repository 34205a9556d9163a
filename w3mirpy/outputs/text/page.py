"""Takes a page apart into its title, its main text and its menus."""

import re
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from w3mirpy.links import charset, media

LONGEST_TITLE = 200
_TOP = 200_000

_UNSHOWN = "script, style, template, title, iframe, noembed, noframes, a.headerlink"
_INLINE = (
    "span|a|code|em|strong|b|i|abbr|acronym|bdi|bdo|big|cite|data|del|dfn|font|ins|kbd|mark|nobr|q|ruby|s|samp|small"
    "|strike|sub|sup|time|tt|u|var|wbr"
)
# Ignoring case is slow, so it is done only behind a capital.
_BLOCK_TAG = re.compile(rf"(?a)<(?!/?(?:{_INLINE}|(?=[A-Z])(?i:{_INLINE}))[\s/>])(?=/?[a-zA-Z])")
_BREAK = "\f"
"""Is put before each tag of a block. To the parser it is white space, which may stand anywhere."""
_CODE_TOKENS = (
    re.compile(r'<span class="(?:\w{1,3}|sig-[\w -]+)">([^<]*)</span>'),
    re.compile(r'<code class="[^"<]*">([^<]*)</code>'),
)
"""Names and tokens of code. In a manual these are most of all elements, so they are unwrapped before parsing."""
_MAIN = "main, [role=main]"
_MENUS = (
    "nav, search, select, noscript, [role]:is([role=navigation], [role=search], [role=menu], [role=menubar]),"
    " .mw-editsection, .mw-jump-link, .screen-reader-text, .skip-link"
)
_AROUND_CONTENT = "header, footer, aside, [role=banner], [role=contentinfo], [role=complementary]"
"""These are menus, unless they belong to a part of the content, as an article's header does."""
_CONTENT = ("main", "article", "section")
_MENU_NAMES = """
    breadcrumb breadcrumbs catlinks footer jump-to-nav mainmenu menu menubar mw-navigation nav navbar navbox navfooter
    navheader navigation printfooter sidebar sitesub sphinxsidebar topnav
""".split()
_NAMED_MENUS = ":is(div, ul, td):is({})".format(", ".join(f"[class~={name} i], [id={name} i]" for name in _MENU_NAMES))
_SKIP_LINK = re.compile(r"(?i)\s*(skip|jump) to\b")
_SELF_CLOSED = re.compile(r"<(script|style|title|textarea|iframe)\b[^<>]*/>")


class PageText(NamedTuple):
    """What one page says. A line is a block of its text, with white space collapsed."""

    title: str
    lines: list[str]
    """Its main text."""
    menus: list[str]
    """The lines around that."""
    headings: list[str]
    """Those of the main text, and the terms that it defines."""
    links: set[tuple[str, str]]
    """The reference and the text of each link to another file."""


def collapsed(text: str) -> str:
    """Returns the text on one line, with single spaces."""
    return " ".join(text.split())


def _lines(node: LexborNode) -> list[str]:
    blocks = map(str.split, node.text().split(_BREAK))
    return list(map(" ".join, filter(None, blocks)))


def _length(node: LexborNode) -> int:
    return sum(map(len, _lines(node)))


def _title(tree: LexborHTMLParser) -> str:
    places = ((tree.head, "title"), (tree.body, "title:not(svg title)"), (tree.body, "h1, h2, h3, h4, h5, h6"))
    candidates = (part.css_first(selector) for part, selector in places if part)
    titles = (collapsed(node.text()) for node in candidates if node)
    return next(filter(None, titles), "")[:LONGEST_TITLE]


def _parsed(markup: str, media_type: str) -> LexborHTMLParser:
    if media_type == media.XHTML:
        # Read as HTML, such an element would never end.
        markup = _SELF_CLOSED.sub("", markup)
    for token in _CODE_TOKENS:
        markup = "".join(token.split(markup))
    return LexborHTMLParser(f"{_BREAK}<".join(_BLOCK_TAG.split(markup)))


def title_in(data: bytes, media_type: str, header_label: str) -> str:
    """Returns a page's title, or else its first heading. It reads only the top, and so needs no helper process."""
    return _title(_parsed(charset.text_of(data, media_type, header_label)[:_TOP], media_type))


def _is_in_content(node: LexborNode) -> bool:
    parent = node.parent
    while parent and parent.is_element_node:
        if parent.tag in _CONTENT or parent.attributes.get("role") == "main":
            return True
        parent = parent.parent
    return False


def _menus_in(main: LexborNode) -> list[LexborNode]:
    menus = main.css(_MENUS)
    menus += (node for node in main.css(_AROUND_CONTENT) if not _is_in_content(node))
    menus += (node for node in main.css('a[href^="#"]')[:5] if _SKIP_LINK.match(node.text()))
    if named := main.css(_NAMED_MENUS):
        # A name is only a hint: a restaurant's "menu" is its content, and a "sidebar" layout wraps all of it.
        half = _length(main) / 2
        menus += (node for node in named if _length(node) < half or _is_mostly_links(node))
    return [node for node in menus if node.mem_id != main.mem_id]


def _is_mostly_links(node: LexborNode) -> bool:
    return sum(map(_length, node.css("a[href]"))) > _length(node) / 2


def _taken_out(node: LexborNode) -> list[str]:
    """Removes the node from its tree, and returns its lines."""
    lines = _lines(node)
    # The nodes in it stay usable, since another menu may be among them.
    node.decompose(recursive=False)
    return lines


def _headings(main: LexborNode) -> list[str]:
    headings = []
    for node in main.css("h1, h2, h3, h4, h5, h6, dt"):
        # Most have no link, and a selector takes longer to compile than to match.
        links = node.css("a[href]") if "href" in (node.html or "") else []
        # One that ends in a link to another page is a line in an index or a table of contents.
        if not links or (links[-1].attrs.get("href") or "#").startswith("#"):
            headings.append(collapsed(node.text()))
    return headings


def page_text(markup: str, media_type: str) -> PageText:
    """Returns what the page says. One that has nothing but menus has those as its main text."""
    tree = _parsed(markup, media_type)
    title, body = _title(tree), tree.body
    if not body:
        return PageText(title, [], [], [], set())
    for node in body.css(_UNSHOWN):
        node.decompose(recursive=False)
    links = {(link.attrs.get("href") or "", link.text()) for link in body.css('a[href]:not([href^="#"])')}
    mains = body.css(_MAIN) or [body]
    main = max(mains, key=_length) if len(mains) > 1 else mains[0]
    menus = [line for menu in _menus_in(main) for line in _taken_out(menu)]
    headings, lines = _headings(main), _lines(main)
    if main is not body:
        main.decompose(recursive=False)
        menus += _lines(body)
    if not lines:
        lines, menus = menus, []
    return PageText(title, lines, menus, headings, links)
