"""The site behind released/format-1-mid-pass.tar.gz, and the recipe that made that archive with w3mirpy 2.0.0.

The archive is never made again. To make one like it for a later format, with that release installed:

    cd tests && python -m support.mid_pass released/format-N-mid-pass.tar.gz

The test server stands in as the proxy for http://site.test, so no port gets into the record.
"""

import signal
import subprocess
import sys
import tarfile
import tempfile
import time

from support.commands import Mirror, command, environment
from support.site import Answer, Site, page, picture, redirect

SITE = "http://site.test"
CONFIG = (
    f"URL: {SITE}/v1/",
    f"Also: {SITE}/notes/ notes",
    "Options: recurse, sitemaps",
    "Ignore: *.zip",
    "Connections: 1",
    "Retries: 0",
)
GUEST_CONFIG = (f"URL: {SITE}/extra/ extra", "Options: recurse")
LARGE = bytes(range(256)) * 4200
"""Just large enough for a download that can be continued."""
SENT_BEFORE_THE_STOP = 1 << 18


def on_site(routes):
    return {SITE + path: answer for path, answer in routes.items()}


def through(site):
    """The environment of a command that is to find SITE at `site`."""
    return {"http_proxy": site.url}


def _manual(top, edition, *more_links):
    notes = [f"/notes/{name}.html" for name in ("same", "changed", "deleted", "renamed", "failing")]
    refused = ["all.zip", "private.html", "/shop/"]
    links = ["index.html", f"{top}guide.html", *notes, *refused, '<img src="logo.png">', *more_links]
    start = page(*links, text=f"start {edition}")
    listed = f"<url><loc>{SITE}{top}listed.html</loc><lastmod>2020-01-0{edition}</lastmod></url>"
    return {
        "/robots.txt": f"User-agent: *\nDisallow: {top}private.html\nSitemap: {SITE}/sitemap.xml\n",
        "/sitemap.xml": f"<urlset>{listed}</urlset>",
        top: start,
        f"{top}index.html": start,
        f"{top}guide.html": page(top, text=f"guide {edition}"),
        f"{top}listed.html": page(top, text=f"listed {edition}"),
        f"{top}logo.png": picture(),
        "/notes/same.html": page("renamed.html", "deleted.html", text="same"),
    }


def first_edition():
    notes = {f"/notes/{name}.html": page(text=f"{name} 1") for name in ("changed", "deleted", "renamed", "failing")}
    extra = {"/extra/": page("/extra/more.html", text="extra"), "/extra/more.html": page("/extra/", text="more")}
    return on_site(_manual("/v1/", 1) | notes | extra)


def second_edition():
    """The manual has moved to /v2/ and grown, and each of the notes has met the fate that it is named for."""
    return on_site(
        _manual("/v2/", 2, "new.html", "hopeful.html", "large.bin", "last.html")
        | {
            "/v1/": redirect("/v2/"),
            "/v2/new.html": page("/v2/guide.html", "/v2/last.html", text="new"),
            # Pre-rendered with a local link to a page that turns out not to exist.
            "/v2/hopeful.html": page("/v2/never.html", text="hopeful"),
            "/v2/large.bin": Answer(LARGE, headers={"ETag": '"large"'}),
            "/v2/last.html": page("/v2/new.html", text="last"),
            "/notes/changed.html": page("/notes/same.html", text="changed 2"),
            "/notes/renamed.html": redirect("/notes/new-name.html"),
            "/notes/new-name.html": page(text="renamed 2"),
            "/notes/failing.html": Answer(status=500),
        }
    )


def _stall(asked):
    head = f'HTTP/1.1 200 OK\r\nETag: "large"\r\nAccept-Ranges: bytes\r\nContent-Length: {len(LARGE)}\r\n\r\n'
    asked.connection.sendall(head.encode() + LARGE[:SENT_BEFORE_THE_STOP])
    asked.connection.recv(1)


def make(mirror, site):
    """A first copy, a run with another config, and an update that is stopped during the large download."""
    site.routes = first_edition()
    mirror.configure(*CONFIG).w3mir(env=through(site))
    (mirror / ".guest").write_text("\n".join(GUEST_CONFIG) + "\n")
    mirror.w3mir("-cfgfile", ".guest", env=through(site))

    site.routes = second_edition() | on_site({"/v2/large.bin": _stall})
    with subprocess.Popen([command("w3mir")], cwd=mirror.root, env=environment(**through(site))) as update:
        while SENT_BEFORE_THE_STOP not in [path.stat().st_size for path in (mirror / ".w3mir/partial").iterdir()]:
            assert update.poll() is None, "the update ended before the large download"
            time.sleep(0.1)
        update.send_signal(signal.SIGTERM)


def _without_owner(member):
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        make(Mirror(folder), Site())
        with tarfile.open(sys.argv[1], "x:gz") as archive:
            archive.add(folder, ".", filter=_without_owner)
