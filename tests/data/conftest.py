import pytest

from twinexp.data.loading import load_datasets
from twinexp.data.spec import DatasetSpec


@pytest.fixture
def load_dataset(tmp_path):
    """Return a function that writes `content` to a file, unless it is None, and loads that file."""

    def write_and_load(content, file_name="data.csv", **keys):
        if content is not None:
            (tmp_path / file_name).write_bytes(content if isinstance(content, bytes) else content.encode())
        (dataset,) = load_datasets(DatasetSpec(path=file_name, **keys), tmp_path)
        return dataset

    return write_and_load
