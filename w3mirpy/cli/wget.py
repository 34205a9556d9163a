"""Recognises wget's flags, so that their refusal can say what does the job here."""

import re

_ADVICE = {
    "l level": "use -e 'Depth: N'",
    "np no-parent": "leave it out: the scope is always the URL up to its last slash",
    "m mirror": "use -r ('Options: recurse'); an update asks only for what has changed",
    "recursive": "use -r ('Options: recurse')",
    "k convert-links": "leave it out: links are made local by default ('Fixup: run')",
    "K backup-converted": "leave it out: originals are always kept",
    "p page-requisites": "use -e 'Options: requisites'",
    "A accept": "use -e 'Fetch: *.pdf' and then -e 'Ignore: *', or 'Fetch-Type:' and 'Ignore-Type:'",
    "R reject": "use -e 'Ignore: *.zip'",
    "accept-regex": "use -e 'Fetch-RE: m/.../'",
    "reject-regex": "use -e 'Ignore-RE: m/.../'",
    "I include-directories": "use -e 'Fetch: */folder/*' and then -e 'Ignore: *'",
    "X exclude-directories exclude-domains": "use -e 'Ignore: */folder/*'",
    "H span-hosts D domains": "use -e 'Also: URL', or 'Outside: *.pdf' for linked files, or 'Options: requisites'",
    "E adjust-extension html-extension": "leave it out: files always get the extension that a browser needs",
    "N timestamping": "leave it out: an update asks only for what has changed",
    "continue": "leave it out: the next run always carries on",
    "nc no-clobber": "use -fs ('Options: only-nonexistent')",
    "nH no-host-directories cut-dirs": "leave it out: names start below the scope; -e 'URL: address folder' adds one",
    "x force-directories": "use -e 'Layout: by-host'",
    "nd no-directories": "use -e 'Layout: flat'",
    "P directory-prefix": "use -C DIR, or 'Cd: DIR'",
    "O output-document": "use -s ('File-Disposition: stdout')",
    "i input-file": "use -B -I, with the list on standard input ('Options: read-urls')",
    "w wait random-wait": "use -p SECONDS ('Pause:')",
    "waitretry": "use -rp SECONDS ('Retry-Pause:')",
    "tries": "use -t N ('Retries:')",
    "T timeout": "use -e 'Timeout: 30s'",
    "limit-rate": "use -e 'Rate: 200k'",
    "Q quota": "use -e 'Max-Bytes: 1G'",
    "U user-agent": "use -agent TEXT ('Agent:')",
    "header": "use -e 'Request-Header: Name: value'",
    "referer": "use -ir URL ('Initial-Referer:')",
    "user password http-user http-password": "use 'Auth-Domain:', 'Auth-User:' and 'Auth-Passwd:', or ~/.netrc",
    "load-cookies no-cookies": "use -e 'Cookies: FILE', or 'Cookies: off'",
    "no-check-certificate": "use -e 'TLS-Verify: off'",
    "ca-certificate": "use -e 'CA-File: FILE'",
    "spider": "use -r -f ('File-Disposition: forget')",
    "restrict-file-names": "use -e 'Names: portable' or 'Names: native'",
    "warc-file": "use -e 'WARC: DIR'",
    "4 6 inet4-only inet6-only": "use -e 'IP-Version: 4' or 6",
    "quiet nv no-verbose": "use -q ('Verbosity: quiet')",
    "e execute": "use -e 'Key: value'; robots=off is -drr ('Robot-Rules: off')",
}
_BY_NAME = {name: advice for names, advice in _ADVICE.items() for name in names.split()}
_FOLLOWED_BY = {
    "l": r"[0-9]+|inf",
    "p": r"-[-A-Za-z].*|.*://.*|[^ ]*[A-Za-z]\.[A-Za-z].*",
    "R": r"(?!-|.*://)(?:[^/]*[*,].*|\.?[A-Za-z0-9]{2,4})",
    "I": r"/.*",
    "P": r"[./~].*",
    "e": r"[\w-]+ *=.*",
}
"""For each flag that w3mir has too, the next words that make sense only to wget."""


def advice_for_unknown(word: str) -> str:
    """Returns what to do instead of this flag, or an empty text if wget has no such flag either."""
    name = word.lstrip("-").partition("=")[0]
    if name in _BY_NAME:
        return f"that is wget's; {_BY_NAME[name]}"
    # Its short flags can be bundled, and can have their value attached, as in -mk and -l2.
    bundle = re.fullmatch(r"-([rcq]*[mkKpEHNx][rcqmkKpEHNx]*|[rcq]*[lwADXQT](?![a-z]{1,2}$))(?:[0-9*./].*|inf)?", word)
    letters = [letter for letter in bundle[1] if letter in _BY_NAME] if bundle else []
    return "; ".join(f"for wget's -{letter}, {_BY_NAME[letter]}" for letter in letters)


def advice_for_shared(name: str, following: str) -> str:
    """As `advice_for_unknown`, for a flag of w3mir that the next word shows to be meant as wget's."""
    if name in _FOLLOWED_BY and re.fullmatch(_FOLLOWED_BY[name], following):
        return f"-{name} means something else here than in wget; for that, {_BY_NAME[name]}"
    return ""
