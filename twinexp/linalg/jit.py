"""The decorators that compile numerical functions, and their numba options.

An entry function is called from Python. An internal function is called only from compiled code, which saves
compiling a Python wrapper. An ordered function evaluates floating-point sums as written, so equal inputs give
equal bits at any array index. The others let the compiler reassociate sums in order to vectorise them.
"""

from collections.abc import Callable
from typing import Any, Protocol

from numba import extending

from twinexp.linalg.dispatcher import SeparateDispatcher

# An unset option would be inherited from whichever caller is compiled first.
_DEFAULT_OPTIONS = {
    "nopython": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "fastmath": False,
    "forceinline": False,
    "_nrt": True,
}
_REASSOCIATION_FLAGS = {"contract", "reassoc", "nsz"}


class CompiledFunction[**P, R](Protocol):
    """A numba dispatcher with the signature of the function that it compiles."""

    py_func: Callable[P, R]

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R: ...

    def compile(self, signature: tuple[Any, ...]) -> object:
        """Compile the overload for these numba argument types, or load it from the cache."""


class JitDecorator:
    """Compiles a function with fixed numba options."""

    def __init__(self, **options: Any) -> None:
        self._options = _DEFAULT_OPTIONS | options

    def __call__[**P, R](self, function: Callable[P, R]) -> CompiledFunction[P, R]:
        return SeparateDispatcher(function, dict(self._options))

    def with_options(self, **options: Any) -> JitDecorator:
        """Return a decorator in which `options` override this one's."""
        return JitDecorator(**self._options | options)


def jitable[F: Callable[..., Any]](function: F) -> F:
    """Leave `function` as Python code, and let compiled functions call it too."""
    extending.register_jitable(function)
    return function


# Declares a function that emits LLVM IR. Callers omit its first parameter, the typing context.
intrinsic: Callable[[Callable[..., Any]], Any] = extending.intrinsic

jit_entry = JitDecorator(nogil=True, fastmath=_REASSOCIATION_FLAGS)
jit_entry_ordered = JitDecorator(nogil=True)

jit_internal_allocating = JitDecorator(fastmath=_REASSOCIATION_FLAGS, no_cpython_wrapper=True)
jit_internal_ordered_allocating = JitDecorator(no_cpython_wrapper=True)
# These cannot allocate. They skip reference counting, which would cost a fifth of an SMO solve.
jit_internal = jit_internal_allocating.with_options(_nrt=False)
jit_internal_ordered = jit_internal_ordered_allocating.with_options(_nrt=False)
# Inlined before type inference, so the caller's floating-point options apply.
jit_inline = jit_internal_ordered.with_options(inline="always")
