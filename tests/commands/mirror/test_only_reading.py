"""A link that acts is not followed, whichever element names it."""

from support.site import page


def test_links_that_act_are_not_followed_and_pages_are_not_lost(serve, mirror):
    start = page(
        '<link rel="edit" href="editor/1"><a href="editor/1">edit</a>',
        '<a rel="nofollow" href="x?n=1">x</a><link rel="prefetch" href="x?n=1"><iframe src="./x?n=1"></iframe>',
        '<a rel="nofollow" href="shop?add=1">buy</a><area href="wiki?do=edit">',
        '<a rel="nofollow" href="list?page=2">2</a><link rel="next" href="list?page=2">',
        '<a rel="nofollow" href="topic?t=1">t</a><form method="post" action="other.html"></form>',
        '<a rel="nofollow" href="picture?id=1"><img src="picture?id=1"></a>',
        "other.html",
    )
    site = serve({"/": start, "/other.html": page("editor/1", "shop?add=1", "topic?t=1")})
    mirror.of(site).w3mir()
    wanted = {"/robots.txt", "/", "/other.html", "/list?page=2", "/topic?t=1", "/picture?id=1"}
    assert {asked.path for asked in site.log} == wanted
