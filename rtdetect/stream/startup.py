"""Loads a process's kernels about a third faster, and lets it be stopped meanwhile."""

import gc
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module

OBJECTS_BETWEEN_COLLECTIONS = 200_000  # not never, since compiling does make garbage
WAKE_S = 0.1
_BLAS = "scipy.linalg.cython_blas"


@contextmanager
def loading_kernels(stop: threading.Event) -> Iterator[None]:
    """Wrap the imports and the warm-up, which make many objects and little garbage."""
    loaded = threading.Event()
    threading.Thread(target=_exit_if_stopped, args=(stop, loaded), daemon=True).start()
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
        loaded.set()
        gc.freeze()
        gc.set_threshold(*thresholds)


def _exit_if_stopped(stop: threading.Event, loaded: threading.Event) -> None:
    """Compiling cannot be interrupted, and there is nothing yet to wind up."""
    while not loaded.wait(WAKE_S):
        if stop.is_set():
            os._exit(0)
