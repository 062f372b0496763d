import pytest

import pcakm
from pcakm.io.writing import atomically, write_text


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    path = tmp_path / "report.html"
    path.write_text("old")

    def fail_halfway():
        with atomically(path) as scratch:
            scratch.write_text("half")
            raise OSError("disk full")

    with pytest.raises(OSError, match="disk full"):
        fail_halfway()
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_private_file_stays_private(tmp_path):
    path = tmp_path / "model.json"
    path.touch(0o600)
    write_text(path, "new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(pcakm.InputError, match="nowhere does not exist"):
        write_text(tmp_path / "nowhere" / "file", "")
