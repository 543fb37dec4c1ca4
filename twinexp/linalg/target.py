"""Everything outside a function's own file that determines its machine code."""

import hashlib
import os
import sys
from functools import cache
from pathlib import Path

import llvmlite
import numba
import numpy as np
from numba.core import codegen, config
from numba.core.registry import cpu_target

PACKAGE_DIRECTORY = Path(__file__).parents[1]
# Glob patterns, relative to the package, of every file that defines a compiled function or a constant in one.
COMPILED_SOURCES = (
    "linalg/**/*.py",
    "kernels/**/*.py",
    "solvers/**/*.py",
    "engine/distances.py",
    "engine/voting.py",
    "estimators/svm/**/*.py",
)
_NUMBA_SETTINGS = (
    "OPT",
    "BOUNDSCHECK",
    "LOOP_VECTORIZE",
    "SLP_VECTORIZE",
    "DEBUGINFO_DEFAULT",
    "DEBUG_NRT",
    "USING_SVML",
)


def _choose_lane_count() -> int:
    """Return the number of float64 values in a SIMD vector.

    TWINEXP_LANES overrides it on any CPU, because LLVM splits vectors that are wider than the registers.
    """
    override = os.environ.get("TWINEXP_LANES")
    if override in ("4", "8"):
        return int(override)
    features = vars(config)["CPU_FEATURES"]
    if features is None:
        features = codegen.get_host_cpu_features()
    return 8 if "+avx512f" in features else 4


def hash_values(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()


@cache
def _hash_file_version(path: Path, modified_ns: int, size: int) -> str:
    """Hash a file's content. `modified_ns` and `size` only extend the memoisation key."""
    return hashlib.sha256(path.read_bytes()).hexdigest()


def hash_file(path: Path) -> str:
    status = path.stat()
    return _hash_file_version(path, status.st_mtime_ns, status.st_size)


def list_compiled_sources() -> list[Path]:
    paths = (path for pattern in COMPILED_SOURCES for path in PACKAGE_DIRECTORY.glob(pattern))
    return sorted(path for path in paths if path.is_file())


LANES = _choose_lane_count()
# Computed at import, so that it describes the code in memory even if the files are edited later.
_SOURCE_HASH = hash_values(*map(hash_file, list_compiled_sources()))


@cache
def hash_target() -> str:
    """Hash the sources, the library versions, the CPU and numba's code generation settings."""
    versions = [
        sys.version,
        sys.implementation.cache_tag,
        numba.__version__,
        llvmlite.__version__,
        np.__version__,
    ]
    cpu = cpu_target.target_context.codegen().magic_tuple()
    settings = [vars(config).get(name) for name in _NUMBA_SETTINGS]
    return hash_values(_SOURCE_HASH, versions, cpu, LANES, settings)
