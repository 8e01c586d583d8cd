"""How the model's functions are compiled with numba."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import numba
import xxhash
from llvmlite import ir  # type: ignore[import-untyped]
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable

# Without numba's runtime a function cannot allocate, and its array views cost nothing: with it,
# each view of a row is an atomic reference count.
# "contract" lets a product and a sum be one instruction. It changes no order of additions.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "fastmath": {"contract"}}
_OPTIONS["no_cfunc_wrapper"] = True  # Nothing calls them from C, and it takes time to compile.

_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that Python calls. It releases the GIL, and is cached on disk."""
    # numba's cache watches only the kernel's own file, and would keep running the old code of a
    # changed `part` from another. The cache's file is named after the function.
    function.__qualname__ += f"_{xxhash.xxh32_hexdigest(_SOURCES)}"
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # No folder is writable: compile at every start.
        compiled.enable_caching()
    return cast(F, compiled)


def part[F: Callable[..., Any]](function: F) -> F:
    """Let kernels call a function. Called from Python, it is still plain Python."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


@intrinsic
def _prefetch(_: Any, array: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        pointer, number = cgutils.voidptr_t, cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        call = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(call, [builder.bitcast(data, pointer), number(0), number(2), number(1)])

    return numba.void(array), emit


# In a kernel, asks the processor for an array's first entry, and does not wait for it.
prefetch = cast(Callable[[Any], None], _prefetch)
