import gzip

from support.site import Answer, page, picture


def urlset(dates):
    entries = "".join(f"<url><loc>$SITE{path}</loc><lastmod>{date}</lastmod></url>" for path, date in dates.items())
    return f'<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'


def test_indexes_gzip_and_plain_text_are_read_and_kept_to_the_scope(serve, mirror):
    site = serve({f"/docs/{name}": page() for name in ("", "a.html", "b.html", "c.html")})
    index = "".join(f"<sitemap><loc>$SITE/{name}</loc></sitemap>" for name in ("one.xml.gz", "two.txt", "index.xml"))
    packed = gzip.compress(urlset({"/docs/a.html": "", "/blog/x.html": ""}).replace("$SITE", site.url).encode())
    site.routes |= {
        "/robots.txt": "Sitemap: $SITE/index.xml",
        "/index.xml": f"<sitemapindex>{index}</sitemapindex>",
        "/one.xml.gz": packed,
        "/two.txt": "$SITE/docs/b.html\n",
        "/named.txt": "$SITE/docs/c.html\n",
    }
    mirror.of(site, "Options: sitemaps, remove", f"Sitemap: {site.url}/named.txt", path="/docs/").w3mir()
    assert list(mirror.files()) == ["a.html", "b.html", "c.html", "index.html"]
    assert "/blog/x.html" not in site.asked()

    site.routes |= {"/two.txt": Answer(status=500), "/named.txt": page(text="Down"), "/index.xml": "<sitemapindex><si"}
    site.log.clear()
    mirror.w3mir(expect=3)
    assert list(mirror.files()) == ["a.html", "b.html", "c.html", "index.html"]
    assert set(site.bodies()) == {"/named.txt", "/index.xml"}
    assert len(mirror.report()["failed"]) == 3


def test_without_a_word_in_robots_txt_the_usual_places_are_tried(serve, mirror):
    site = serve({"/docs/": page(), "/docs/a.html": page(), "/sitemap.xml": urlset({"/docs/a.html": ""})})
    assert "dead" not in mirror.of(site, "Options: sitemaps", path="/docs/").w3mir().err
    assert site.asked() == ["/docs/", "/docs/sitemap.xml", "/sitemap.xml", "/docs/a.html"]


def test_trust_sitemap_asks_only_for_what_has_a_new_date(serve, mirror):
    dates = {f"/{number}.html": "2024-01-01" for number in range(30)}
    site = serve({path: page("index.html", '<img src="logo.png">', "missing.html", text=path) for path in dates})
    start = page('<img src="logo.png">')
    site.routes |= {"/": start, "/index.html": start, "/logo.png": picture(), "/sitemap.xml": urlset(dates)}
    mirror.of(site, "Options: trust-sitemap, remove").w3mir()
    site.routes |= {"/7.html": page(text="news"), "/sitemap.xml": urlset(dates | {"/7.html": "2024-02-02"})}
    site.log.clear()
    mirror.w3mir()
    assert [asked.path for asked in site.log] == ["/robots.txt", "/", "/sitemap.xml", "/7.html"]
    assert "news" in mirror.text("7.html")
    assert len(mirror.files()) == 32

    (mirror / "logo.png").unlink()
    site.routes |= {"/8.html": Answer(status=500), "/sitemap.xml": urlset(dates | {"/8.html": "2024-03-03"})}
    mirror.w3mir(expect=3)
    site.routes["/8.html"] = page(text="late")
    mirror.w3mir()
    assert "late" in mirror.text("8.html")
    assert (mirror / "logo.png").exists()
