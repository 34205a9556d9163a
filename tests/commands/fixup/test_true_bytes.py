"""A file whose links are not rewritten is kept as it was served, under its own name."""

import tarfile

from support.downloads import FILES, ROUTES
from support.places import TESTS


def assert_as_served(mirror):
    files = {name: data for name, data in mirror.files().items() if name != "index.html"}
    assert files == files | {name: answer.body for name, answer in FILES.items()}
    assert [name for name in files if name not in FILES and not name.startswith("_w3mir/")] == []
    assert mirror.links("index.html") == list(FILES)
    mirror.w3mir("verify")


def test_a_new_mirror(serve, mirror):
    mirror.of(serve(ROUTES), "Fixup: offline").w3mir()
    assert_as_served(mirror)


def test_w3mfix_gives_a_released_mirror_its_bytes_back(mirror, tmp_path):
    with tarfile.open(TESTS / "released/downloads-2.0.0.tar.gz") as tar:
        for member in filter(tarfile.TarInfo.isfile, tar):
            (mirror / member.name).parent.mkdir(parents=True, exist_ok=True)
            (mirror / member.name).write_bytes(tar.extractfile(member).read())
    assert "exam.pdf.html" in mirror.files()
    mirror.w3mir("verify")
    mirror.w3mir("disc", tmp_path / "disc")
    mirror.w3mfix()
    assert_as_served(mirror)
