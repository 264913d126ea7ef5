"""Real-time activity detection from silhouettes."""

from importlib import import_module
from typing import TYPE_CHECKING

from rtdetect import kernel_cache

if TYPE_CHECKING:
    from rtdetect.api import detect
    from rtdetect.errors import InputError
    from rtdetect.events import Event
    from rtdetect.recognition.detector import Detector
    from rtdetect.stream.subscriber import subscribe

__all__ = ["Detector", "Event", "InputError", "detect", "subscribe"]

kernel_cache.ensure_writable()  # before any module with a kernel is imported

# Loaded on first use, so that a subscriber pays for neither numba nor OpenCV.
_HOMES = {
    "Detector": "recognition.detector",
    "Event": "events",
    "InputError": "errors",
    "detect": "api",
    "subscribe": "stream.subscriber",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'rtdetect' has no attribute {name!r}")
    return getattr(import_module(f"rtdetect.{_HOMES[name]}"), name)
