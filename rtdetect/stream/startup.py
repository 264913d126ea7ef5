"""Takes about a third off the time that a process needs to load its kernels."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module

OBJECTS_BETWEEN_COLLECTIONS = 200_000  # not never, since compiling does make garbage
_BLAS = "scipy.linalg.cython_blas"


@contextmanager
def loading_kernels() -> Iterator[None]:
    """Wrap the imports and the warm-up, which make many objects and little garbage."""
    thresholds = gc.get_threshold()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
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
        gc.set_threshold(*thresholds)
