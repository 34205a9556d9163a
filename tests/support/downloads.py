"""A download folder whose server labels its files carelessly. released/downloads-2.0.0.tar.gz is a mirror of it."""

from support.site import Answer, page

FILES = {
    "exam.pdf": Answer(b"%PDF-1.4\n\xe2\xe3 <a href='/'>", type="text/html; charset=utf-8"),
    "all.zip": Answer(b"PK\3\4\xff url(/a.png)", type="text/css; charset=utf-8"),
    "all.tar": Answer(b"a.html" + bytes(506) + b"<a href='/'>", type="text/html"),
    "notes.txt": Answer("Zoë".encode(), type="text/plain; charset=utf-8"),
    "koi.txt": Answer("ёж".encode("koi8-r"), type="text/plain; charset=koi8-r"),
    "lib.js": Answer("import(x) // ©".encode(), type="text/javascript; charset=utf-8"),
    "lib.css": Answer("/* © */".encode(), type="text/css; charset=utf-8"),
    "data.xml": Answer(b"<data>\xe9</data>", type="text/xml; charset=latin1"),
}
ROUTES = {f"/{name}": answer for name, answer in FILES.items()} | {"/": page(*(f"$SITE/{name}" for name in FILES))}
