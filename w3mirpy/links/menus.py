"""Drop-down lists that lead to pages: those whose options are addresses, and GET forms that hold nothing else."""

from collections.abc import Iterator
from typing import NamedTuple

from w3mirpy.base import limits
from w3mirpy.base.patterns import lazy
from w3mirpy.links.collector import Collector
from w3mirpy.links.escapes import decoded, html_unescaped, unescaped_at
from w3mirpy.links.model import Place
from w3mirpy.links.tags import NEXT_TOKEN, RAW_TEXT, Attributes, attributes_in, keyword_of, raw_text_end, value_of
from w3mirpy.scope import actions, roles

_ADDRESS = lazy(
    rb"(?i)(?:https?://|\.{0,2}/|\?\w+=)\S*|[^\s?#:]+(?:/|\.(?:[sx]?html?|php|aspx?|jsp|cfm|cgi|pdf))(?:[?#]\S*)?"
)
_OTHER_VIEW = lazy(
    rb"(?i)(?<!re)sort|order|limit|per_?page|size|count(?![ry])|qty|quantity|currency|theme|skin|style|filter"
    rb"|^(?:dir|view|act|action)$"
)
"""The names of lists that show the same things in another way. Following them would multiply a site's pages."""
_TEXT = lazy(rb"[^<]*")
_RESERVED = lazy(r"(?=[\0-\x7f])[^-\w.* ]")
_BUTTONS = (b"submit", b"image", b"button", b"reset")


class _Tag(NamedTuple):
    name: bytes
    attributes: Attributes
    end: int


class _Form(NamedTuple):
    start: int
    tag: _Tag
    is_posted: bool


class Menus:
    """Is told of each `<form>` and `<select>` as the scanner meets them in `data`, and reads each of them once."""

    def __init__(self, data: bytes, place: Place, found: Collector) -> None:
        self._data, self._place, self._found = data, place, found
        self._form: _Form | None = None
        self._controls: list[_Tag] | None = None
        self._choices: list[_Tag] = []
        """The controls that a reader can set."""

    def note_form(self, attributes: Attributes, start: int, end: int) -> None:
        """Notes the form whose start tag lies between these offsets."""
        self._form = _Form(start, _Tag(b"form", attributes, end), keyword_of(attributes, b"method") == b"post")
        self._controls = None

    def scan_select(self, attributes: Attributes, end: int) -> None:
        """Adds the pages that the list leads to, whose start tag ends at `end`."""
        options = [tag for tag in self._tags(end, b"select") if tag.name == b"option"]
        addresses = [tag for tag in options if _ADDRESS.fullmatch(value_of(tag.attributes, b"value"))]
        controls = self._controls_around(end)
        form = self._form if controls and len(self._choices) == 1 else None
        is_posted = controls and self._form and self._form.is_posted
        if addresses and (form or not is_posted or b"onchange" in attributes):
            for option in addresses:
                value = option.attributes[b"value"]
                text, inner = unescaped_at(value.value, value.value_start, self._place)
                self._found.link(text, 0, inner, roles.PAGE)
                self._found.scan.options.add(inner.offset(len(text) - len(text.lstrip())))
            if form:
                self._note_menu(form, "")
        elif form and not is_posted and b"multiple" not in attributes:
            self._scan_form(form, controls, self._choices[0], options)

    def _tags(self, position: int, within: bytes) -> Iterator[_Tag]:
        """Yields the start tags from `position` up to the next start or end tag named `within`."""
        while (token := NEXT_TOKEN.search(self._data, position)) and (name := (token["tag"] or b"").lower()) != within:
            position = token.end()
            if name and not token["slash"]:
                yield _Tag(name, attributes_in(self._data, *token.span("attributes")), position)
                if name in RAW_TEXT:
                    position = raw_text_end(self._data, name, position)

    def _controls_around(self, select_end: int) -> list[_Tag]:
        """Returns the controls of the form that a list stands in, or none if it stands in no form."""
        if not self._form:
            return []
        if self._controls is None:
            tags = self._tags(self._form.tag.end, b"form")
            self._controls = [tag for tag in tags if tag.name in (b"input", b"button", b"select", b"textarea")]
            self._choices = [tag for tag in self._controls if _type_of(tag) not in (b"hidden", *_BUTTONS)]
        return self._controls if self._controls and select_end <= self._controls[-1].end else []

    def _scan_form(self, form: _Form, controls: list[_Tag], select: _Tag, options: list[_Tag]) -> None:
        name = value_of(select.attributes, b"name")
        if not name or _OTHER_VIEW.search(name):
            return
        sent = [tag for tag in controls if tag is select or _type_of(tag) == b"hidden"]
        if b"onchange" not in select.attributes:
            sent += [tag for tag in controls if _type_of(tag) == b"submit"][:1]
        sent = sorted((tag for tag in sent if value_of(tag.attributes, b"name")), key=lambda tag: tag.end)
        fields = [self._field(tag, value_of(tag.attributes, b"value")) for tag in sent]
        action = self._found.written(value_of(form.tag.attributes, b"action")).partition("?")[0] + "?"
        labels = [
            value_of(tag.attributes, b"value") + b" " + self._text_after(tag) for tag in controls if tag is not select
        ]
        address = action + "&".join(fields)
        may_act = actions.has_verb(address) or actions.promises_a_change(b" ".join(labels).decode("latin-1"))
        if may_act or len(address) > limits.URL_LENGTH:
            return
        position = sent.index(select)
        for option in options[: limits.MENU_OPTIONS]:
            has_value = b"value" in option.attributes
            value = value_of(option.attributes, b"value") if has_value else self._text_after(option)
            if value not in (b"", b"-1") and b"disabled" not in option.attributes:
                fields[position] = self._field(select, value)
                self._found.unwritten(action + "&".join(fields), roles.PAGE)
        self._note_menu(form, action)

    def _text_after(self, tag: _Tag) -> bytes:
        text = _TEXT.match(self._data, tag.end)
        assert text
        return b" ".join(html_unescaped(text[0]).split())

    def _field(self, control: _Tag, value: bytes) -> str:
        """Returns `name=value` as a form sends it. What is not ASCII is encoded when the URL is resolved."""
        texts = (decoded(each, self._found.byte_codec) for each in (value_of(control.attributes, b"name"), value))
        return "=".join(_RESERVED.sub(lambda match: f"%{ord(match[0]):02X}", text).replace(" ", "+") for text in texts)

    def _note_menu(self, form: _Form, action: str) -> None:
        if not self._place.syntax:
            self._found.menus.append((form.start + len(b"<form"), action))


def _type_of(control: _Tag) -> bytes:
    if control.name == b"button":
        return keyword_of(control.attributes, b"type") or b"submit"
    return keyword_of(control.attributes, b"type") if control.name == b"input" else control.name
