import json
import shutil
import sys

import pytest

from twinexp.experiment.loaded_sources import unload_edited_sources

PLUGIN = """
import importlib, importlib.util, runpy
from twinexp import optimizer

def load_from_spec():
    spec = importlib.util.spec_from_file_location("unregistered", "position_helper.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module

def load_position():
    return {expression}

POSITION = {eager_position}

@optimizer("constant")
def constant(search):
    while True:
        yield [[POSITION or load_position()] * search.dimensions]
"""
LOADERS = {
    "import_module": "importlib.import_module('position' + '_helper').POSITION",
    "__import__": "__import__('position_helper').POSITION",
    "spec": "load_from_spec().POSITION",
    "runpy": "runpy.run_path('position_helper.py')['POSITION']",
}


@pytest.fixture
def configure_plugin(project, monkeypatch):
    monkeypatch.chdir(project.directory)
    monkeypatch.syspath_prepend(project.directory)
    helper_path = project.directory / "position_helper.py"
    helper_path.write_text("POSITION = 0.5\n")
    project.config |= {
        "methods": {"Custom": {"optimizer": "constant"}, "Untuned": {"optimizer": "none"}},
        "space": {"c1": {"low": 1.0, "high": 5.0, "scale": "linear"}},
        "budget": 1,
    }

    def write_plugin(loader, is_lazy):
        source = PLUGIN.format(
            expression=LOADERS[loader], eager_position="None" if is_lazy else "load_position()"
        )
        (project.directory / "plugin.py").write_text(source)

    yield write_plugin
    helper_path.unlink()
    unload_edited_sources()
    sys.modules.pop("position_helper", None)


def get_searched_values(results):
    return {json.loads(params)["c1"] for params in results.history["params"]}


@pytest.mark.parametrize("loader", LOADERS)
@pytest.mark.parametrize("is_lazy", [False, True])
def test_edited_helper_invalidates_cache(project, configure_plugin, loader, is_lazy):
    configure_plugin(loader, is_lazy)
    assert get_searched_values(project.run_experiment()) == {3.0}
    cached_times = [path.stat().st_mtime_ns for path in project.list_cache_files()]
    project.run_experiment()
    assert [path.stat().st_mtime_ns for path in project.list_cache_files()] == cached_times
    (project.directory / "position_helper.py").write_text("POSITION = 0.25\n")
    results = project.run_experiment()
    assert (get_searched_values(results), results.run["computed_cells"]) == ({2.0}, 4)


def test_helper_edited_in_copied_project_invalidates_cache(
    project, configure_plugin, tmp_path_factory, monkeypatch
):
    configure_plugin("runpy", is_lazy=True)
    project.run_experiment()
    copy_directory = shutil.copytree(project.directory, tmp_path_factory.mktemp("copy"), dirs_exist_ok=True)
    (copy_directory / "position_helper.py").write_text("POSITION = 0.25\n")
    monkeypatch.chdir(copy_directory)
    assert get_searched_values(project.run_experiment(out=copy_directory / "out")) == {2.0}
