import textwrap

import pytest

from twinexp.experiment.loading import load_experiment


@pytest.fixture
def load_yaml(tmp_path):
    """Return a function that loads YAML text as my.yaml, in the directory of the test's other files."""

    def load_yaml(text, *overrides, **options):
        path = tmp_path / "my.yaml"
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return load_experiment(path, overrides, **options)

    return load_yaml
