"""The compiled-code cache, in subprocesses that import a copy of the package with two tiny functions."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from numba.core import config
from numba.core.dispatcher import Dispatcher

from twinexp.estimators.registry import list_classifier_names
from twinexp.linalg import code_cache, target

pytestmark = [
    pytest.mark.sets_own_cpu,
    pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's cache directory and rlimits"),
]

CALLEE_SOURCE = """
from twinexp.linalg import dispatcher
from twinexp.linalg.jit import jit_internal
from twinexp.linalg.nested.constants import FACTOR

dispatcher._MAX_INLINED_INSTRUCTIONS = 0  # so that even this function is linked by symbol

@jit_internal
def scale_value(value):
    return FACTOR * value
"""
CALLER_SOURCE = """
from twinexp.linalg.callee import scale_value
from twinexp.linalg.jit import jit_entry
from twinexp.linalg.target import LANES

@jit_entry
def compute_value(value):
    return scale_value(value) + 1

@jit_entry
def get_lane_count():
    return LANES
"""
REPORT_SOURCE = """
import json
from twinexp.linalg.caller import compute_value, scale_value
values = [compute_value(argument) for argument in ARGUMENTS]
compilations = sum(sum(function.stats.cache_misses.values()) for function in (compute_value, scale_value))
print(json.dumps([values, compilations]))
"""
# Expected reports: the computed values, and the number of compilations.
COMPILED = [[31], 2]
LOADED = [[31], 0]


class Installation:
    def __init__(self, root):
        self.root = root
        self.linalg_directory = root / "twinexp" / "linalg"
        self.package_cache = self.linalg_directory / "__pycache__" / "twinexp-compiled"
        self.user_cache = root / "home" / ".cache" / "twinexp-compiled"
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(Path(target.__file__).parent, self.linalg_directory, ignore=ignored)
        shutil.copy(target.PACKAGE_DIRECTORY / "clock.py", self.linalg_directory.parent)
        (self.linalg_directory.parent / "__init__.py").touch()
        (self.linalg_directory / "nested").mkdir()
        (self.linalg_directory / "nested" / "constants.py").write_text("FACTOR = 3\n")
        (self.linalg_directory / "callee.py").write_text(CALLEE_SOURCE)
        (self.linalg_directory / "caller.py").write_text(CALLER_SOURCE)

    def start_script(self, source, **variables):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("NUMBA_", "XDG_", "TWINEXP_"))}
        overrides = {
            "HOME": str(self.root / "home"),
            "PYTHONPATH": str(self.root),
            "PYTHONDONTWRITEBYTECODE": "1",
        }
        command = [sys.executable, "-W", "error", "-c", source]
        return subprocess.Popen(
            command, cwd=self.root, env=inherited | overrides | variables, stdout=subprocess.PIPE
        )

    def run_report(self, setup="", arguments=(10,), **variables):
        """Return the computed values and the number of compilations."""
        source = f"ARGUMENTS = {arguments}\n{setup}\n{REPORT_SOURCE}"
        return read_output(self.start_script(source, **variables))

    def make_read_only(self):
        """Create a file at the cache directory's path, since permissions do not apply to root."""
        self.package_cache.parent.touch()


def read_output(process):
    output = process.communicate()[0]
    assert process.returncode == 0
    return json.loads(output)


@pytest.fixture
def installation(tmp_path):
    return Installation(tmp_path)


@pytest.fixture
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "user"))
    return tmp_path / "twinexp-compiled"


def test_read_only_install_uses_the_user_cache(installation):
    installation.make_read_only()
    assert [installation.run_report(), installation.run_report()] == [COMPILED, LOADED]
    assert len(list(installation.user_cache.iterdir())) == 2


def test_read_only_install_without_a_home_directory_runs_uncached(installation):
    installation.make_read_only()
    paths = set(installation.root.rglob("*"))
    no_passwd_entry = "import os, pwd; del os.environ['HOME']; pwd.getpwuid = {}.__getitem__"
    assert installation.run_report(no_passwd_entry) == COMPILED
    assert installation.run_report(HOME=os.devnull) == COMPILED
    assert set(installation.root.rglob("*")) == paths


def test_full_disk_leaves_no_partial_file(installation):
    size_limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert installation.run_report(size_limit) == COMPILED
    assert [*installation.package_cache.iterdir(), *installation.user_cache.iterdir()] == []


