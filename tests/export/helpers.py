"""Helpers of the export tests."""


def read_files(directory):
    """Return the content of each file in a directory, by name."""
    return {path.name: path.read_bytes() for path in directory.iterdir() if path.is_file()}


def read_entries(directory):
    """Return `read_files`, with None for each subdirectory."""
    return dict.fromkeys(path.name for path in directory.iterdir()) | read_files(directory)
