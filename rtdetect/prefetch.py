"""Lets a kernel ask for memory before it needs it."""

from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

CACHE_LINE_BYTES = 64
FOR_READING, INTO_L2, DATA = 0, 2, 1


@intrinsic
def _prefetch_line(_: Any, address: types.Integer) -> tuple[Any, Any]:
    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        flags = [cgutils.int32_t(flag) for flag in (FOR_READING, INTO_L2, DATA)]
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *(flag.type for flag in flags)])
        function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        builder.call(function, [builder.inttoptr(arguments[0], cgutils.voidptr_t), *flags])

    return types.void(address), generate


@njit(cache=True, nogil=True, inline="always")
def prefetch_row(array: NDArray[Any], row: int) -> None:
    """A hint, so a row past the end does no harm."""
    start = types.int64(array.ctypes.data) + row * array.strides[0]
    for address in range(start, start + array.strides[0], CACHE_LINE_BYTES):
        _prefetch_line(address)  # type: ignore[call-arg]
