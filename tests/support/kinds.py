"""Small sites of the kinds that break when copied. Each is its own folder, and `@/` in its text is that folder.

The page "" is compared with its copy, and so is each one behind an `<a class=go>`.
"""

import base64
import gzip
import hashlib

from support.site import Answer, picture, redirect

HTML, CSS, SVG_TYPE = "text/html", "text/css", "image/svg+xml"
XHTML = "http://www.w3.org/1999/xhtml"
START = "<!doctype html><meta charset=utf-8><style>div,svg{width:20px;height:20px;display:inline-block}</style>"


def pictures(*names):
    return {name: Answer(picture(*hashlib.sha1(name.encode()).digest()[:3]), type="image/png") for name in names}


def images(*names):
    return "".join(f'<img src="@/{name}">' for name in names)


def go(*names):
    return "".join(f'<a class=go href="{name}">.</a>' for name in names)


def pages(*names):
    return {name: Answer(f"page {index}", type=HTML) for index, name in enumerate(names)}


def sheets(*names):
    return "".join(f'<link rel=stylesheet href="{name}">' for name in names)


def svg(content):
    namespaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:l="http://www.w3.org/1999/xlink"'
    return f'<svg {namespaces} width="20" height="20">{content}</svg>'


def uses(*references):
    return "".join(f'<svg><use href="{each}"/></svg>' for each in references)


def encoded(text, codec, kind, label=None):
    return Answer(text.encode(codec), type=kind + (f"; charset={label or codec}" if label != "" else ""))


def integrity(text):
    return f'crossorigin integrity="sha512-{base64.b64encode(hashlib.sha512(text.encode()).digest()).decode()}"'


DISC = svg('<circle r="15" fill="teal"/>')
AWKWARD = [
    *("Fig.png", "fig.png", "FIG/a", "fig/A", "fig", "caf%C3%A9", "cafe%CC%81", "%FF", "%25FF", "%F0%9F%98%80"),
    *("NUL", "com1.x/y", "dot./x", "gap%20", "a:b", "a%7Cb", "a%2Fb", "a/b", "a//b", "a%5Cb", "it's(1),", "%23%3F"),
    *(".hidden", "%2E%2E%2Fup", "v.png?v=1", "v.png?v=2", "v.png", "g.php?a/b", "g.php?a_b", "dir/", "x.html", "x.svg"),
    *("n" * 300 + "1", "n" * 300 + "2", "folder/" * 3 + "%E6%97%A5" * 70, "/".join(f"level{n}" for n in range(40))),
]
NAMES = {
    "awkward": {"": START + images(*AWKWARD)} | pictures(*AWKWARD),
    "pages": {"": START + go("p", "p/", "p/index.html", "p.html", "p.png", "p?a=1&amp;copy=2", "notes.html")}
    | pages("p", "p/", "p/index.html", "p.html", "p.png", "p?a=1&copy=2")
    | {"notes.html": Answer("<b>plain", type="text/plain")},
    "types": {
        "": START + images("a.png", "b.svgz", "c") + sheets("s.css?1", "s.css?2", "x.php") + "<p>a<b>b</b><i>c</i>",
        "a.png": Answer(DISC, type=SVG_TYPE),
        "b.svgz": Answer(gzip.compress(DISC.encode()), type=SVG_TYPE, headers={"Content-Encoding": "gzip"}),
        "c": Answer(picture(9), type=HTML),
        "s.css?1": "p{color:red}",
        "s.css?2": "b{color:blue}",
        "x.php": Answer("i{color:lime}", type=""),
    },
    "mislabelled": {
        "": sheets("s.php") + "<p>quirks<script src=j.php></script>",
        "s.php": "/* a page? */ p{background:url(@/a.png)}",
        "j.php": Answer("document.body.append('<a href=x>é')", type="text/html; charset=utf-8"),
    }
    | pictures("a.png"),
    "query": {"": START + go("s.html?q=word"), "s.html?q=word": "<script>document.write(location.search)</script>"},
    "redirects": {"": START + go("a#mine", "b#mine", "c"), "a": redirect("t#theirs"), "b": redirect("t", 307)}
    | {"c": "<meta http-equiv=refresh content=\"0 ; URL='@/t#late'\">"}
    | pages("t"),
}

PLACES = {
    "attributes": {
        "": START + '<img srcset="@/a,1.png 1x,@/no.png 9x"><picture><source srcset=@/b><img crossorigin></picture>'
        "<input type=image src=' @/c\n'><table background=@/d><td>cell</table><image src=@/&#101;>"
        "<video poster=@/f width=20></video><svg><image xlink:href='@/g' /></svg><object data=@/h.png></object>"
        "<template id=t><img src=@/i></template><script>document.body.append(t.content)</script>"
    }
    | pictures("a,1.png", "no.png", "h.png", *"bcdefgi"),
    "css": {
        "": START + sheets("moved.css") + '<p>p</p><b>b</b><div style="background:url(&quot;@/&eacute;&quot;)"></div>',
        "moved.css": redirect("deep/a.css"),
        "deep/a.css": '@import "@/b.css" layer(x);p{background:U\\52L( ../a\\ b )}p:after{content:"url(no)"}',
        "b.css": 'b{background:image-set("@/c" type("image/png"))}',
    }
    | pictures("a b", "c", "é"),
    "frames": {
        "": START + "<iframe src=@/x></iframe><object data=@/d.svg></object>"
        "<iframe srcdoc=\"<base href='@/b/'><img src=a.png style=&quot;border-image:url(a.png)&quot;>\"></iframe>",
        "x": Answer(
            f'<html xmlns="{XHTML}"><base href="@/b/"></base><title/><body><img src="a.png"/></body></html>',
            type="application/xhtml+xml",
        ),
        "d.svg": svg('<style><![CDATA[@import "s.css";]]></style><image l:href="@/b/a.png" width="9"/>'),
        "s.css": "image{opacity:.5}",
    }
    | pictures("a.png", "b/a.png"),
    "scripts": {
        "": START + "<img id=a data-src=@/lazy><img id=b><img id=c><script src=js/s.js></script>",
        "js/s.js": "a.src=a.dataset.src;var l=['a b','on.png?v=2','wrong.png'];b.src=l[1];c.src='my pic.png';"
        "document.write('<img src=bare.png>')",
    }
    | pictures("lazy", "on.png?v=2", "my pic.png", "bare.png"),
    "lookalikes": {
        "": START + '<textarea><img src="@/a"></textarea><xmp><a href=@/a></xmp><input value="@/a">'
        '<script><!--<script></script><img src="@/no">\n--></script><img title=">" src=@/a>'
    }
    | pictures("a"),
    "base": {"": START + sheets("s.css") + "<base href=b/ target=_self><p>p<img src=a.png>" + go("#top")}
    | {"s.css": "p{color:red}"}
    | pictures("b/a.png")
    | pages("b/"),
}

