"""Files that are written whole."""

import os
import stat

from w3mirpy.base.files import write_whole


def test_a_private_file_is_never_open_to_others_while_it_is_replaced(tmp_path):
    target = tmp_path / "config"
    target.touch(0o600)

    def permissions():
        return [stat.S_IMODE(each.stat().st_mode) for each in tmp_path.iterdir()]

    def secret():
        assert permissions() == [0o600, 0o600]
        yield b"sesame"

    umask = os.umask(0o022)
    try:
        write_whole(target, secret())
    finally:
        os.umask(umask)
    assert (target.read_bytes(), permissions()) == (b"sesame", [0o600])
