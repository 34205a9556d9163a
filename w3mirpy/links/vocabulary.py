"""Which attributes of HTML, SVG, MathML and feeds name a URL, and in what role."""

from w3mirpy.scope.roles import ACTION, HINT, PAGE, REQUISITE


def _words(*lines: bytes) -> frozenset[bytes]:
    return frozenset(b" ".join(lines).split())


_TABLE = (
    (b"href", b"a area link atom:link math mi mo mn ms mtext mrow mfrac msqrt", PAGE),
    (b"href", b"image use feimage script pattern lineargradient radialgradient filter", REQUISITE),
    (b"href", b"textpath mpath tref cursor font-face-uri itunes:image", REQUISITE),
    (b"src", b"img image script iframe frame embed source track audio video input", REQUISITE),
    (b"src", b"bgsound layer ilayer mglyph amp-img amp-video", REQUISITE),
    (b"lowsrc dynsrc", b"img", REQUISITE),
    (b"poster", b"video", REQUISITE),
    (b"data", b"object", REQUISITE),
    (b"altimg", b"math", REQUISITE),
    (b"background", b"body table thead tbody tfoot tr td th col colgroup layer ilayer", REQUISITE),
    (b"longdesc", b"img frame iframe", PAGE),
    (b"cite", b"blockquote q ins del", PAGE),
    (b"action", b"form", PAGE),
    (b"formaction", b"button input", ACTION),
    (b"manifest", b"html", HINT),
    (b"url", b"enclosure media:content", PAGE | REQUISITE),
    (b"url", b"media:thumbnail", REQUISITE),
    (b"src", b"content", PAGE),
)
URL_ATTRIBUTES = {(tag, name): role for names, tags, role in _TABLE for name in names.split() for tag in tags.split()}
LAZY = _words(
    b"data-src data-original data-lazy data-lazy-src data-lazyload data-lazy-load data-original-src data-echo",
    b"data-bg data-background data-background-image data-bg-src data-bg-image data-bg-hidpi data-poster data-thumb",
    b"data-hi-res-src data-src-retina data-actualsrc data-cfsrc data-flickity-lazyload data-splide-lazy",
)
SRCSETS = _words(b"srcset imagesrcset data-srcset data-lazy-srcset data-original-set data-bgset")
PAINTS = _words(b"fill stroke filter mask clip-path marker marker-start marker-mid marker-end cursor")
NAMES = {name for _, name in URL_ATTRIBUTES} | LAZY | SRCSETS | _words(b"style srcdoc ping crossorigin flashvars")
"""Every attribute that the HTML scanner must stop for, besides `on*` and `data-*`."""

MEDIA = _words(b"img source video audio iframe embed script")
DISPLAY_RELATIONS = _words(
    b"stylesheet icon apple-touch-icon apple-touch-icon-precomposed apple-touch-startup-image mask-icon",
    b"manifest preload modulepreload enclosure",
)
EDIT_RELATIONS = _words(b"edit edit-form edit-media create-form")
FRAMES = _words(b"iframe frame object embed")
NOT_DOCUMENTS = _words(b"preconnect dns-prefetch pingback profile edituri hub")

LEAVES_SVG = _words(
    b"b big blockquote body br center code dd div dl dt em embed h1 h2 h3 h4 h5 h6 head hr i img li listing menu",
    b"meta nobr ol p pre ruby s small span strong strike sub sup table tt u ul var",
)
ENCLOSES_SVG = LEAVES_SVG | _words(b"a article aside button figure footer form header label main nav section td th tr")
"""Elements whose end tag is taken to close an `<svg>` that was left open."""
HOLDS_HTML = _words(b"foreignobject desc title mi mo mn ms mtext")

FEEDS = _words(b"rss feed rdf:rdf")
XML_ROOTS = FEEDS | _words(b"html svg math")
FEED_TEXTS = {b"link": PAGE, b"comments": PAGE, b"url": REQUISITE, b"icon": REQUISITE, b"logo": REQUISITE}
PREFIXES = {
    b"http://www.w3.org/1999/xhtml": b"",
    b"http://www.w3.org/2000/svg": b"",
    b"http://www.w3.org/1998/Math/MathML": b"",
    b"http://www.w3.org/2005/Atom": b"",
    b"http://www.w3.org/1999/02/22-rdf-syntax-ns#": b"rdf:",
    b"http://search.yahoo.com/mrss/": b"media:",
    b"http://www.itunes.com/dtds/podcast-1.0.dtd": b"itunes:",
}
"""The prefix that the tables above give each XML namespace, whatever a document calls it."""
