"""A page's forms, and what a browser would send for one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from w3mirpy.net.reply import Request
from w3mirpy.scope import urls

_CONTROLS = ("input", "select", "textarea", "button")
_TYPED = ("text", "email", "tel", "password")


@dataclass(frozen=True)
class Form:
    """One form of the page at `page`. `defaults` are the names and values that it would send untouched."""

    page: str
    action: str
    method: str
    multipart: bool
    codec: str
    names: frozenset[str]
    passwords: int
    blanks: int
    """How many fields a person types into."""
    defaults: tuple[tuple[str, str], ...]

    def submission(self, given: tuple[tuple[str, str], ...]) -> Request:
        """Returns the request that a browser would make once the `given` fields were filled in."""
        replaced = {name for name, _ in given}
        defaults = [(name, value) for name, value in self.defaults if name not in replaced]
        pairs = [
            (name.encode(self.codec, "xmlcharrefreplace"), value.encode(self.codec, "xmlcharrefreplace"))
            for name, value in (*defaults, *given)
        ]
        headers = {"Referer": self.page}
        if self.method != "post":
            return Request(f"{self.action.partition('?')[0]}?{urlencode(pairs)}", "GET", headers, recorded=False)
        body, kind = urlencode(pairs).encode(), "application/x-www-form-urlencoded"
        if self.multipart:
            from urllib3 import encode_multipart_formdata

            body, kind = encode_multipart_formdata([(name.decode(self.codec), value) for name, value in pairs])
        headers |= {"Content-Type": kind, "Origin": urls.origin(self.page)}
        return Request(self.action, "POST", headers, body, recorded=False, confidential=True)


def _kind(control: Any) -> str:
    return str(control.get("type", "submit" if control.tag == "button" else "text")).lower()


def _defaults(controls: list[Any]) -> Iterator[tuple[str, str]]:
    pressed = next((control for control in controls if _kind(control) in ("submit", "image")), None)
    for control in controls:
        name, kind = control.get("name"), _kind(control)
        if not name or "disabled" in control.attrib:
            continue
        if control.tag == "select":
            options = list(control.iter("option"))
            selected = [option for option in options if "selected" in option.attrib]
            for option in selected or options[:1]:
                yield name, option.get("value", (option.text or "").strip())
        elif control.tag == "textarea":
            yield name, control.text or ""
        elif kind in ("checkbox", "radio"):
            if "checked" in control.attrib:
                yield name, control.get("value", "on")
        elif kind == "image" and control is pressed:
            yield from ((f"{name}.x", "0"), (f"{name}.y", "0"))
        elif control is pressed or kind not in ("submit", "image", "button", "reset", "file"):
            yield name, control.get("value", "")


def _controls_by_form(tree: Any) -> dict[Any, list[Any]]:
    by_id = {form.get("id"): form for form in tree.iter("form") if form.get("id")}
    inside = {control: form for form in tree.iter("form") for control in form.iter()}
    found: dict[Any, list[Any]] = {}
    emptied = None
    for element in tree.iter():
        if element.tag == "form":
            # Between a table's rows, the parser closes a form at once. It still owns the controls that follow.
            emptied = None if len(element) else element
        elif element.tag in _CONTROLS:
            owner = by_id.get(element.get("form"), inside.get(element, emptied))
            if owner is not None:
                found.setdefault(owner, []).append(element)
    return found


def forms_in(url: str, body: bytes, content_type: str) -> list[Form]:
    """Returns the forms of the page at `url`. A page that cannot be parsed has none."""
    import html5lib
    import webencodings

    parser: Any = html5lib.HTMLParser(namespaceHTMLElements=False)
    label = content_type.lower().partition("charset=")[2].strip("\"' ;") or None
    try:
        tree = parser.parse(body, transport_encoding=label, default_encoding="utf-8", useChardet=False)
        base = urls.join(url, next((each.get("href") for each in tree.iter("base") if each.get("href")), ""))
    except (AssertionError, ValueError, RecursionError):
        return []
    forms = []
    for form, controls in _controls_by_form(tree).items():
        encoding = webencodings.lookup(form.get("accept-charset", "")) or webencodings.lookup(parser.documentEncoding)
        try:
            action = urls.join(base, form.get("action")) if form.get("action", "").strip() else url
        except ValueError:
            continue
        forms.append(
            Form(
                page=url,
                action=action.partition("#")[0],
                method=form.get("method", "get").strip().lower(),
                multipart=form.get("enctype", "").lower() == "multipart/form-data",
                codec=encoding.codec_info.name if encoding and not encoding.name.startswith("utf") else "utf-8",
                names=frozenset(control.get("name") for control in controls if control.get("name")),
                passwords=sum(_kind(control) == "password" for control in controls),
                blanks=sum(control.tag == "input" and _kind(control) in _TYPED for control in controls),
                defaults=tuple(_defaults(controls)),
            )
        )
    return forms
