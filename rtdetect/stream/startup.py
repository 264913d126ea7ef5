"""Loads a process's kernels about a third faster, and says when it has to compile them."""

import gc
import logging
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from typing import Any

OBJECTS_BETWEEN_COLLECTIONS = 200_000  # not never, since compiling does make garbage
WAKE_S = 0.1

log = logging.getLogger(__name__)


@contextmanager
def loading_kernels(stop: threading.Event) -> Iterator[None]:
    """Wrap the imports and the warm-up, which make many objects and little garbage."""
    loaded = threading.Event()
    threading.Thread(target=_exit_if_stopped, args=(stop, loaded), daemon=True).start()
    thresholds = gc.get_threshold()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    load_numba()
    try:
        yield
    finally:
        loaded.set()
        gc.freeze()
        gc.set_threshold(*thresholds)


@cache
def load_numba() -> None:
    """Import numba, and have it say when it first meets a kernel that is not in its cache."""
    if "scipy" not in sys.modules:
        # numba imports all of scipy.linalg just to see if it is there. It can still do so later.
        sys.modules["scipy"] = None  # type: ignore[assignment]
        with suppress(ImportError):
            import_module("numba.np.arraymath")
        del sys.modules["scipy"]
    from numba.core import event

    context = _start_runtime()
    # Reading the cache would also load how to compile all that numba supports, which takes 7 MB.
    context.refresh = lambda: None

    class OnCompiling(event.Listener):
        said = False

        def on_start(self, compiling: event.Event) -> None:
            vars(context).pop("refresh", None)  # which brings back numba's own
            module = compiling.data["dispatcher"].py_func.__module__
            if not self.said and module.startswith("rtdetect."):
                self.said = True
                package = module.split(".")[1]
                log.info("Compiling kernels for %s; later runs will start at once.", package)

        def on_end(self, compiling: event.Event) -> None:
            pass

    event.register("numba:compile", OnCompiling())


def _start_runtime() -> Any:
    """At every start numba compiles a few tiny helpers. Optimising them takes 5 MB for nothing."""
    from numba.core.registry import cpu_target
    from numba.core.runtime.nrt import rtsys

    config: Any = import_module("numba.core.config")  # whose names mypy cannot see

    context = cpu_target.target_context  # first, since it keeps the level that it is made with
    level, config.OPT = config.OPT, 0
    rtsys.initialize(context)
    config.OPT = level
    return context


def _exit_if_stopped(stop: threading.Event, loaded: threading.Event) -> None:
    """Compiling cannot be interrupted, and there is nothing yet to wind up."""
    while not loaded.wait(WAKE_S):
        if stop.is_set():
            os._exit(0)
