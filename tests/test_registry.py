"""The generic registry, on a temporary package of built-in modules."""

import sys
from importlib import import_module

import pytest

from twinexp.errors import InputError

PACKAGE = "registry_fixture"
PACKAGE_SOURCE = """\
from twinexp.registry import Registry

WIDGETS = Registry[str]("widget", (f"{__name__}.built_in",))
"""


def make_module_source(name):
    return f"from {PACKAGE} import WIDGETS\n\nWIDGETS.add_entry({name!r}, 'built-in {name}', __name__)\n"


@pytest.fixture
def registry(tmp_path, monkeypatch):
    sources = {
        "__init__.py": PACKAGE_SOURCE,
        "built_in/__init__.py": "",
        "built_in/first.py": make_module_source("square"),
        "built_in/nested/__init__.py": "",
        "built_in/nested/second.py": make_module_source("circle"),
    }
    for relative_path, source in sources.items():
        path = tmp_path / PACKAGE / relative_path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    yield import_module(PACKAGE).WIDGETS
    for module_name in [name for name in sys.modules if name.partition(".")[0] == PACKAGE]:
        del sys.modules[module_name]


def test_first_lookup_imports_built_in_modules_recursively(registry):
    assert registry.entries == {}
    assert registry.get_entry("circle") == "built-in circle"
    assert registry.list_names() == ["circle", "square"]


def test_built_in_module_can_be_imported_before_first_lookup(registry):
    import_module(f"{PACKAGE}.built_in.first")
    assert registry.list_names() == ["circle", "square"]


def test_plugin_can_add_and_replace_its_own_entry(registry):
    registry.add_entry("oval", "first version", "my_plugin")
    registry.add_entry("oval", "second version", "my_plugin")
    assert registry.list_names() == ["circle", "oval", "square"]
    assert registry.get_entry("oval") == "second version"


@pytest.mark.parametrize("module_name", ["my_plugin", f"{PACKAGE}.built_in_extras"])
def test_plugin_cannot_replace_built_in_entry_before_first_lookup(registry, module_name):
    with pytest.raises(InputError, match="'square' is a built-in widget"):
        registry.add_entry("square", "replacement", module_name)
    assert registry.get_entry("square") == "built-in square"


@pytest.mark.parametrize(
    ("name", "hint"), [("Sqare", "Did you mean 'square'"), ("zzz", "Choose from: circle, square")]
)
def test_unknown_name_raises_with_suggestion(registry, name, hint):
    with pytest.raises(InputError, match=f"Unknown widget '{name}'. {hint}"):
        registry.get_entry(name)
