import polars as pl
import pytest

from crossentropy.tables.files import open_table


@pytest.fixture
def saved(tmp_path):
    """Writes text or bytes to a file."""

    def save(content, name="table.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture
def read(saved):
    """All the columns of a file or of its content, as lists."""

    def columns(content, **options):
        with open_table(saved(content) if isinstance(content, str | bytes) else content, **options) as table:
            frame = table.reader.frame(table.selection(table.columns))
        assert isinstance(frame, pl.DataFrame)
        return frame.to_dict(as_series=False)

    return columns


@pytest.fixture
def in_pieces(monkeypatch):
    """So little memory that a file is cut into pieces of a kilobyte, and kept on disk."""
    monkeypatch.setenv("CROSSENTROPY_MEMORY", "8KB")
