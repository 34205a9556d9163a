"""The span scanners, held to html5lib and tinycss2 on generated documents."""

import re
import subprocess
import sys

import html5lib
import tinycss2
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from w3mirpy.links import media
from w3mirpy.links.escapes import escaped
from w3mirpy.links.scan import scan_text
from w3mirpy.scope import urls

HERE = "http://h/dir/page"
NEW = "http://new/(it's)?a=1&copy=2"
SEEDED = settings(max_examples=400, derandomize=True, database=None, deadline=None)


def soup(*choices, most=6):
    parts = [st.sampled_from(each) if isinstance(each, list) else each for each in choices]
    return st.lists(st.one_of(parts), max_size=most).map("".join)


def resolved(reference):
    try:
        return urls.join(HERE, reference).partition("#")[0]
    except ValueError:
        return None


def scanned(text, media_type):
    """The URLs found, and the document with NEW in place of each."""
    data = text.encode()
    links = [link for link in scan_text(data, HERE, media_type, "utf-8").links if link.spans]
    places = sorted(((start, link) for link in links for start in link.spans[::2]), reverse=True)
    for start, link in places:
        data = data[:start] + escaped(NEW + link.fragment, link.syntax).encode() + data[start + link.size :]
    return {link.url for link in links}, data.decode()


URL_TEXT = soup(
    ["a", "b.png", "/", "../", "?q=", "#f", "é", "%41", "//o/", " ", "\n", "\r\n", "\0", "=", ">", "<", "'", "\\"],
    ["&", "&amp;", "&amp", "&copy", "&copy;", "&notit;", "&#65;", "&#x2f", "&#35;", "&#128;", "&#0;", "&#xD800;"],
    most=4,
)
URL_PLACES = {
    ("a", "href"),
    ("area", "href"),
    ("link", "href"),
    ("img", "src"),
    ("iframe", "src"),
    ("script", "src"),
    ("video", "src"),
    ("video", "poster"),
    ("q", "cite"),
}
SPELLINGS = ['%s="%s"', "%s='%s'", "%s=%s", '%s = "%s"', '%s\n=\t"%s" ', '/%s="%s"']
NAMES = ["href", "href", "HREF", "src", "Src", "poster", "cite", "class", "title", "alt", "hreflang", "x"]
ATTRIBUTE = st.builds(lambda form, *parts: form % parts, st.sampled_from(SPELLINGS), st.sampled_from(NAMES), URL_TEXT)
ATTRIBUTES = soup(ATTRIBUTE.map(" ".__add__), ATTRIBUTE.map(" ".__add__), [" ", " b", " =", ' "', "/"], most=3)


def tags(names):
    return st.builds("<{}{}>".format, st.sampled_from(names.split()), ATTRIBUTES)


LINKING = st.builds(
    lambda place, before, form, url, after: f"<{place[0]}{before} {form % (place[1], url)}{after}>",
    st.sampled_from(sorted(URL_PLACES)),
    ATTRIBUTES,
    st.sampled_from(SPELLINGS),
    URL_TEXT,
    ATTRIBUTES,
)
RAW = "script style title textarea xmp iframe noembed noframes"
HTML = soup(
    LINKING,
    LINKING,
    st.builds('<a class="c" href="{}">'.format, URL_TEXT),
    tags("a A img IMG p span div li noscript scripts " + RAW),
    [f"</{name}{end}" for name in [*RAW.split(), "a", "p", "SCRIPT"] for end in (">", " x='>'>", "")],
    [
        "<!--",
        "-->",
        "--!>",
        "<!-->",
        "<!--->",
        "<!",
        "<?",
        "</",
        "</>",
        "<",
        "<3",
        ">",
        "<![CDATA[",
        "]]>",
        "-",
        "text",
    ],
    ["<script><!--", "<script>", "</script>", "<!DOCTYPE html>", '"', "'", "<plaintext>"],
    most=10,
)
INSIDE_SVG = soup(
    st.builds('<a xlink:href="{}"/>'.format, URL_TEXT),
    st.builds("<{0}>{1}</{0}>".format, st.sampled_from(["g", "title", "desc", "foreignObject", "svg"]), LINKING),
    ["<g>", "</g>", "<path/>", "</path>", "<script/>", "<style/>", "<title/>", "<textarea>", "<p>", "<font size=1>"],
    ['<![CDATA[ > <a href="no"> ]]>', '<!-- <a href="no"> -->', '<xmp><a href="maybe"></a></xmp>'],
)


