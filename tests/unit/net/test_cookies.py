"""Cookies as RFC 6265 reads and sends them."""

import pytest

from w3mirpy.net.auth.cookies import Cookies
from w3mirpy.net.reply import Reply

PAGE = "http://www.shop.co.uk/in/page"


def sent(*headers, source=PAGE, to=PAGE, date=""):
    cookies = Cookies(None)
    cookies.take(Reply(source, 200, [("date", date), *(("set-cookie", header) for header in headers)]))
    return cookies.header(to)


@pytest.mark.parametrize(
    ("attributes", "is_kept"),
    [
        ("Expires=Sun, 05 Okt 2001 10:00:00 GMT", True),
        ("Expires=Sat, 31 Feb 2001 10:00:00 GMT", True),
        ("Expires=0", True),
        ("Expires=Fri, 31 Dec 9999 23:59:59 GMT", True),
        ("expires=Thursday, 01-Jan-70 00:00:01 GMT", False),
        ("Expires=Mon Jan  1 0:0:0 2001", False),
        ("Max-Age=60; Expires=Mon, 01 Jan 2001 00:00:00 GMT", True),
        ("Max-Age=soon", True),
        ("Max-Age=" + "9" * 5000, True),
        ("Max-Age=-1", False),
        ('Version=1; Path="/"; Port=1; Discard', True),
        ("Path=/i", False),
        ("Path=/out; Path=/in/", True),
        ("Domain=.SHOP.co.uk", True),
        ("Domain=", True),
        ("Domain=co.uk", False),
        ("Domain=hop.co.uk", False),
        ("Secure", False),
    ],
    ids=lambda value: str(value)[:40],
)
def test_attributes(attributes, is_kept):
    assert sent(f"a=1; {attributes}", "b=2") == ("a=1; b=2" if is_kept else "b=2")


def test_who_gets_a_cookie():
    assert sent("a=1", "b=2; Domain=shop.co.uk", to="http://x.www.shop.co.uk:81/in") == "b=2"
    assert sent("a=1", "b=2; Path=/", to="http://www.shop.co.uk/inner") == "b=2"
    assert sent("a=1; Domain=wiki", source="http://wiki/", to="http://wiki/x") == "a=1"
    assert sent("a=1; Domain=0.0.1", "b=2", source="http://127.0.0.1/", to="http://127.0.0.1/") == "b=2"
    assert sent("a=1", source="http://[::1]:81/", to="http://[::1]/") == "a=1"


def test_values_order_and_replacement():
    assert sent('$a = "x,y" ', "expires=1=2", "d=", "bare", "e=caf\xe9") == '$a="x,y"; expires=1=2; d=; bare; e=caf\xe9'
    assert sent("a=1; Path=/", "b=1", "c=1", "b=2", "d=1", "d=; Max-Age=0") == "b=2; c=1; a=1"


def test_expiry_goes_by_the_clock_of_the_server():
    assert sent("a=1; Expires=Mon, 01 Jan 2001 01:00:00 GMT", date="Mon, 01 Jan 2001 00:00:00 GMT") == "a=1"


def test_a_site_cannot_set_cookies_without_end():
    header = sent("session=1; Path=/", "large=" + "x" * 5000, *(f"c{number}=1" for number in range(500)))
    assert header.count("=") == 180 and "session=1" in header and "large" not in header


def test_the_odd_cookies_in_a_whole_browser_file(tmp_path):
    rows = [
        "h\tFALSE\t/\tFALSE\t0\t\tnameless",
        "h\tFALSE\t/\tFALSE\t0\ta b\t",
        "other\tTRUE\t/my files\tFALSE\t0\ta\t1",
    ]
    (tmp_path / "c").write_text("\n".join(rows))
    assert Cookies(tmp_path / "c").header("http://h/") == "nameless; a b="
