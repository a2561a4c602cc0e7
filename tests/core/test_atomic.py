import pytest

from viewshift.atomic import atomic_write, write_text


def test_an_interrupted_write_keeps_the_old_file_and_leaves_nothing(tmp_path):
    path = tmp_path / "file"
    write_text(path, "old")

    def interrupted():
        with atomic_write(path) as file:
            file.write(b"new")
            assert path.read_text() == "old"
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [(each, each.read_text()) for each in tmp_path.iterdir()] == [(path, "old")]


def test_an_error_names_the_real_file(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent/file"):
        write_text(tmp_path / "absent" / "file", "text")


def test_text_that_names_a_file_that_is_not_utf_8_is_written(tmp_path):
    write_text(tmp_path / "page.html", "caf\udce9.csv")
    assert (tmp_path / "page.html").read_text() == r"caf\udce9.csv"