ENCODINGS = {
    "header": {
        "": encoded("<meta charset=utf-8>Съешь" + go("я.html?я"), "koi8-r", HTML),
        "я.html?\ufffd": "found",
    },
    "parts": {
        "": encoded(
            "<meta charset=latin1>" + sheets("a.css", "b.css") + "<p>é<b>b</b><script src=a.js></script>"
            "<script src=b.js></script><img src=a.svg>",
            "latin1",
            HTML,
            "",
        ),
        "a.css": encoded('p:after{content:"表"}p{background:url(表.png)}', "shift_jis", CSS),
        "b.css": encoded('@charset "koi8-r";b:after{content:"ж"}', "utf-8", CSS),
        "a.js": encoded("document.write('ж')", "cp1251", "text/javascript"),
        "b.js": encoded("document.write('ж')", "utf-8", "text/javascript"),
        "a.svg": encoded(svg('<text y="15">ж</text>'), "koi8-r", SVG_TYPE),
    }
    | pictures("表.png"),
    "wide": {
        "": encoded("日本" + go("./jis", "./late"), "utf-16-be", HTML, "utf-16be"),
        "jis": encoded("七<img src='./日'>", "iso2022_jp", HTML, "iso-2022-jp"),
        "late": encoded(f"<!doctype html><!--{'-x' * 999}--><html><p>é", "utf-8", HTML),
    }
    | pictures("日"),
}

SHEET = "p{color:red;background:url(/checks/a.png)}"
SPRITE = svg(
    "<style>.k,#r{stroke:blue}</style><linearGradient id='g'><stop stop-color='lime'/></linearGradient>"
    "<symbol id='a' viewBox='0 0 9 9' onclick='alert()'><rect id='r' width='5' height='9' fill='url(#g)'/></symbol>"
    "<g id='é'><use l:href='#a' x='5'/><use href='more/t.svg#a'/><script>document.body.remove()</script></g>"
    "<image id='p' href='@/a.png' width='9' height='9'/>"
)
OBSTACLES = {
    "checks": {
        "": START + '<meta http-equiv=Content-Security-Policy content="default-src $SITE">'
        f"<link rel=stylesheet href=s.css {integrity(SHEET)}><p>p<script src=j.js {integrity('0')}></script>",
        "s.css": SHEET,
        "j.js": "0",
    }
    | pictures("a.png"),
    "sprites": {
        "": START
        + f"<p hidden>{uses('s.svg#a')}</p><svg id=a><circle class=k r=9 /></svg>"
        + uses("@/s.svg#a", "s.svg#%C3%A9", "s.svg#p", "more/t.svg#a", "whole.svg", "s.svg#none")
        + "<object data=user.svg></object><iframe srcdoc='<svg><use href=s.svg#a>'></iframe>",
        "s.svg": SPRITE,
        "more/t.svg": svg("<circle id='a' r='7' fill='red'/>"),
        "whole.svg": DISC,
        "user.svg": svg("<use l:href='more/t.svg#a'/>"),
    }
    | pictures("a.png"),
    "effects": {
        "": START + sheets("c/s.css") + "<div style='mask:url(m.svg)'></div><div style='filter:url(@/e.svg#f)'></div>"
        "<div id=v></div><svg><rect width=9 height=9 fill='url(e.svg#g)'/></svg><p style='--p:url(@/a.png)'>p",
        "c/s.css": "div{background:red}#v{--m:url(../m.svg);-webkit-mask:var(--m)}p{background:var(--p)}",
        "m.svg": DISC,
        "e.svg": svg("<filter id='f'><feFlood/></filter><linearGradient id='g'><stop/></linearGradient>"),
    }
    | pictures("a.png"),
    "sandbox": {
        "": START + "<iframe sandbox src=f></iframe><iframe sandbox=allow-forms srcdoc='<img src=a.png>'></iframe>",
        "f": "<img src=a.png><script>document.write('ran')</script>",
    }
    | pictures("a.png"),
    "subtitles": {
        "": START + "<p class=waiting><video crossorigin hidden><track default src=t.vtt"
        ' onload="document.body.textContent=this.track.cues[0].text" onerror="document.body.textContent=\'\'"></video>',
        "t.vtt": Answer("WEBVTT\n\n00:00.000 --> 00:09.000\nSubtitlé\n", type="text/vtt"),
    },
}
