"""FTP trees, through the commands."""

import os

import pytest
from support.ftp_server import ftp_server
from support.secrets import PASSWORD, USER, assert_kept

TREE = {
    "pub/README": b"read\r\nme",
    "pub/index.html": b'<a href="sub/data.bin">data</a>',
    "pub/sub/data.bin": bytes(range(256)) * 999,
    "pub/sub/<b> bü #1%.txt": b"odd",
    "pub/x/x/x/deep.txt": b"deep",
    "pub/empty.txt": b"",
    "elsewhere/far.txt": b"far",
}


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "ftp"
    for name, data in TREE.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
    for name, target in {"latest": "sub", "far.txt": "../elsewhere/far.txt", "sub/up": "..", "sub/here": "."}.items():
        (root / "pub" / name).symlink_to(target)
    return root


def documents(mirror):
    return {name: data for name, data in mirror.files().items() if not name.endswith("_listing.html")}


@pytest.mark.parametrize("options", [{}, {"without": ["MLSD", "EPSV"], "most": 1}], ids=["mlsd", "list, one client"])
def test_a_tree_is_copied_and_updated(root, mirror, options):
    expected = {name[4:]: data for name, data in TREE.items() if name.startswith("pub/") and "<" not in name}
    expected |= {"far.txt": b"far", "latest/data.bin": TREE["pub/sub/data.bin"]}
    expected |= {f"{folder}/_b_ bü #1%.txt": b"odd" for folder in ("sub", "latest")}
    with ftp_server(root, **options) as server:
        mirror.of(server, "Options: remove", path="/pub").w3mir()
        assert documents(mirror) == expected and not mirror.dangling()
        assert "&lt;b&gt; bü" in mirror.text("sub/_listing.html")
        assert "../_listing.html" in mirror.links("sub/_listing.html")
        assert int((mirror / "README").stat().st_mtime) == int((root / "pub/README").stat().st_mtime)
        (root / "pub/README").write_bytes(b"same size"[:8])
        os.utime(root / "pub/README", (0, 1e9))
        (root / "pub/empty.txt").unlink()
        server.commands.clear()
        mirror.w3mir()
        assert server.retrieved() == ["/pub/README"]
    del expected["empty.txt"]
    assert documents(mirror) == expected | {"README": b"same siz"}


def test_a_login(root, mirror):
    with ftp_server(root, login=(USER, PASSWORD)) as server:
        assert "refused an anonymous login" in mirror.of(server, path="/elsewhere/").w3mir(expect=1).err
        ran = mirror.w3mir("-d", "1", "-e", f"Auth-User: {USER}", "-e", f"Auth-Passwd: {PASSWORD}")
        single = mirror.w3mir("-s", server.url.replace("//", f"//{USER}:{PASSWORD}@") + "/elsewhere/far.txt")
    assert documents(mirror) == {"far.txt": b"far"} and b"far" in single.stdout
    assert_kept(mirror, ran, single)
