import os
import stat

import pytest

from cgplab.errors import InputError
from cgplab.outputs import OutputFile


def note_file(path):
    return OutputFile(path, "a note", lambda file: file.read_bytes().startswith(b"note"))


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_replaced_file_keeps_its_links_and_its_mode(tmp_path, link):
    (real := tmp_path / "real").write_bytes(b"note, old and long")
    real.chmod(0o600)
    link(real, tmp_path / "link")
    note_file(tmp_path / "link").write(b"note")
    assert (real.read_bytes(), stat.S_IMODE(real.stat().st_mode)) == (b"note", 0o600)
    assert real.samefile(tmp_path / "link")
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("name", ["other", "link", "pipe", "loop", "folder", "other/below", "/dev/null", "/proc/a/b"])
def test_anything_else_is_refused_before_the_work(tmp_path, name):
    (tmp_path / "other").write_bytes(b"precious")
    (tmp_path / "link").symlink_to("other")
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "folder").mkdir()
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match=r"is not a note|is a folder|cannot be written"):
        note_file(tmp_path / name)
    assert (tmp_path / "other").read_bytes() == b"precious"


def test_a_file_that_appears_during_the_work_is_left_alone(tmp_path):
    destination = note_file(tmp_path / "a")
    (tmp_path / "a").write_bytes(b"precious")
    with pytest.raises(InputError, match="is not a note"):
        destination.write(b"note")


def test_an_empty_file_and_a_new_folder_are_taken(tmp_path):
    (tmp_path / "empty").touch()
    for path in (tmp_path / "empty", tmp_path / "new" / "deep" / "a"):
        note_file(path).write(b"note")
        assert path.read_bytes() == b"note"
