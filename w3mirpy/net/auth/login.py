"""Logs in through a site's form, and notices when the site has logged us out."""

import threading
from pathlib import Path
from urllib.parse import parse_qsl

from w3mirpy.base.errors import MirrorError
from w3mirpy.config.settings import Settings
from w3mirpy.net.auth.forms import Form, forms_in
from w3mirpy.net.body import read_at_most
from w3mirpy.net.client import Client, location_of
from w3mirpy.net.reply import FetchError, RedirectError, RefusedError, Reply, Request
from w3mirpy.scope import urls

_PAGE_SIZE = 2 << 20
_WRONG_PASSWORD = "a wrong user name or password in Login-Field?"


class Login:
    """Keeps a client logged in as `Login` and `Login-Field` say. It is safe to share between threads."""

    def __init__(self, settings: Settings, client: Client) -> None:
        self._settings = settings
        self._client = client
        self._given = frozenset(name for name, _ in settings.login_fields)
        self._pages = {settings.login}
        addresses = (settings.login, *(area.declared for area in settings.scope.areas))
        self._hosts = {urls.split(url)[1] for url in addresses}
        self._form: Form | None = None
        self._witness = ""
        """A start URL that only the logged-in may see. It tells an ended session from a forbidden page."""
        self._refusal: MirrorError | None = None
        self._lock = threading.Lock()
        self.turn = 0
        """How many times we have logged in."""

    def enter(self) -> None:
        """Logs in for the first time. Raises MirrorError, naming the cause."""
        for attempt in range(self._settings.retries + 1):
            try:
                return self._log_in()
            except RefusedError as error:
                raise self._failed(error.detail or error.reason) from None
            except FetchError as error:
                if not error.transient or attempt == self._settings.retries:
                    raise self._failed(str(error)) from None
                self._client.pause(self._settings.retry_pause * 2**attempt)
        return None

    def renew(self, turn: int) -> None:
        """Logs in again, unless someone has since `turn`.

        Raises MirrorError if the site refuses us, and FetchError if it does not answer.
        """
        with self._lock:
            # A refused password is not tried again, as that may lock the account.
            if self._refusal:
                raise self._refusal
            if turn == self.turn and (not self._witness or self._is_walled(self._witness)):
                try:
                    self._log_in()
                except MirrorError as error:
                    self._refusal = error
                    raise

    def is_wall(self, reply: Reply, body: bytes) -> bool:
        """Tells whether this reply to an ordinary request means that we are logged out."""
        if reply.url.startswith("ftp:") or self._is_login_page(reply.url):
            return False
        if reply.is_redirect:
            return self._is_login_page(location_of(reply))
        ours = urls.split(reply.url)[1] in self._hosts
        return ours and (reply.status in (401, 403) or self._shows_form(reply, body))

    def _is_login_page(self, url: str) -> bool:
        if not url.startswith(("http://", "https://")):
            return False
        place, _, query = urls.identity(url).partition("?")
        for page in self._pages:
            login_place, _, login_query = urls.identity(page).partition("?")
            # A site adds parameters, such as where to return to.
            if place.rstrip("/") == login_place.rstrip("/") and set(parse_qsl(login_query)) <= set(parse_qsl(query)):
                return True
        return False

    def _shows_form(self, reply: Reply, body: bytes) -> bool:
        known, kind = self._form, reply.header("content-type")
        if not known or (kind and "html" not in kind.lower()):
            return False
        names = known.names & self._given
        # Parsing is slow, and few pages get past this.
        if not all(name.encode(known.codec, "replace") in body for name in names) or b"<form" not in body.lower():
            return False
        forms = forms_in(reply.url, body, kind)
        return any(names <= form.names and form.passwords == known.passwords for form in forms)

    def _fetch(self, request: Request) -> tuple[Reply, bytes]:
        reply = self._client.follow(request)
        body = read_at_most(reply, _PAGE_SIZE)
        if reply.status >= 500 or reply.status == 429:
            raise FetchError(f"the server answered with status {reply.status}")
        return reply, body

    def _visit(self, url: str) -> tuple[Reply, bytes] | None:
        """Returns None if its redirects lead nowhere. That says nothing about the login, and the run will report it."""
        try:
            reply = self._client.follow(Request(url, recorded=False))
        except RedirectError:
            return None
        return reply, read_at_most(reply, 1 << 16)

    def _is_walled(self, url: str) -> bool:
        visit = self._visit(url)
        if not visit:
            return False
        reply, body = visit
        return self.is_wall(reply, body) or (self._is_login_page(reply.url) and not self._is_login_page(url))

    def _failed(self, cause: str) -> MirrorError:
        return MirrorError(f"login at {self._settings.login} failed: {cause}")

    def _login_form(self) -> Form | None:
        """Returns the form to fill in, or None if the site sends us on, as it does those who are logged in."""
        page, body = self._fetch(Request(self._settings.login, recorded=False))
        forms = forms_in(page.url, body, page.header("content-type"))
        # A form to sign up has the same fields as the one to log in, and more.
        form = max(forms, key=lambda form: (len(form.names & self._given), -form.blanks), default=None)
        if form and form.names & self._given:
            return form
        if page.status >= 400:
            raise self._failed(f"the page has status {page.status}")
        has_browser_cookies = isinstance(self._settings.cookies, Path)
        if self.turn or (has_browser_cookies and not self._is_login_page(page.url)):
            return None
        if not forms:
            raise self._failed("the page has no form. If a script makes it, log in with a browser and use Cookies")
        names = ", ".join(sorted({name for form in forms for name in form.names}))[:300]
        raise self._failed(f"no form has a field that Login-Field names; the page has {names}")

    def _log_in(self) -> None:
        start = next((each.url for each in self._settings.starts if not each.url.startswith("ftp:")), "")
        # Before the form is read, since another visit may void the form's hidden token.
        before = self._visit(start) if start and not self.turn else None
        if form := self._login_form():
            self._form = form
            self._pages = self._pages | {form.page}
            if before and (self.is_wall(*before) or self._shows_form(*before)):
                self._witness = "" if self._is_login_page(start) else start
            self._submit(form)
        self.turn += 1

    def _submit(self, form: Form) -> None:
        origin = urls.origin(self._settings.login)
        if not form.action.startswith((f"{origin}/", f"https://{origin.partition('://')[2]}/")):
            elsewhere = urls.clean(form.action).partition("?")[0][:200]
            raise self._failed(f"the form would send the password to {elsewhere}; only Login's own origin gets it")
        reply, body = self._fetch(form.submission(self._settings.login_fields))
        if reply.status in (401, 403) or (reply.status >= 400 and reply.url.startswith(form.action)):
            raise self._failed(f"the site answered with status {reply.status}: {_WRONG_PASSWORD}")
        if self._witness and self._is_walled(self._witness):
            raise self._failed(f"{self._witness} still asks for a login: {_WRONG_PASSWORD}")
        if not self._witness and self._shows_form(reply, body):
            raise self._failed(f"the site showed the form again: {_WRONG_PASSWORD}")
