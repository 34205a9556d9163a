"""Sites behind a login form."""

import itertools
from urllib.parse import parse_qsl

import pytest
from support.covering import covers
from support.secrets import PASSWORD, USER, assert_kept
from support.site import Answer, page, redirect

from w3mirpy.net.auth.forms import forms_in

FORM = """<form action="/search"><input name=q></form>
<form action="/join" method=post><input name=user><input name=pass type=password><input name=again type=password></form>
<form action="{action}" method=post><input type=hidden name=token value="a&amp;b"><input name=user>
<input name=pass type=password></form>"""
PAGES = [f"{number}.html" for number in range(12)]


class Club:
    """`wall` is how it turns away those who are not logged in. A session lasts for `lasts` requests."""

    def __init__(self, serve, wall="redirect", lasts=1000, action="/session"):
        self.password, self.lasts, self.sessions, self._serial = PASSWORD, lasts, {}, itertools.count()
        self.form = FORM.format(action=action)
        walls = {"redirect": redirect("/login?next=1", 302), "form": self.form, "403": Answer("no", 403)}
        self.wall = walls[wall]
        self.pages = {f"/{name}": name for name in PAGES} | {"/": page(*PAGES, "logout", "staff")}
        self.pages["/staff"] = Answer("staff only", 403)
        routes = {"/login": self.form, "/login?next=1": self.form, "/session": self._enter}
        self.site = serve(dict.fromkeys(self.pages, self._show) | routes)

    def _enter(self, asked):
        if dict(parse_qsl(asked.body.decode())) != {"token": "a&b", "user": USER, "pass": self.password}:
            return "<p>Try again" + self.form
        self.sessions[session := f"sid=session-{next(self._serial)}"] = self.lasts
        return Answer(status=303, headers={"Location": "/", "Set-Cookie": session})

    def _show(self, asked):
        session = asked.headers["Cookie"]
        self.sessions[session] = self.sessions.get(session, 0) - 1
        return self.pages[asked.path] if self.sessions[session] >= 0 else self.wall

    def configure(self, mirror, *lines):
        fields = f"Login-Field: user={USER}", f"Login-Field: pass={PASSWORD}"
        return mirror.of(self.site, f"Login: {self.site.url}/login", *fields, *lines)


def assert_whole(mirror):
    files = mirror.files()
    assert {name: files.get(name) for name in PAGES} == {name: name.encode() for name in PAGES}


@covers("Login", "Login-Field")
def test_logs_in_once_and_never_out(serve, mirror):
    club = Club(serve)
    ran = club.configure(mirror, "WARC: warc").w3mir("-c", "-d", "1")
    assert_whole(mirror)
    assert club.site.asked().count("/session") == 1 and "/logout" not in club.site.asked()
    assert_kept(mirror, ran, also=["session-0"])


@pytest.mark.parametrize("wall", ["redirect", "form", "403"])
def test_logs_in_again_when_the_session_ends(serve, mirror, wall):
    club = Club(serve, wall, lasts=10)
    club.configure(mirror).w3mir()
    assert_whole(mirror)
    assert club.site.asked().count("/session") > 1


def test_a_refused_password_stops_the_run_and_replaces_nothing(serve, mirror):
    club = Club(serve, "form")
    club.configure(mirror).w3mir()

    def lock_out(asked):
        club.sessions.clear()
        club.password = "changed"
        return club.wall

    club.site.routes["/3.html"] = lock_out
    for attempts in (2, 1):
        club.site.log.clear()
        ran = mirror.w3mir(expect=1)
        assert "wrong user name or password" in ran.err and club.site.asked().count("/session") == attempts
        assert_whole(mirror)
        assert_kept(mirror, ran)


def test_a_form_does_not_take_the_password_elsewhere(serve, mirror):
    other = serve()
    assert other.url in Club(serve, action=f"{other.url}/in").configure(mirror).w3mir(expect=1).err
    assert not other.log


def test_a_misnamed_field_is_told_the_names(serve, mirror):
    club = Club(serve)
    ran = mirror.of(club.site, f"Login: {club.site.url}/login", "Login-Field: pw=x").w3mir(expect=1)
    assert "again, pass, q, token, user" in ran.err


@pytest.mark.parametrize(
    ("markup", "url", "body"),
    [
        (
            "<form method=POST><input type=checkbox name=a checked><input type=checkbox name=b>"
            "<input name=c disabled><select name=d><option>1<option selected value=2>x</select>"
            "<textarea name=e>f g</textarea><button name=go value=1></button><input type=submit name=cancel></form>",
            "http://h/d/in?x",
            b"a=on&d=2&e=f+g&go=1&p=%C3%A4",
        ),
        ("<base href=/b/><table><form method=post action=s><tr><td><input name=a>", "http://h/b/s", b"a=&p=%C3%A4"),
        ("<meta charset=latin1><form id=f action=s?y></form><input form=f name=a>", "http://h/d/s?a=&p=%E4", None),
    ],
)
def test_a_form_is_sent_as_a_browser_would(markup, url, body):
    (form,) = forms_in("http://h/d/in?x", markup.encode(), "text/html")
    request = form.submission((("p", "ä"),))
    assert (request.url, request.body, request.recorded) == (url, body, False)
