import pytest


@pytest.fixture
def write_file(tmp_path):
    """Return a function that writes text or bytes to a file in `tmp_path`, and returns its path."""

    def write_content(content, name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_content
