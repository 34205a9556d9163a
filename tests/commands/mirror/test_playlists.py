"""HLS video, made by ffmpeg, is copied so that ffprobe reads it from disk."""

import json
import re
import subprocess

import pytest
from support.site import Answer, page

SECONDS, FRAMES = 3, 30
VIDEO = '<video src="/v/master.m3u8"></video>'


def stream(folder, *flags):
    """The routes of a playlist with three segments."""
    folder.mkdir()
    source = ["-f", "lavfi", "-i", f"testsrc=d={SECONDS}:r=10:s=64x48", "-c:v", "libx264", "-g", "10"]
    hls = ["-f", "hls", "-hls_time", "1", "-hls_playlist_type", "vod", *flags, "list.m3u8"]
    subprocess.run(["ffmpeg", "-v", "error", *source, *hls], cwd=folder, check=True)
    return {f"/v/{path.name}": Answer(path.read_bytes(), type="application/octet-stream") for path in folder.iterdir()}


def frames_in(path, *more_flags):
    """With no protocol that could reach the site."""
    flags = ["-protocol_whitelist", "file,crypto,data", "-count_frames", "-show_streams", "-of", "json", *more_flags]
    probed = subprocess.run(["ffprobe", "-v", "error", *flags, path], capture_output=True, timeout=20)
    assert (probed.returncode, probed.stderr) == (0, b"")
    return int(json.loads(probed.stdout)["streams"][0]["nb_read_frames"])


def master():
    variants = [(100, "low.m3u8"), (900, "$SITE/v/list.m3u8"), (500, "middle.m3u8")]
    lines = [f'#EXT-X-STREAM-INF:BANDWIDTH={rate},CODECS="avc1.4d,x"\r\n{uri}\r\n' for rate, uri in variants]
    return Answer("#EXTM3U\r\n" + "".join(lines), type="application/x-mpegURL")


def test_only_the_best_variant_is_fetched(mirror, serve, tmp_path):
    site = serve({"/": page(VIDEO), "/v/master.m3u8": master(), **stream(tmp_path / "made")})
    mirror.of(site).w3mir()
    assert frames_in(mirror / "v/master.m3u8") == FRAMES
    assert not {"/v/low.m3u8", "/v/middle.m3u8"} & set(site.asked())


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["", "Layout: by-kind"])
@pytest.mark.parametrize("form", ["fmp4", "one file", "spaces and letters", "live", "signed addresses"])
def test_forms_of_playlist(mirror, serve, tmp_path, form, layout):
    flags = {
        "fmp4": ["-hls_segment_type", "fmp4"],
        "one file": ["-hls_flags", "single_file"],
    }
    routes = stream(tmp_path / "made", *flags.get(form, []))
    playlist = routes["/v/list.m3u8"]
    if form == "spaces and letters":
        playlist.body = playlist.body.replace(b"list1.ts", b"Teil%20f%C3%BCnf.ts")
        routes["/v/Teil fünf.ts"] = routes.pop("/v/list1.ts")
    if form == "live":
        playlist.body = playlist.body.replace(b"#EXT-X-ENDLIST\n", b"").replace(b"#EXT-X-PLAYLIST-TYPE:VOD\n", b"")
    if form == "signed addresses":
        for number in range(SECONDS):
            playlist.body = playlist.body.replace(b"list%d.ts" % number, b"/part?n=%d&sig=a%%2Fb" % number)
            routes[f"/part?n={number}&sig=a%2Fb"] = routes.pop(f"/v/list{number}.ts")
    site = serve({"/": page(VIDEO), "/v/master.m3u8": master(), **routes})
    mirror.of(site, layout).w3mir()
    assert frames_in(next(mirror.root.rglob("master.m3u8"))) == FRAMES
    mirror.w3mir("verify")


@pytest.mark.slow
def test_a_key_is_copied_and_relinked(mirror, serve, tmp_path):
    key = bytes(range(16))
    (tmp_path / "secret").write_bytes(key)
    (tmp_path / "key info").write_text(f"/keys/get?id=1\n{tmp_path / 'secret'}\n")
    routes = stream(tmp_path / "made", "-hls_key_info_file", tmp_path / "key info")
    routes["/keys/get?id=1"] = Answer(key, type="application/octet-stream")
    mirror.of(serve({"/": page(VIDEO), "/v/master.m3u8": master(), **routes})).w3mir()
    (reference,) = re.findall('URI="(.*?)"', mirror.text("v/list.m3u8"))
    assert (mirror / "v" / reference).read_bytes() == key
    assert mirror.files()["v/list2.ts"] == routes["/v/list2.ts"].body
    assert frames_in(mirror / "v/master.m3u8", "-allowed_extensions", "ALL") == FRAMES
