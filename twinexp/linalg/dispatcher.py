"""Separate compilation for numba: each function is optimised once, cached alone, and called by symbol.

By default numba copies every callee's LLVM IR into its caller, and optimises and emits it again at each
level of the call graph. This is the only module that extends numba's compiler classes.
"""

import inspect
import pickle
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from numba.core import serialize, sigutils, types
from numba.core.caching import NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult
from numba.core.registry import CPUDispatcher

from twinexp.clock import exclude_time
from twinexp.linalg import code_cache
from twinexp.linalg.target import hash_file, hash_target, hash_values

# LLVM does not inline a callee with more instructions than this, so its caller needs only the symbol.
_MAX_INLINED_INSTRUCTIONS = 150


class _Overload(NamedTuple):
    """One compiled signature of a function."""

    function_id: str
    argument_types: tuple[Any, ...]
    symbol: str


# A symbol's unique ID has 48 bits of the function's hash, which makes a collision negligible.
_UNIQUE_ID_HEX_DIGITS = 12
# Short enough for a file name under Windows' path length limit.
_KEY_HEX_DIGITS = 32

_DISPATCHERS: dict[str, SeparateDispatcher] = {}
_OVERLOADS_BY_LIBRARY: dict[Any, _Overload] = {}


def _hash_function(function: Any) -> str:
    return hash_values(function.__module__, function.__qualname__, hash_file(Path(inspect.getfile(function))))


class _SeparateLibrary(JITCodeLibrary):
    """Records its callees, and links in only those small enough to inline."""

    def __init__(self, codegen: Any, name: str) -> None:
        super().__init__(codegen, name)  # type: ignore[no-untyped-call]
        self.callees: list[_Overload] = []
        self.enable_object_caching()  # type: ignore[no-untyped-call]

    def add_linking_library(self, library: Any) -> None:
        callee = _OVERLOADS_BY_LIBRARY.get(library)
        if callee in self.callees:
            return
        if callee:
            self.callees.append(callee)
        if not callee or _is_inlinable(library._get_module_for_linking().get_function(callee.symbol)):
            super().add_linking_library(library)  # type: ignore[no-untyped-call]

    def _optimize_functions(self, module: Any) -> None:
        """Optimise each definition. numba's method also builds a pass manager for each declaration."""
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                manager, builder = self._codegen._function_pass_manager()
                manager.run(function, builder)


def _is_inlinable(function: Any) -> bool:
    instructions = (instruction for block in function.blocks for instruction in block.instructions)
    return next(islice(instructions, _MAX_INLINED_INSTRUCTIONS, None), None) is None


class _SortedReprSet(set[str]):
    def __repr__(self) -> str:
        return repr(sorted(self))


class _SeparateCompiler(Compiler):
    """Compiles into a `_SeparateLibrary`, under a deterministic symbol name."""

    def _compile_bytecode(self) -> Any:
        state = self.state
        # numba numbers symbols in compilation order, but a cached caller needs one name in every process.
        state.func_id.unique_id = int(state.func_id.func.function_id[:_UNIQUE_ID_HEX_DIGITS], 16)
        # The name also encodes the repr of the fastmath flags, and a set's order depends on the hash seed.
        state.flags.fastmath.flags = _SortedReprSet(state.flags.fastmath.flags)
        state.library = _SeparateLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
        return super()._compile_bytecode()  # type: ignore[no-untyped-call]


class _OverloadCache(NullCache):
    """Serialises one function's overloads. An entry names its callees, which are loaded or compiled first."""

    def __init__(self, function: Any) -> None:
        self._function = function

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        payload = code_cache.read_entry(self._make_key(signature))
        if payload is None:
            return None
        target_context.refresh()
        try:
            callees, reduced_result = pickle.loads(payload)
        except Exception:  # such as an argument's class that has since been moved
            return None
        if not all(map(_load_callee, callees)):
            return None
        return CompileResult._rebuild(target_context, *reduced_result)

    def save_overload(self, signature: Any, result: Any) -> None:
        if not result.library.has_dynamic_globals:  # those are addresses in this process
            with suppress(pickle.PicklingError):
                payload = serialize.dumps((result.library.callees, result._reduce()))
                code_cache.write_entry(self._make_key(signature), payload)

    def _make_key(self, signature: Any) -> str:
        argument_types = list(map(str, sigutils.normalize_signature(signature)[0]))
        digest = hash_values(hash_target(), self._function.function_id, argument_types)
        return f"{self._function.__name__}-{digest[:_KEY_HEX_DIGITS]}"


def _load_callee(callee: _Overload) -> bool:
    """Load or compile `callee`, and return whether its symbol is defined. LLVM aborts if it is not."""
    if callee.function_id not in _DISPATCHERS:
        return False
    dispatcher: Any = _DISPATCHERS[callee.function_id]
    dispatcher.compile(callee.argument_types)
    symbol: str = dispatcher.overloads[callee.argument_types].fndesc.mangled_name
    return symbol == callee.symbol


class SeparateDispatcher(CPUDispatcher):
    """A numba dispatcher that compiles separately and stores each overload in `code_cache`."""

    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        self.function_id = _hash_function(function)
        function.function_id = self.function_id  # the compiler and the cache receive only the function
        super().__init__(function, targetoptions=options, pipeline_class=_SeparateCompiler)
        self._has_python_wrapper = not options.get("no_cpython_wrapper")
        self._cache = _OverloadCache(function)
        _DISPATCHERS[self.function_id] = self

    def add_overload(self, result: Any) -> None:
        if self._has_python_wrapper:
            super().add_overload(result)
        else:  # numba would register a null entry point, and a call from Python would crash on it
            self.overloads[tuple(result.signature.args)] = result
        _OVERLOADS_BY_LIBRARY[result.library] = _Overload(
            self.function_id, tuple(result.signature.args), result.fndesc.mangled_name
        )

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Share one overload between calls with literal arguments and calls with variables."""
        return super().get_call_template(tuple(map(types.unliteral, args)), kws)

    def _compile_for_args(self, *args: Any, **kwargs: Any) -> Any:
        """numba calls this when Python passes argument types that have no overload in memory."""
        if not self._has_python_wrapper:
            raise TypeError(f"{self.py_func.__name__} has no Python wrapper: call it from compiled code.")
        with exclude_time():
            return super()._compile_for_args(*args, **kwargs)  # type: ignore[misc]