def test_truncated_caller_or_callee_is_compiled_again(installation):
    installation.run_report(PYTHONHASHSEED="0")
    # The hash seeds differ because the callee's symbol must be the same in every process.
    for name, hash_seed in [("compute_value", "2"), ("scale_value", "1")]:
        [path] = installation.package_cache.glob(f"{name}-*")
        os.truncate(path, path.stat().st_size // 2)
        assert installation.run_report(PYTHONHASHSEED=hash_seed) == [[31], 1]
    assert installation.run_report() == LOADED


def test_concurrent_cold_processes_store_each_signature_under_its_own_key(installation):
    orders = [(10, 0.5), (0.5, 10), (10, 0.5)]
    processes = [installation.start_script(f"ARGUMENTS = {order}\n{REPORT_SOURCE}") for order in orders]
    assert [read_output(process)[0] for process in processes] == [[31, 2.5], [2.5, 31], [31, 2.5]]
    assert installation.run_report(arguments=(0.5, 10)) == [[2.5, 31], 0]


def test_each_cpu_and_library_version_has_its_own_entries(installation):
    assert installation.run_report() == COMPILED
    assert installation.run_report(NUMBA_CPU_NAME="generic") == COMPILED
    assert installation.run_report(NUMBA_CPU_FEATURES="") == COMPILED
    for library in ("numba", "llvmlite", "numpy"):
        assert installation.run_report(f"import numba, {library}; {library}.__version__ += '.1'") == COMPILED
    assert installation.run_report() == LOADED


def test_each_lane_count_has_its_own_entries(installation):
    source = "from twinexp.linalg.caller import get_lane_count; print(get_lane_count())"
    assert [read_output(installation.start_script(source, TWINEXP_LANES=lanes)) for lanes in ("4", "8")] == [
        4,
        8,
    ]


def test_editing_a_constant_in_a_subpackage_invalidates_the_cache(installation):
    installation.run_report()
    (installation.linalg_directory / "nested" / "constants.py").write_text("FACTOR = 4\n")
    assert installation.run_report() == [[41], 2]


def test_callee_edited_during_a_run_is_not_served_after_the_edit_is_reverted(installation):
    path = installation.linalg_directory / "callee.py"
    edited_source = CALLEE_SOURCE.replace("FACTOR * value", "-value")
    edit = f"import pathlib, twinexp.linalg.jit; pathlib.Path({str(path)!r}).write_text({edited_source!r})"
    assert installation.run_report(edit) == [[-9], 2]
    path.write_text(CALLEE_SOURCE)
    assert installation.run_report() == COMPILED


def test_numba_cache_dir_replaces_the_package_cache(installation):
    assert installation.run_report(NUMBA_CACHE_DIR=str(installation.root / "custom")) == COMPILED
    assert len(list((installation.root / "custom" / "twinexp-compiled").iterdir())) == 2
    assert not installation.package_cache.exists() and not installation.user_cache.exists()


@pytest.mark.parametrize("index", [0, 31, 32, -1])
def test_flipped_bit_is_a_cache_miss(cache_directory, index):
    code_cache.write_entry("key", b"payload")
    assert code_cache.read_entry("key") == b"payload"
    content = bytearray((cache_directory / "key").read_bytes())
    content[index] ^= 1
    (cache_directory / "key").write_bytes(content)
    assert code_cache.read_entry("key") is None


def test_renamed_entry_is_a_cache_miss(cache_directory):
    code_cache.write_entry("key", b"payload")
    (cache_directory / "key").rename(cache_directory / "other")
    assert code_cache.read_entry("other") is None


def test_user_cache_with_another_owner_is_ignored(cache_directory, monkeypatch):
    cache_directory.touch()
    code_cache.write_entry("key", b"payload")
    assert code_cache.read_entry("key") == b"payload"
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    assert code_cache.read_entry("key") is None
    assert not code_cache.is_writable()


def test_least_recently_used_entries_are_evicted(cache_directory, monkeypatch):
    for seconds, key in enumerate("abcd"):
        code_cache.write_entry(key, bytes(1000))
        os.utime(cache_directory / key, (seconds, seconds))
    code_cache.read_entry("a")
    monkeypatch.setattr(code_cache, "MAX_DIRECTORY_BYTES", 2500)
    code_cache._evict_least_recently_used.cache_clear()
    code_cache.write_entry("e", bytes(1000))
    assert sorted(path.name for path in cache_directory.iterdir()) == ["a", "d", "e"]


def test_every_file_with_a_compiled_function_is_hashed():
    list_classifier_names()  # imports every family
    modules = [module for name, module in sys.modules.items() if name.startswith("twinexp.")]
    functions = [
        value for module in modules for value in vars(module).values() if isinstance(value, Dispatcher)
    ]
    paths = {Path(function.py_func.__code__.co_filename) for function in functions}
    assert paths <= set(target.list_compiled_sources())
    assert all(any(target.PACKAGE_DIRECTORY.glob(pattern)) for pattern in target.COMPILED_SOURCES)