def tree_of(text):
    """Each node in order, with its links apart from everything else."""
    links, rest = [], []
    for node in html5lib.parse("<body>" + text, namespaceHTMLElements=False).iter():
        tag = node.tag.rpartition("}")[2] if isinstance(node.tag, str) else "comment"
        rest.append((tag, node.text, node.tail, len(node), list(node.attrib)))
        for name, value in node.attrib.items():
            name = "href" if name.endswith("xlink}href") else name
            is_link = (tag, name) in URL_PLACES or (tag, name) == ("script", "href")
            needs_address = tag != "a" and not value.strip(" \t\n\r").partition("#")[0]
            if is_link and resolved(value) and not needs_address and value.strip():
                links.append(resolved(value))
            elif not is_link:
                rest.append(value)
    return links, rest


def check_markup(text):
    links, rest = tree_of(text)
    found, spliced = scanned(text, media.HTML)
    # An empty reference means the page itself, and is rewritten only where that is safe.
    assert found - {HERE} == set(links) - {HERE}
    new_links, new_rest = tree_of(spliced)
    assert new_rest == rest
    assert set(new_links) - {HERE} <= {resolved(NEW)}


@SEEDED
@given(HTML)
def test_html_links_are_those_of_the_tree_and_splicing_changes_nothing_else(text):
    check_markup(text)


@settings(SEEDED, max_examples=150)
@given(INSIDE_SVG, HTML)
def test_svg_inside_html_is_read_as_the_tree_has_it(inside, after):
    # The scanner keeps no tree, so it cannot follow HTML that is left open inside the drawing.
    assume(not re.search(r"<(title|desc|foreignObject)><(?!img|link|area)", inside))
    check_markup(f"<svg>{inside}</svg>{after}")


CSS_TEXT = soup(
    ["a", "b.png", "/", "?q", "#f", "é", " ", "\n", "(", ")", "'", '"', "/*", "*/", ";", "{"],
    ["\\)", "\\\\", '\\"', "\\41 ", "\\e9", "\\2f\r\n", "\\\n", "\\0 ", "\\ "],
    most=4,
)
CSS_FORMS = [
    *("url(%s)", "URL( %s )", 'url("%s")', "url( '%s' )", "u\\72l(%s)", "myurl(%s)", "#url(%s)", "url (%s)"),
    *(';@import "%s";', ";@IMPORT/**/'%s';", ";@import url(%s);", '"%s"', "/*%s*/", "/* url(%s) */", '"url(%s)"'),
    *('image-set("%s" 1x)', '-webkit-image-set(url(x) type("%s"))', 'local("%s")'),
]
CSS = soup(
    st.builds(str.__mod__, st.sampled_from(CSS_FORMS), CSS_TEXT),
    ["p{", "}", "background:", ";", " ", "\n", ",", "<!--", "-->"],
)


def tokens_of(tokens, takes_strings=False):
    """Each token as (True, URL) or (False, anything else)."""
    importing = False
    for token in tokens:
        is_link = token.type == "url" or (token.type == "string" and (takes_strings or importing))
        if is_link:
            yield True, token.value
        elif token.type == "function":
            yield False, token.lower_name
            yield from tokens_of(token.arguments, token.lower_name in ("url", "image-set", "-webkit-image-set"))
        elif token.type.endswith("block"):
            yield False, token.type
            yield from tokens_of(token.content)
        else:
            yield False, (token.type, getattr(token, "value", None))
        if token.type not in ("whitespace", "comment"):
            importing = token.type == "at-keyword" and token.lower_value == "import"


def css_of(text):
    tokens = list(tokens_of(tinycss2.parse_component_value_list(text)))
    links = {resolved(value) for is_link, value in tokens if is_link and value.strip().partition("#")[0]}
    return links - {None}, [is_link or value for is_link, value in tokens]


@SEEDED
@given(CSS)
def test_css_links_are_those_of_tinycss2_and_splicing_changes_nothing_else(text):
    # tinycss2 departs from the standard on a backslash before a line break outside a string, and on `\\)`.
    assume(not re.search(r"""(?i)l\((?! ?["'])(?:[^)]|\\\))*\\\n|\\\\\)""", text))
    links, rest = css_of(text)
    found, spliced = scanned(text, media.CSS)
    assert found == links
    new_links, new_rest = css_of(spliced)
    assert new_rest == rest
    assert new_links == ({resolved(NEW)} if links else set())


def test_the_scanners_work_on_the_engine_that_early_pythons_get():
    code = """if True:
        from w3mirpy.links import engine
        engine._RE_IS_SOUND = False
        from w3mirpy.links.scan import scan_text
        page = b"<!-- - <a href=no> --><p><a href='a'><svg><image href=b /></svg><style>/* * */@import 'c'</style>"
        print(*(link.written for link in scan_text(page, "http://h/", "text/html").links))"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "a b c\n"
