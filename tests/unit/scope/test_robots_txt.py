"""robots.txt by RFC 9309, and sitemaps."""

import gzip

import pytest

from w3mirpy.base import limits
from w3mirpy.links.sitemap import SitemapEntry, is_whole, parse_sitemap
from w3mirpy.scope import urls
from w3mirpy.scope.robots import parse_robots, robot_words

AGENT = "w3mir/2.0 (+http://contact/)"


def allowed(text, *paths):
    robots = parse_robots(text if isinstance(text, bytes) else text.encode(), AGENT)
    return [path for path in paths if not robots.rule_against(urls.join("http://h/", path))]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "/a /b"),
        ("Disallow: /a", "/a /b"),
        ("User-agent: *\nDisallow:", "/a /b"),
        ("User-agent: *\nDisallow: /a\nUser-agent: W3MIR\nDisallow: /b", "/a"),
        ("User-agent: w3mir\nDisallow: /a\nUser-agent: x\nAllow: /\nUser-agent: w3mir/1.0\nDisallow: /b", ""),
        ("User-agent: *\nDisallow: /\nUser-agent: w3mir", "/a /b"),
        ("User-agent: w3\nUser-agent: w3mirror\nUser-agent:\nDisallow: /", "/a /b"),
        ("User-agent: w3mir\n\nSitemap: /s\nCrawl-delay: 1\nOdd: 1\nUser-agent: x\nDisallow: /a", "/b"),
        ("User-agent: w3mir\nDisallow:\nUser-agent: x\nDisallow: /a", "/a /b"),
        ("\ufeff USER-AGENT\t: * # all\r disallow :/a# /b\r", "/b"),
        ("<html>\0<body>Disallow: /</body>", "/a /b"),
    ],
)
def test_the_group_that_applies(text, expected):
    assert allowed(text, "/a", "/b") == expected.split()


@pytest.mark.parametrize(
    ("rules", "let_in", "kept_out"),
    [
        ("Disallow: /a", "/A /b/a /", "/a /ab /a/b /a?x"),
        ("Disallow: /", "/robots.txt", "/ /robots.txt.old"),
        ("Allow: /a; Disallow: /a/b", "/a/c", "/a/b/c"),
        ("Disallow: /a; Allow: /a", "/a", ""),
        ("Disallow: /; Allow: /$", "/", "/a /?x"),
        ("Disallow: /*.gif$", "/a.gifs /a.gif?x", "/a.gif /b.gif/c.gif /.gif"),
        ("Disallow: /a*a*a$", "/aa /aab", "/aaa /ababa"),
        ("Disallow: *?", "/a /a%3F", "/a? /?b"),
        ("Disallow: /%7Ea; Disallow: /~b", "", "/~a /%7ea /%7Eb"),
        ("Disallow: /a%2fb", "/a/b", "/a%2Fb"),
        ("Disallow: /ツ; Disallow: /%E9", "/%E8", "/%e3%83%84 /ツ /%e9"),
        ("Disallow: /a%2A; Disallow: /b%24; Disallow: /c$d", "/ax /b /c", "/a* /b$ /c$d"),
        ("Disallow: /a|b; Disallow: /{c}; Disallow: /*?d='", "/a", "/a|b /{c} /?d='"),
        ("Disallow: /*?PHPSESSID=%41", "/a /a?b", "/a?PHPSESSID=A"),
    ],
)
def test_the_longest_match_decides(rules, let_in, kept_out):
    text = "User-agent: *\n" + rules.replace("; ", "\n")
    assert allowed(text, *let_in.split(), *kept_out.split()) == let_in.split()


@pytest.mark.parametrize("end", ["\n", "\r"])
def test_a_line_cut_by_the_size_limit_is_dropped(end):
    start = f"User-agent: *{end}Disallow: /a{end}#".ljust(limits.ROBOTS_SIZE - 12, "x")
    assert allowed(f"{start}{end}Disallow: /b{end}", "/a", "/b", "/c") == ["/b", "/c"]


@pytest.mark.parametrize(("value", "delay"), [("2", 2), ("0.5", 0.5), ("1e9", 0), ("-1", 0), ("999999", 3600)])
def test_crawl_delay_and_sitemaps(value, delay):
    text = f"Sitemap: http://h/s\nUser-agent: x\nCrawl-delay: 9\nAllow: /\nUser-agent: *\nCrawl-delay: {value}"
    robots = parse_robots(text.encode(), AGENT)
    assert (robots.delay, robots.sitemaps) == (delay, ["http://h/s"])


