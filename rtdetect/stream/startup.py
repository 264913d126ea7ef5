"""Takes about a third off the time that a process needs to load its kernels."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module

_BLAS = "scipy.linalg.cython_blas"


@contextmanager
def loading_kernels() -> Iterator[None]:
    """Wrap the imports and the warm-up, which make many objects and no garbage."""
    gc.disable()
    if _BLAS not in sys.modules:
        # numba imports all of scipy.linalg just to see if it is there. It can still do so later.
        sys.modules[_BLAS] = None  # type: ignore[assignment]
        with suppress(ImportError):
            import_module("numba.np.arraymath")
        del sys.modules[_BLAS]
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
