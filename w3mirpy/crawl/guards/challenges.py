"""Recognises replies that are not the document asked for: bot challenges, and streams that never end."""

import re

from w3mirpy.net.reply import Reply

_HEADERS = (
    ("Cloudflare", "cf-mitigated", "challenge"),
    ("AWS WAF", "x-amzn-waf-action", "c"),
    ("Vercel", "x-vercel-mitigated", "challenge"),
)
# Each is markup, with its `<`, so that a page that merely writes about a challenge is not taken for one.
_MARKUP = {
    "Cloudflare": rb"<script[^<]{0,4000}window\._cf_chl_opt\s*=|<form[^<>]{0,300}__cf_chl_"
    rb"|<div[^<>]{0,80}cf-browser-verif|<title>Attention Required! \| Cloudflare<"
    rb"|(?s:\A.{0,4000}?<title>Just a moment\.\.\.<(?=.*(?:challenge-platform|cf[-_]chl|[Cc]loudflare)))",
    "Anubis": rb"""<script[^<>]{0,200}(?:id=["']?anubis_challenge|/\.within\.website/x/cmd/anubis/static/js/)"""
    rb"|<title>Making sure you(?:'|&#39;|&#x27;|\xe2\x80\x99)re not a bot!<",
    "DDoS-Guard": rb"<title>DD[oO]S-G(?:uard|UARD)<",
    "Imperva": rb"<iframe[^<>]{0,200}/_Incapsula_Resource\?",
    "DataDome": rb"<script[^<>]{0,200}//ct\.captcha-delivery\.com/",
    "Sucuri": rb"<script>var s=\{\}[^<]{0,200}sucuri_cloudproxy_js",
}
_HINTS = b"cf_chl|cf-browser|Cloudflare|a moment|anubis|not a bot|<title>DD|_Incapsula|captcha-d|sucuri_".split(b"|")
_LARGEST_CHALLENGE = 64 << 10
_STREAM_TYPES = ("multipart/x-mixed-replace", "text/event-stream")


def challenge_in(reply: Reply, body: bytes) -> str:
    """The name of the service whose challenge this is, or nothing. `body` is the start of an HTML page."""
    for name, header, value in _HEADERS:
        if reply.header(header).startswith(value):
            return name
    is_whole = len(body) < _LARGEST_CHALLENGE
    looked_at = body if is_whole else body[:4096]
    if any(hint in looked_at for hint in _HINTS):
        return next((name for name, pattern in _MARKUP.items() if re.search(pattern, body)), "")
    return ""


def is_live_stream(reply: Reply, media_type: str) -> bool:
    is_radio = reply.length is None and any(name.startswith(("icy-", "ice-")) for name, _ in reply.fields)
    return is_radio or media_type in _STREAM_TYPES


def may_be_live(reply: Reply, media_type: str) -> bool:
    """Whether only its coming to an end would tell this from a live stream."""
    if reply.length is not None or not media_type.startswith(("audio/", "video/", "application/ogg")):
        return False
    # A recording has a date or a tag even where a proxy has hidden its length.
    return not (reply.header("etag") or reply.header("last-modified") or reply.header("content-disposition"))