@pytest.mark.parametrize(
    ("text", "delay"),
    [
        ("User-agent: *|Crawl-delay: 1||User-agent: x|Crawl-delay: 600", 1),
        ("User-agent: w3mir|Crawl-delay: 1|User-agent: *|Crawl-delay: 600", 1),
        ("User-agent: *|Sitemap: /s|User-agent: x|Disallow: /a|Crawl-delay: 600", 0),
        ("User-agent: *|Crawl-delay: soon|User-agent: x|Crawl-delay: 600", 0),
        ("User-agent: x|Crawl-delay: 600|User-agent: *|Disallow: /a", 0),
        ("User-agent: *||# both|User-agent: x|Disallow: /a|Crawl-delay: 2", 2),
    ],
)
def test_a_crawl_delay_is_for_the_robots_that_it_stands_under(text, delay):
    assert parse_robots(text.replace("|", "\n").encode(), AGENT).delay == delay


def test_robots_says_when_the_file_was_not_read_to_its_end():
    assert [parse_robots(b"#" * size, AGENT).truncated for size in (512 << 10, (512 << 10) + 1)] == [False, True]


@pytest.mark.parametrize(
    "sitemap",
    [b"<urlset><url><loc>/a</loc></url></urlset>", b"<rss><channel><item><link>/a</link></item></channel></rss>"],
)
def test_long_comments_around_a_sitemap_change_nothing(sitemap):
    comment = b"<!--" + b" </urlset> <rss> statistics\n" * 500 + b"-->"
    data = b'<?xml version="1.0"?>' + comment + sitemap + comment + b" " * 5000
    assert is_whole(data) and [entry.url for entry in parse_sitemap(data, "http://h/s")] == ["http://h/a"]
    assert not is_whole(sitemap[: sitemap.rindex(b"</")] + comment)


def test_robots_headers_may_name_an_agent():
    assert "nofollow" in robot_words(["noindex, NoFollow"], AGENT)
    assert "nofollow" in robot_words(["W3mir: nofollow"], AGENT)
    assert "nofollow" in robot_words(["max-snippet: 5, nofollow"], AGENT)
    assert "nofollow" not in robot_words(["otherbot: noindex, nofollow"], AGENT)


URLSET = b"""\xef\xbb\xbf<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
<url><lastmod> 2020-01-02 </lastmod><loc>
  http://h/a?x=1&amp;y=2#f </loc></url>
<!-- <url><loc>http://h/comment</loc></url> -->
<url><image:image><image:loc>http://h/picture</image:loc></image:image><loc><![CDATA[http://h/b&amp;]]></loc></url>
<url><loc>http://[</loc></url><url><loc>file:///etc/passwd</loc></url><url/>
<s:url><s:loc>/caf\xc3\xa9</s:loc></s:url><!-- unclosed"""


@pytest.mark.parametrize(
    "packed", [bytes, gzip.compress, lambda data: gzip.compress(data[:99]) + gzip.compress(data[99:])]
)
def test_a_list_of_pages(packed):
    assert parse_sitemap(packed(URLSET), "http://h/s") == [
        SitemapEntry("http://h/a?x=1&y=2", "2020-01-02", False),
        SitemapEntry("http://h/b&amp;", "", False),
        SitemapEntry("http://h/caf%C3%A9", "", False),
    ]


@pytest.mark.parametrize(
    ("data", "is_sitemap"),
    [
        (b"<sitemapindex><sitemap><loc>http://h/a</loc></sitemap></sitemapindex>", True),
        (b"see http://h/prose\r\n\r\n http://h/a \r\n", False),
        (b"<rss><channel><item><link>http://h/a</link></item></channel></rss>", False),
        (b'<feed xmlns="http://www.w3.org/2005/Atom"><entry><link href="/a"/></entry></feed>', False),
    ],
)
def test_other_forms_of_sitemap(data, is_sitemap):
    assert parse_sitemap(data, "http://h/s") == [SitemapEntry("http://h/a", "", is_sitemap)]


def test_a_bad_sitemap_is_refused_with_the_cause():
    packed = gzip.compress(URLSET)
    bomb = gzip.compress(bytes(1 << 20)) * 65
    for data, cause in ((packed[:-9], "cut short"), (packed[:12] + bytes(99), "damaged"), (bomb, "over the limit")):
        with pytest.raises(ValueError, match=cause):
            parse_sitemap(data, "http://h/s")
