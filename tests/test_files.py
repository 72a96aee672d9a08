import pytest

from preabridge.errors import InputError
from preabridge.files import spare_inputs, write_whole, written_whole


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_files_appear_together_or_not_at_all(tmp_path):
    paths = tmp_path / "old", tmp_path / "new"
    write_whole(paths[0], b"before")
    with pytest.raises(KeyboardInterrupt), written_whole(*paths) as drafts:
        drafts[0].write_text("half")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"old": "before"}
    with written_whole(*paths) as drafts:
        for draft in drafts:
            draft.write_text("after")
    assert contents(tmp_path) == {"old": "after", "new": "after"}


def test_a_folder_is_not_written_over(tmp_path):
    with pytest.raises(InputError, match="a folder has that name"):
        write_whole(tmp_path, b"")


def test_an_input_is_known_under_another_name(tmp_path):
    (tmp_path / "ratings.csv").touch()
    (tmp_path / "other.csv").touch()
    (tmp_path / "link.csv").symlink_to("ratings.csv")
    inputs = [None, "demo", tmp_path / "ratings.csv"]
    spare_inputs("--out", tmp_path / "other.csv", inputs)
    with pytest.raises(InputError, match=r"--out would overwrite .*ratings\.csv"):
        spare_inputs("--out", tmp_path / "link.csv", inputs)
